"""LanceDB, an index that can be rebuilt from the store at any time."""
