"""What is wrong, what to do about it, and what to be wary of."""
