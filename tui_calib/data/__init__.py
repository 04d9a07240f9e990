"""Predictions in memory: the rows, their valid scores and labels, the split and the sorted tally."""
