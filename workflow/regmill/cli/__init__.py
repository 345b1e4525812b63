"""The `regmill` command."""
