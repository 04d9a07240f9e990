"""Adapters that make one table out of other adapters."""
