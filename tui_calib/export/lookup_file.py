"""`.csv`: a lookup table. A score takes the probability of the last row at or below it, as VLOOKUP does."""

import csv
import io
from itertools import zip_longest

import numpy as np

from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.calibrators.steps import evaluate
from tui_calib.export.format import PROBABILITY, Format, Outputs, Trial
from tui_calib.export.origin import origin_lines
from tui_calib.export.proof.probes import crossings, domain, scalar_steps
from tui_calib.numerics import sigmoid
from tui_calib.options.exporting import Exporting

_TAIL = sigmoid(np.arange(-14, -3, 0.05))
_LEVELS = np.unique(np.concatenate([np.arange(1, 1000) / 1000, _TAIL, 1 - _TAIL]))
"""A row for every 0.001 of probability and, toward 0 and 1, for every 5% of the distance left."""
_HEADER, _USE = ("score", "probability", "note"), "Use the last row whose score is at or below"


def _render(calibrator: Calibrator, _: Exporting) -> bytes:
    chain, (low, high) = scalar_steps(calibrator), domain(calibrator)
    span = (max(low, -1e300), min(high, 1e300))
    starts = np.unique(np.concatenate([span[:1], crossings(chain, _LEVELS, span)]))
    p = evaluate(chain, starts)
    error = np.abs(evaluate(chain, np.append(np.nextafter(starts[1:], -np.inf), span[1])) - p).max()
    score = "the second logit minus the first" if len(calibrator.model.columns) == 2 else "yours"
    notes = [f"{_USE} {score}. Largest error: {error:.2g}", *origin_lines(calibrator)]
    rows = list(zip(starts.tolist(), p.tolist(), strict=True))
    rows += rows[-1:] * (len(notes) - len(rows))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_HEADER)
    writer.writerows([*row, note] for row, note in zip_longest(rows, notes, fillvalue=""))
    return text.getvalue().encode()


def _run(trial: Trial) -> Outputs:
    # Not the csv module, whose reader refuses a note as long as a list of columns can be.
    starts, p = np.loadtxt(trial.content.decode().splitlines(), delimiter=",", skiprows=1, usecols=(0, 1), unpack=True)
    values = trial.scores if trial.scores.ndim == 1 else trial.scores[:, 1] - trial.scores[:, 0]
    return {"a lookup": {PROBABILITY: p[np.maximum(np.searchsorted(starts, values, side="right") - 1, 0)]}}


def _is_own(content: bytes) -> bool:
    return content.startswith(",".join(_HEADER).encode()) and _USE.encode() in content


LOOKUP = Format(".csv", "a lookup table for spreadsheets", _render, _run, _is_own, 2, exact=False)
