"""A calibrator as SQL."""
