"""One file for each stage: its spec, what it reads, how it runs and its libraries. Nothing here imports numpy."""
