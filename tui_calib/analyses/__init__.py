"""The questions that follow a study, a file each, and their registry."""
