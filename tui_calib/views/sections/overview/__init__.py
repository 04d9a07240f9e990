"""What every report holds: how the file was read, the methods, their metrics and the bins."""
