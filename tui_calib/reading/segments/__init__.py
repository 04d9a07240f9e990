"""The columns that segments are made of: which to search, and how to read them."""
