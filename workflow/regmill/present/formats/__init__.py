"""One module per table format, each with the one function that escapes text for it."""
