"""Some rows with their probabilities, in order of surprise or of their scores."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tui_calib.calibrators.methods.raw import raw_chain
from tui_calib.data.edges import reach
from tui_calib.data.predictions import Model, Predictions
from tui_calib.errors import CalibrationError
from tui_calib.measures import ties
from tui_calib.measures.forecast import log_losses
from tui_calib.mention import option
from tui_calib.numerics import Floats, Ints, Mask
from tui_calib.options.listing import SORTS


@dataclass(frozen=True, eq=False)
class Listing:
    """`places` are in the table, and rise. `subject` says which rows these are, of the test rows if they are `tested`.

    Of several classes, `raw` and `calibrated` are the probabilities of the likeliest one before and after, which is
    then `predicted`, and `of_truth` is the true one's. `labels` are -1 where they are not known.
    """

    model: Model
    method: str
    places: Ints
    raw: Floats
    calibrated: Floats
    labels: Ints
    predicted: Ints | None
    of_truth: Floats | None
    counts: Ints | None
    weights: Floats | None
    subject: str = ""
    tested: bool = False

    @classmethod
    def of(cls, rows: Predictions, places: Ints, method: str, p: Floats, known: Mask | bool = True) -> "Listing":
        """`p` are the method's probabilities, (n,) or (n, K). Raw scores of no known scale stay as they are."""
        raw = rows.scores if rows.model.kind == "score" else ties.as_events(rows, raw_chain(rows.model)).scores
        labels, predicted, of_truth = np.where(known, rows.labels.astype(np.int16), np.int16(-1)), None, None
        if p.ndim > 1:
            predicted, of_truth, p = p.argmax(axis=1), p[np.arange(len(p)), rows.labels], p.max(axis=1)
        return cls(rows.model, method, places, raw, p, labels, predicted, of_truth, rows.counts, rows.weights)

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
        above = self.raw >= 0 if probabilities and not low else self.raw > reach(low)
        return self.take(above & (self.raw <= reach(high)), f"with a raw score above {low:g} and up to {high:g}")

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

    @property
    def rates(self) -> tuple[float | None, float | None]:
        """What was predicted and what happened: of the labelled rows, if there are any."""
        known = self.labels >= 0
        mass = (known if known.any() else ~known) * (1.0 if self.counts is None else self.counts)
        mass = mass if self.weights is None else mass * self.weights
        if not mass.any():
            return None, None
        predicted, happened = (float(np.average(each, weights=mass)) for each in (self.calibrated, self.happened))
        return predicted, happened if known.any() else None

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
        return (
            self.surprise if sort == "surprise" else self.raw if sort == "score" else np.abs(self.calibrated - self.raw)
        )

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

    def added(self) -> dict[str, NDArray[Any]]:
        """The columns that are put beside the file's own."""
        found: dict[str, NDArray[Any]] = {"calibrated": self.calibrated}
        if self.predicted is not None and self.of_truth is not None:
            names = np.array([*self.model.classes, None], dtype=object)
            found = {"predicted_class": names[self.predicted], **found, "true_class": names[self.labels]}
            found["calibrated_true"] = np.where(self.labels >= 0, self.of_truth, np.nan)
        return found | {"surprise": self.surprise}
