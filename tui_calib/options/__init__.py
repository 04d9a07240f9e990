"""What the user can ask for. This loads before the first frame, so nothing here imports NumPy."""
