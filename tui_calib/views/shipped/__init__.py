"""What the commands for a saved calibrator print: `check`, `diff` and `show`."""
