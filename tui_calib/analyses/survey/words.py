"""A fault as a notice: one sentence, and the command that looks closer."""

from dataclasses import dataclass

import numpy as np

from tui_calib.analyses.commands import command
from tui_calib.analyses.survey.faults import Fault
from tui_calib.calibrators.methods.raw import raw_chain
from tui_calib.data.dataset import Dataset
from tui_calib.data.model import Model
from tui_calib.data.predictions import Levels, Predictions
from tui_calib.measures import ties
from tui_calib.notice import Notice
from tui_calib.numerics import Floats, Mask, logit
from tui_calib.reading.query.where import condition_text, since_condition
from tui_calib.text import percents_apart, plural, printable, quoted, shorten

_LIKE_RAW = 0.1
"""In log-odds. Within this of what the same scores give elsewhere, a segment's rate is set against its raw scores."""


@dataclass(frozen=True)
class Words:
    """`events` are the sample, with its raw scores, and `sizes` how many rows each of them stands for."""

    dataset: Dataset
    model: Model
    events: Predictions
    sizes: Floats
    prevalence: float | None

    @property
    def _about(self) -> str:
        return f"{quoted(self.model.name)}: " if len(self.dataset.models) > 1 else ""

    def _command(self, **closer: object) -> str:
        return command(self.dataset, self.model, "report", prevalence=self.prevalence, **closer)

    def _size(self, inside: Mask) -> str:
        count = round(float(self.sizes @ inside))
        exact = count == round(float(self.events.copies @ inside))
        return plural(count, "row") if exact else f"about {round(count, 2 - len(str(count))):,} rows"

    def segment(self, fault: Fault) -> Notice:
        where, model, events = condition_text(fault.condition), self.model, self.events
        raw = ties.as_events(events, raw_chain(events.model)).scores if model.kind != "score" else None
        predicted = raw is not None and float(np.average(raw, weights=events.mass * fault.inside))
        if predicted and predicted < 1 and np.ptp(logit(np.array([predicted, fault.expected]))) < _LIKE_RAW:
            before, after = percents_apart(predicted, fault.observed)
            rates = f"predicted {before}, {self.model.task.rate} {after}"
        else:
            before, after = percents_apart(fault.expected, fault.observed)
            rates = f"{self.model.task.rate} {after}, but {before} at the same scores elsewhere"
        text = f"Where {shorten(where, 64)} ({self._size(fault.inside)}), if this is known when you score: {rates}."
        columns = tuple(test.column for test in fault.condition)
        if model.task.takes_rules:
            closer = self._command(segments=columns)
        else:
            closer = self._command(where=self.dataset.given.filtered(where))
        return Notice("segment", self._about + text, closer, where, fault.observed, columns)

    def drift(self, fault: Fault, levels: Levels) -> Notice:
        inside = levels.codes[fault.inside]
        first, last = (printable(levels.names[code]).removeprefix("from ") for code in (inside.min(), inside.max()))
        if inside.max() == len(levels.names) - 1:
            when, others = f"From {first} on", "before"
        elif inside.min() == 0:
            when, others = f"Up to {last}", "later"
        else:
            when, others = f"In {first}" if first == last else f"From {first} to {last}", "at other times"
        before, after = percents_apart(fault.expected, fault.observed)
        text = (
            f"{when} ({quoted(shorten(levels.column, 20))}, {self._size(fault.inside)}): "
            f"{self.model.task.rate} {after}, but {before} at the same scores {others}."
        )
        change = {"before": inside.min(), "later": inside.max() + 1}.get(others)
        since = "" if change is None else since_condition(levels, int(change))
        closer = self._command(time=levels.column)
        return Notice("drift", self._about + text, closer, since, columns=(levels.column,))
