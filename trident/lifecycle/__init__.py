"""What happens to a memory once it exists: edits, tiers and forgetting."""
