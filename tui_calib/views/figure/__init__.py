"""The reliability diagram for a paper or a slide. Only `draw.py` loads Matplotlib, which is optional."""
