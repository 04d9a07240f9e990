"""The rows on which an export is tried before it is written."""
