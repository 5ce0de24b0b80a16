"""The buckets that people and agents read and edit, and the notes around them."""
