"""The config file: its schema, its loading, and the expression language."""
