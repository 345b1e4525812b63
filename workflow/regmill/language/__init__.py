"""The words of tables and figures, in each language."""
