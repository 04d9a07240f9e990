"""Sections drawn with Rich and plotext."""
