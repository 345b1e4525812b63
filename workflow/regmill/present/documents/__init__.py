"""Finds placeholders in documents and fills them in."""
