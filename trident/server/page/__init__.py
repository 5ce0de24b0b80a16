"""The memory page: what the agents remember, for the owner to look at and fix in a browser."""
