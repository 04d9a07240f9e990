"""The `.py` export."""
