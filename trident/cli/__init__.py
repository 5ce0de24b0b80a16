"""The `trident` command."""
