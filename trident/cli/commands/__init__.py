"""One module per group of commands. Each has an `app`, and imports its logic only when run."""
