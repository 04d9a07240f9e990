"""One operating point: where to put the threshold, and what it does on the test rows."""
