"""Lists and objects inside cells, read as columns of their own."""
