"""Probability calibration: measure it, fix it, export the fix."""

__version__ = "0.1.0"
