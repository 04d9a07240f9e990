"""The file formats, an adapter each."""
