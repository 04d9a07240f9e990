"""A table as DuckDB queries it: its cells, a filter on its rows, and its columns as arrays."""
