"""What is asked of any fit: tests, effects, predictions, diagnostics, selection and evaluation."""
