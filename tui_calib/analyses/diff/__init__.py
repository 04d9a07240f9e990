"""What would change if one calibrator replaced another."""
