"""Every key of the config, a section to a file. Expressions are checked here and kept in their one spelling."""
