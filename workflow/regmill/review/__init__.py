"""What `regmill check` and `regmill accept` do once a build is done."""
