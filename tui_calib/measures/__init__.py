"""From probabilities and labels to metrics, curves and intervals."""
