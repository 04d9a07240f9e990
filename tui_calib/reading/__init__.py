"""From a file or arrays to a dataset."""
