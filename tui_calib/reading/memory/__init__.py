"""From a caller's arrays, series and data frames to a dataset."""
