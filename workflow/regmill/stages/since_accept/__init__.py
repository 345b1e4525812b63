"""Today's results beside those in the lock file. `check` and the report both ask here."""
