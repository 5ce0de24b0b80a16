"""Has a language model read what the built-in classifier has been through, and improve on it."""
