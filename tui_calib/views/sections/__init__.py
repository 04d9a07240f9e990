"""Results as titled blocks of text, tables and charts."""
