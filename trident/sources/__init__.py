"""Reads transcripts into the store."""
