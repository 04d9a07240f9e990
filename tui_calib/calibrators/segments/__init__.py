"""Segments: the search for conditions where the probabilities are off, and the rules that repair them."""
