"""The choices that a diagram leaves to the user."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Style:
    """How to draw the diagram. `view` is reliability, gaps, mapping, bin-free, smooth or table.

    `zoomed` narrows the axes, and the bins, to the range where the scores lie. `all_methods` draws a panel for
    each method of the list, and `more_methods` adds to that list those beyond the main ones. The app draws with
    7-bit marks if it is `ascii_only`.
    """

    view: str = "reliability"
    log_odds: bool = False
    all_methods: bool = False
    more_methods: bool = False
    zoomed: bool = False
    ascii_only: bool = False
