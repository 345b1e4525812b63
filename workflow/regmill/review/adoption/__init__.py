"""Finds the key behind each number that is typed in a document."""
