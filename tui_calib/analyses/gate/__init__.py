"""`check`: a batch of rows against limits."""
