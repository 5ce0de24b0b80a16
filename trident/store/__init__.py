"""DuckDB, the truth that every other layer is derived from."""
