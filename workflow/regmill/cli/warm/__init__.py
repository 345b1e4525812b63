"""Keeps a project's imports and workers for a few minutes after a command, so that the next one starts at once."""
