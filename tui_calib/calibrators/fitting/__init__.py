"""What the methods share: samples, Newton's method and cross-validation."""
