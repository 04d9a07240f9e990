"""Whether a column beside the scores is numbers or text, and whether a search of all columns should skip it."""

import re

import numpy as np

from tui_calib.reading.guessing import hints
from tui_calib.reading.guessing.profile import Profile
from tui_calib.reading.nested.names import list_of
from tui_calib.reading.query import cells
from tui_calib.reading.query.table import Table

DATES = "dates"
_ID_WORDS = frozenset({"id", "uuid", "guid", "key", "idx", "index", "unnamed", "rownames"})
_CODE_WORDS = frozenset({"id", "code", "zip", "postcode", "version", "ver"})
_LEADING_ZERO = re.compile(r"\s*0\d")
_FEW_VALUES = 30
"""Up to this many values, a column that mixes numbers and words, such as 1, 2, 3+, is a set of categories."""
_LEAST_ID = 1e8
"""Whole numbers of nine digits that never repeat are account numbers or timestamps, not amounts."""
_SENTENCE_WORDS = 4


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


def is_duration(profile: Profile) -> bool:
    """Whether its name may be that of a time to the event, which seldom gives itself away by its values."""
    lasts = profile.words & hints.DURATION or any(word.endswith("time") for word in profile.words)
    return bool(lasts and profile.numeric and "since" not in profile.words and profile.finite.min() < _LEAST_ID)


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
    if is_duration(profile):
        return "may be a time to the event"
    if list_of(profile.name):
        return "part of a list"
    if _few(profile):
        return ""
    if is_numeric(table, profile):
        steps, unique = np.diff(profile.finite), len(profile.values) == profile.values.total()
        named = profile.name.casefold().endswith("id")
        numbered = (steps > 0).all() or (unique and (named or profile.finite.min() >= _LEAST_ID))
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
