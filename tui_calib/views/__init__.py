"""From results to text, terminal plots and HTML. Nothing here computes a statistic."""
