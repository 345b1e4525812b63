"""Which tasks a config calls for, and exactly what each one reads. Nothing here imports pandas."""
