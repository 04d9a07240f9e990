"""The choices that a diagram leaves to the user."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Style:
    """How to draw the diagram. `view` is reliability, gaps, mapping, bin-free or table."""

    view: str = "reliability"
    log_odds: bool = False
    all_methods: bool = False
