"""What an analysis's section is drawn from, and how that section is found.

The file of this folder that has the analysis's name defines `section(found, context)`. One that lists parts of the
rows also defines `breakdown(found, context)`, which the app shows as a list with a diagram beside it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from tui_calib.data.dataset import Dataset
from tui_calib.data.task import Task
from tui_calib.study.study import Study
from tui_calib.views.blocks import Section
from tui_calib.views.sections.breakdowns import Breakdown
from tui_calib.views.style import Style


@dataclass(frozen=True)
class Context:
    """`full` asks for what only an HTML page has room for, and `brief` for less than a text could hold."""

    dataset: Dataset
    study: Study
    method: str
    full: bool = False
    style: Style = field(default_factory=Style)
    brief: bool = False

    @property
    def task(self) -> Task:
        return self.study.model.task


@dataclass(frozen=True)
class View:
    section: Callable[[Any, Context], Section]
    breakdown: Callable[[Any, Context], Breakdown] | None


def view_of(analysis: str) -> View:
    module = import_module(f"{__package__}.{analysis}")
    return View(module.section, getattr(module, "breakdown", None))
