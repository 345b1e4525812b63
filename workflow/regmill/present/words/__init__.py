"""What regmill says about a model."""
