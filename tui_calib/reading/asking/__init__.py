"""What to show and ask where the user must choose the columns."""
