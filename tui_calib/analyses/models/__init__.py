"""Several models in one file: of one label, or each with its own."""
