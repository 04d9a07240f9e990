"""Sections as one HTML page."""
