"""From a file or arrays to predictions: reading, column roles, the split."""
