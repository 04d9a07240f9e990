"""What the columns are, where the user has not said."""
