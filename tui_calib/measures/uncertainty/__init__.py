"""What chance can do: the bootstrap, intervals, the noise floor and tests of change."""
