"""A live turn of an agent: whose it is, what it is told, and what is kept from it."""
