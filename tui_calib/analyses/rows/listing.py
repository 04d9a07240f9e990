"""Some rows with their probabilities, in order of surprise or of their scores."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tui_calib.calibrators.methods.raw import raw_chain
from tui_calib.data.edges import reach
from tui_calib.data.model import Model
from tui_calib.data.predictions import Predictions
from tui_calib.errors import CalibrationError
from tui_calib.measures import ties
from tui_calib.measures.forecast import log_losses
from tui_calib.mention import option
from tui_calib.numerics import Floats, Ints, Mask
from tui_calib.options.listing import SORTS


@dataclass(frozen=True, eq=False)
class Listing:
    """`places` are in the table. `subject` says which rows these are, of the test rows if they are `tested`.

    Of several classes, `raw` and `calibrated` are both of the one that is `predicted` after calibration, and `of_truth`
    is the true one's. `score` is what the raw diagram bins: `raw`, or there the highest raw probability.
    `labels` are -1 where they are not known. A `remark` ties the rows to the number that was opened.
    """

    model: Model
    method: str
    places: Ints
    score: Floats
    raw: Floats
    calibrated: Floats
    labels: Ints
    predicted: Ints | None
    of_truth: Floats | None
    counts: Ints | None
    weights: Floats | None
    known_only: bool
    """Whether rows that were censored are left out, so that these give no rate."""
    subject: str = ""
    tested: bool = False
    remark: str = ""

    @classmethod
    def of(cls, rows: Predictions, places: Ints, method: str, p: Floats, known: Mask | bool = True) -> "Listing":
        """`p` are the method's probabilities, (n,) or (n, K). Raw scores of no known scale stay as they are."""
        model, labels = rows.model, np.where(known, rows.labels.astype(np.int16), np.int16(-1))
        score = raw = rows.scores if model.kind == "score" else ties.as_events(rows, raw_chain(model)).scores
        predicted = of_truth = None
        if p.ndim > 1:
            every, predicted = np.arange(len(p)), p.argmax(axis=1)
            raw = ties.class_probabilities(raw_chain(model), rows.scores)[every, predicted]
            of_truth, p = p[every, rows.labels], p[every, predicted]
        amounts = rows.counts, rows.weights
        return cls(model, method, places, score, raw, p, labels, predicted, of_truth, *amounts, bool(rows.followed))

    def __len__(self) -> int:
        return len(self.places)

    def take(self, which: Mask | Ints, subject: str | None = None) -> "Listing":
        arrays: dict[str, Any] = {
            each.name: own[which] for each in fields(self) if isinstance(own := getattr(self, each.name), np.ndarray)
        }
        return replace(self, subject=self.subject if subject is None else subject, **arrays)

    def between(self, low: float, high: float) -> "Listing":
        """Like a bin: the raw probability is above `low`, or at 0, and up to `high`."""
        probabilities = self.model.kind != "score"
        if probabilities and not 0 <= low < high <= 1:
            raise CalibrationError(f"{option('between')} takes two probabilities from 0 to 1, as in 0.7,0.8.")
        closed = probabilities and not low
        inside = (self.score <= reach(high)) & (closed | (self.score > reach(low)))
        subject = f"with a raw {'probability' if probabilities else 'score'} {'from' if closed else 'above'} {low:g}"
        return self.take(inside, f"{subject} and up to {high:g}")

    @property
    def happened(self) -> Mask:
        """The event or, of several classes, that the predicted one is right."""
        return np.asarray(self.labels == (1 if self.predicted is None else self.predicted))

    @property
    def surprise(self) -> Floats:
        """-ln of the probability of what happened, with the floor of the log loss. NaN without a label."""
        given = (
            np.where(self.happened, self.calibrated, 1 - self.calibrated) if self.of_truth is None else self.of_truth
        )
        return np.where(self.labels >= 0, log_losses(given) + 0.0, np.nan)

    @property
    def rows(self) -> int:
        return len(self) if self.counts is None else int(self.counts.sum())

    def mean(self, values: Floats | Mask) -> float | None:
        """Weighted, and of the labelled rows if there are any."""
        known = self.labels >= 0
        mass = (known if known.any() else ~known) * (1.0 if self.counts is None else self.counts)
        mass = mass if self.weights is None else mass * self.weights
        return float(np.average(values, weights=mass)) if mass.any() else None

    @property
    def rates(self) -> tuple[float | None, float | None]:
        """What was predicted and what happened."""
        return self.mean(self.calibrated), self.mean(self.happened) if (self.labels >= 0).any() else None

    @property
    def sorts(self) -> list[str]:
        """Those that have a meaning here, the default first."""
        lacking = {"surprise": len(self) and (self.labels < 0).all(), "change": self.model.kind == "score"}
        return [each for each in SORTS if not lacking.get(each)]

    def sort_keys(self, sort: str) -> Floats:
        """The highest comes first."""
        if sort not in self.sorts:
            needs = "labels" if sort == "surprise" else "raw scores that are probabilities"
            raise CalibrationError(f"{option('sort', sort)} needs {needs}. Sort by {' or '.join(self.sorts)}.")
        if sort == "line":
            return -self.places.astype(np.float64)
        if sort == "change":
            return np.abs(self.calibrated - self.raw)
        return self.surprise if sort == "surprise" else self.score

    def first(self, keys: Floats, count: int | None) -> Ints:
        """Which rows have the `count` highest keys, in order, with NaN last. Only those are sorted.

        A calibrator ties many rows. Of those, the raw score's worst miss is first, and then the earliest.
        """
        keys = np.where(np.isnan(keys), -np.inf, keys)
        if count is None or count >= len(keys):
            near = np.arange(len(keys))
        else:
            near = np.flatnonzero(keys >= np.partition(keys, -count)[-count])
        own = self.take(near)
        miss = np.abs(own.happened - own.raw) * (own.labels >= 0) * (self.model.kind != "score")
        return near[np.lexsort([-miss, -keys[near]])][:count]

    def written(self) -> dict[str, NDArray[Any]]:
        """The added columns of a file, in which a row may stand for many."""
        return self.added() | ({} if self.counts is None else {"cases": self.counts})

    def added(self) -> dict[str, NDArray[Any]]:
        """The columns that are put beside the file's own."""
        found: dict[str, NDArray[Any]] = {"calibrated": self.calibrated}
        if self.predicted is not None and self.of_truth is not None:
            names = np.array([*self.model.classes, None], dtype=object)
            found = {"predicted_class": names[self.predicted], **found, "true_class": names[self.labels]}
            found["calibrated_true"] = np.where(self.labels >= 0, self.of_truth, np.nan)
        return found | {"surprise": self.surprise}
