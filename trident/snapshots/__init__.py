"""Versioned exports of the store, in git and DVC."""
