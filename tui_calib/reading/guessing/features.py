"""Whether a column beside the scores is numbers or text, and whether a search of all columns should skip it."""

import re

import numpy as np

from tui_calib.data.features import Categories, Numbers
from tui_calib.data.predictions import Predictions
from tui_calib.numerics import Floats, Ints, Mask
from tui_calib.reading import cells
from tui_calib.reading.guessing import hints
from tui_calib.reading.guessing.evidence import signal
from tui_calib.reading.guessing.profile import Profile
from tui_calib.reading.nested.names import list_of
from tui_calib.reading.table import Table

DATES = "dates"
_ID_WORDS = frozenset({"id", "uuid", "guid", "key", "idx", "index", "unnamed", "rownames"})
_CODE_WORDS = frozenset({"id", "code", "zip", "postcode", "version", "ver"})
_LEADING_ZERO = re.compile(r"\s*0\d")
_FEW_VALUES = 30
"""Up to this many values, a column that mixes numbers and words, such as 1, 2, 3+, is a set of categories."""
_LEAST_ID = 1e8
"""Whole numbers of nine digits that never repeat are account numbers or timestamps, not amounts."""
_SENTENCE_WORDS = 4
_LEAK_ROWS = 20_000
"""Rows enough to give an AUC to about 0.01, even with 2% of events."""
_LEAK_BINS = 32
_LEAK_AUC = 0.9
"""One honest column seldom ranks as well as this, and hardly ever with half of the model's own errors."""
_LEAST_EVENTS = 20
"""With fewer rows of a class in a half of the sample, a column can rank them perfectly by luck."""


def is_numeric(table: Table, profile: Profile) -> bool:
    """Codes with leading zeros, versions (2.1 beside 2.10), and columns named as codes are text."""
    if table.holds_numbers(profile.index):
        return not (profile.words & _CODE_WORDS and _few(profile)) or profile.fractional
    if not profile.numeric or (np.isinf(profile.numbers).any() and len(profile.values) <= _FEW_VALUES):
        return False
    texts = {cell.strip() for cell in profile.sample if cell and not cells.is_missing(cell)}
    if any(map(_LEADING_ZERO.match, texts)) or (profile.words & _CODE_WORDS and _few(profile)):
        return False
    return not (profile.fractional and len(profile.values) < len(texts) <= _FEW_VALUES)


def _few(profile: Profile) -> bool:
    """Whether its values repeat, as a category's do."""
    return 2 * len(profile.values) <= profile.values.total()


def reason_to_skip(table: Table, profile: Profile) -> str:
    """Why `all` leaves a column out, judged by its name and a sample. Empty if it is searched."""
    if table.names.count(profile.name) > 1:
        return "its name is repeated"
    if table.lacks(profile.index):
        return "not in every file"
    if not profile.values:
        return "empty"
    if profile.dates:
        return DATES
    if _is_model_output(profile):
        return "a model's output"
    if list_of(profile.name):
        return "part of a list"
    if _few(profile):
        return ""
    if is_numeric(table, profile):
        steps, unique = np.diff(profile.finite), len(profile.values) == profile.values.total()
        numbered = (steps > 0).all() or (unique and profile.finite.min() >= _LEAST_ID)
        return "an identifier" if not profile.fractional and (numbered or profile.words & _ID_WORDS) else ""
    sentences = np.mean([len(value.split()) for value in profile.values]) >= _SENTENCE_WORDS
    return "free text" if sentences else "an identifier"


def _is_model_output(profile: Profile) -> bool:
    """A `credit_score` in points is an input like any other. A `score` within 0 to 1 is not."""
    if profile.words & (hints.PREDICTED - {"decision"}):
        return True
    if profile.unit:
        return bool(profile.words & (hints.SCORE | hints.MODEL))
    return profile.fractional and bool(profile.words & {"logit", "logits", "logodds", "prob", "proba", "probability"})


def gives_outcome_away(column: Numbers | Categories, rows: Predictions) -> bool:
    """Whether the column alone tells the outcome far better than the model does.

    Its values' event rates come from one half of a sample. On the other half they must either rank with an AUC
    of 0.9 and half of the model's errors, or name half of the rarer class without fail where the model cannot.
    """
    if rows.model.multiclass:
        return False
    picked = np.random.default_rng(0).choice(len(rows), min(len(rows), _LEAK_ROWS), replace=False)
    event: Mask = rows.labels[picked] == 1
    event = ~event if event.mean() > 0.5 else event
    codes, half = _binned(column, picked), len(picked) // 2
    if min(event[:half].sum(), event[half:].sum()) < _LEAST_EVENTS:
        return False
    size = int(codes.max()) + 1
    events, seen = np.bincount(codes[:half], event[:half], size), np.bincount(codes[:half], minlength=size)
    rates: Floats = ((events + event.mean()) / (seen + 1))[codes[half:]]
    event = event[half:]
    errors, model_errors = 0.5 - signal(rates, event).lift, 0.5 - abs(signal(rows.scores[picked[half:]], event).lift)
    sure = ((events == seen) & (seen > 0))[codes[half:]]
    names_half = 2 * event[sure].sum() >= event.sum() and event[sure].mean() >= 0.99
    return bool(
        (errors <= 1 - _LEAK_AUC and 2 * errors < model_errors) or (names_half and model_errors > 1 - _LEAK_AUC)
    )


def _binned(column: Numbers | Categories, picked: Ints) -> Ints:
    """Codes from 0, which is for the missing. The edges are quantiles of the rows and of the distinct values."""
    if isinstance(column, Categories):
        return column.codes[picked].astype(np.int64) + 1
    values = column.values[picked]
    known = values[~np.isnan(values)]
    if not len(known):
        return np.zeros(len(values), np.int64)
    shares = np.linspace(0, 1, _LEAK_BINS + 1)
    edges = np.union1d(*(np.quantile(each, shares, method="lower") for each in (known, np.unique(known))))
    return np.where(np.isnan(values), 0, np.searchsorted(edges, values) + 1)
