"""Whether a statement says what a memory says, or puts it out of date."""
