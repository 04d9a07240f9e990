"""What scale a model's scores are on, judged from all of them."""

from dataclasses import dataclass

import numpy as np

from tui_calib.data.names import words
from tui_calib.data.tally import Tally
from tui_calib.errors import Answer, UnclearColumnsError
from tui_calib.mention import option
from tui_calib.numerics import Floats, Mask
from tui_calib.reading.guessing import hints
from tui_calib.reading.guessing.evidence import CLEAR, null_error
from tui_calib.reading.guessing.profile import MOSTLY_UNIT
from tui_calib.text import quoted

_MOSTLY_PERCENT = 0.95
"""With this share within 0 to 100, the rest are strays. It is stricter than `MOSTLY_UNIT`: many scales overlap here."""
_TOP_RATING = 20
"""Ratings run to 5, 10 or 20. Values that reach no further may be one, or the percentages of a rare event."""
_MOSTLY_SHARES = 0.9
"""With this share of class scores within 0 to 1, they are probabilities. Logits are negative far more often."""
_SAMPLED_ROWS = 2000
"""Enough to judge a share to about 1%."""
_MOST_CODES = 3
"""A file has no more codes for a missing score than this, such as -1, 99 and 999."""
_MOST_GRADES = 5
"""A score with no more values than this is a few grades, among which no value stands out as a code."""
_TOP_OVERSHOOT = 2
"""A regression's probabilities may overshoot 1, but not this far."""
_STRAY_PERCENT = 0.01
"""Where this share of an unnamed column is above 100, its scale does not end there."""
_RATING_RATIO = 3
"""A rating out of 10 implies ten times the rate that a percentage does; 3 is midway on a log scale."""
_LEAST_VALUES = 10
"""Fewer values say little of their range."""
_SUM_SLACK = 0.02
"""Class scores that are rounded to two places still sum this near to the whole."""
_CLIFF = 3
"""From 0.5 to 1 is as wide as from 1 to 2 in the logarithm, so real percentages have about as many rows in each."""
_SHARE_OF_TWO_SCALES = 0.2
"""Rows of 0.5 to 1 have events at about 1% as percentages, and at 50% or more as probabilities."""
_IF_PERCENT = f"If 1 means 1%, add {option('kind', 'percent')}."
_IF_ANOTHER_SCALE = f"If it is another scale, add {option('kind', 'score')}."


@dataclass(frozen=True, eq=False)
class Outcomes:
    """For each score, whether the event happened, and the row's weight, which is 0 where that is unknown."""

    events: Mask
    mass: Floats | Mask

    def rate(self, rows: Mask | slice = slice(None)) -> float | None:
        mass = self.mass[rows]
        return float(mass[self.events[rows]].sum() / total) if (total := mass.sum()) else None

    def fall_with(self, scores: Floats) -> bool:
        """Whether the AUC is clearly below 1/2. Its error is that of the rows, whatever they weigh."""
        rows = np.isfinite(scores) & (self.mass > 0)
        events, mass = self.events[rows], self.mass[rows]
        auc = Tally.from_arrays(scores[rows], events, None if mass.dtype == bool else mass.astype(np.float64)).auc
        return auc is not None and auc - 0.5 < -CLEAR * null_error(int(events.sum()), int((~events).sum()))


def _few_values(values: Floats, most: int) -> bool:
    """Whether there are at most `most` distinct values. The first ones usually settle it without a full sort."""
    return len(np.unique(values[:1000])) <= most and len(np.unique(values)) <= most


def guess_kind(name: str, scores: Floats, outcomes: Outcomes | None = None) -> tuple[str, str]:
    """The kind of one column, and a warning if the user should check it."""
    kind, warning = _kind_by_range(name, scores, outcomes)
    if kind != "percent":
        return kind, warning
    named = words(name)
    falls = outcomes and not named & (hints.PERCENT | hints.PROBABILITY) and outcomes.fall_with(scores)
    return ("score", "") if falls or named & hints.RANK else (kind, warning)


def refuse_two_scales(name: str, scores: Floats, outcomes: Outcomes | None) -> None:
    """Percentages run on through 1. Probabilities among them stop there, and have more events than those just above."""
    below, above = (scores > 0.5) & (scores < 1), (scores > 1) & (scores <= 2)
    rate, many = outcomes.rate(below) if outcomes else None, below.sum() >= _LEAST_VALUES
    apart = below.sum() > _CLIFF * above.sum() and (many or not ((scores > 1) & (scores <= 10)).any())
    near = (scores > 0.05) & (scores <= 5)
    # Of a rare event, no probability is near 1. Where it is not rare here, the scores run backwards.
    drops = outcomes and (outcomes.rate(near) or 1) < 0.5 and outcomes.fall_with(np.where(near, scores > 1, np.nan))
    if drops or (apart and (many if rate is None else rate > _SHARE_OF_TWO_SCALES)):
        low, high = scores[scores < 1].max(), scores[np.argmax(np.isfinite(scores) & (scores > 2))]
        raise UnclearColumnsError(
            f"{quoted(name)} holds both {low:g} and {high:g}, like probabilities mixed with percentages. "
            "If so, save it on one scale.",
            [Answer(f"If {low:g} means {low:g}%", {"kind": "percent"})],
        )


def _kind_by_range(name: str, scores: Floats, outcomes: Outcomes | None) -> tuple[str, str]:
    """Probabilities with strays are still probabilities, so that the strays are reported as bad values."""
    named = words(name)
    if named & hints.LOGIT or {"log", "odds"} <= named:
        return "logit", ""
    if _names_log_probability(named) and not (scores > 0).any():
        return "logprob", ""
    if not named & hints.PERCENT and (not len(scores) or (scores.min() >= 0 and scores.max() <= 1)):
        return "probability", ""
    values = scores[np.isfinite(scores)]
    inside = (values >= 0) & (values <= 1)
    outside, negative = values[~inside], values[values < 0]
    if not len(outside):
        doubt = f"{quoted(name)} is named like percentages but lies within 0 to 1, so it is read as probabilities."
        return "probability", f"{doubt} {_IF_PERCENT}" if named & hints.PERCENT else ""
    # One value out of range, or up to three beside a continuous score, are codes such as -1 and 999.
    coded = _few_values(outside, 1) or (
        _few_values(outside, _MOST_CODES) and not _few_values(values[inside], _MOST_GRADES)
    )
    up_to_100 = np.mean((values >= 0) & (values <= 100)) >= _MOSTLY_PERCENT or (
        _few_values(negative, 1) and values.max() <= 100
    )
    if named & hints.PERCENT and up_to_100:
        return "percent", ""
    if coded or inside.mean() >= MOSTLY_UNIT:
        return "probability", ""
    if values.max() <= 0:
        raise UnclearColumnsError(
            f"No value of {quoted(name)} is above 0, so they may be log-odds or log-probabilities. If each class has a "
            f"column of those, name both with {option('classes')}.",
            [Answer("If they are log-odds", {"kind": "logit"}), Answer("If log-probabilities", {"kind": "logprob"})],
        )
    if (
        len(negative)
        and not _negative_codes(values)
        and not (named & hints.PROBABILITY and not named & hints.LOGARITHM)
    ):
        return "logit", ""
    if named & hints.PROBABILITY and up_to_100 and _TOP_OVERSHOOT < values.max() <= _TOP_RATING:
        return _rating_or_percent(name, values, outcomes.rate() if outcomes else None)
    if named & hints.PROBABILITY:
        return ("percent" if up_to_100 and values.max() > _TOP_OVERSHOOT else "probability"), ""
    if up_to_100 and values.max() > _TOP_RATING and "points" not in named and np.mean(values > 100) < _STRAY_PERCENT:
        return "percent", f"{quoted(name)} is read as percentages. {_IF_ANOTHER_SCALE}"
    return "score", ""


def _names_log_probability(named: set[str]) -> bool:
    likely = hints.PROBABILITY | {"likelihood", "lik"}
    return bool(named & (hints.LOGARITHM - {"log", "ln"}) or (named & hints.LOGARITHM and named & likely))


def _negative_codes(values: Floats) -> bool:
    """One or two negative whole numbers are codes for a missing score, and no sign of logits."""
    negative = values[values < 0]
    return bool(len(negative) and _few_values(negative, 2) and not (negative % 1).any() and not _few_values(values, 3))


def guess_kind_of_part(name: str, part: Floats, whole: Floats, outcomes: Outcomes | None) -> tuple[str, str]:
    """As `guess_kind`, of the rows that a filter kept. It may have picked one model of several, or only low scores.

    They are percentages if the whole column is, and the event is about as rare as they would then say.
    """
    kind, warning = guess_kind(name, part, outcomes)
    values, base_rate = part[np.isfinite(part)], outcomes.rate() if outcomes else None
    try:
        usual, _ = guess_kind(name, whole)
    except UnclearColumnsError:
        return kind, warning
    falling = kind == "score" and outcomes and outcomes.fall_with(part)
    if usual == kind or kind not in ("probability", "score") or not len(values) or falling:
        return kind, warning
    if usual == "percent" and base_rate is not None and values.min() >= 0 and _fits_percent(values, base_rate):
        return (
            usual,
            f"{quoted(name)} is read as percentages, as in the whole file. If not, add {option('kind', kind)}.",
        )
    if kind == "probability":
        warning = (
            f"In these rows {quoted(name)} is read as probabilities, but the whole column looks like the kind "
            f"`{usual}`. If they are of that kind too, add {option('kind', usual)}."
        )
    return kind, warning


def _fits_percent(values: Floats, base_rate: float) -> bool:
    return bool(base_rate <= _RATING_RATIO * values[values >= 0].mean() / 100)


def _rating_or_percent(name: str, values: Floats, base_rate: float | None) -> tuple[str, str]:
    """Values up to 10 or 20 are a rating, unless the event is about as rare as they would say as percentages."""
    if base_rate is None:
        rating = bool(words(name) & hints.CONFIDENCE) or not (values % 1).any()
    else:
        rating = not _fits_percent(values, base_rate)
    reaches = f"{quoted(name)} reaches only {values.max():g}"
    if rating:
        return "score", f"{reaches}, so it is read as a rating. {_IF_PERCENT}"
    return "percent", f"{reaches} and is read as percentages. {_IF_ANOTHER_SCALE}"


def telling_values(scores: Floats, kind: str) -> Floats | None:
    """The finite scores, if they are enough to doubt their kind by. Probabilities have a rule of their own."""
    values = None if kind == "probability" else scores[np.isfinite(scores)]
    return None if values is None or len(values) < _LEAST_VALUES or _few_values(values, _MOST_GRADES) else values


def doubt_about(name: str, values: Floats | None, kind: str) -> str:
    """A warning if the `telling_values` do not look like the kind that they are read as."""
    if kind != "score" and values is not None and 0 <= values.min() <= values.max() <= 1:
        return f"Every value of {quoted(name)} lies within 0 to 1, but it is read as the kind `{kind}`."
    return ""


def likely_code(values: Floats | None, kind: str) -> float | None:
    """A whole number that may stand for a missing score: far from all others, or a lone negative one among points."""
    if values is None:
        return None
    low, high = float(values.min()), float(values.max())
    # An end is far if its gap to the next value is over twice the range of the rest. Halving avoids overflow.
    inner = [float(values.min(where=values > low, initial=high)), float(values.max(where=values < high, initial=low))]
    far = (end for end, near in zip((low, high), inner, strict=True) if abs(end / 2 - near / 2) > inner[1] - inner[0])
    return next((end for end in far if end.is_integer()), low if kind == "score" and _negative_codes(values) else None)


def _sampled(scores: Floats) -> Floats:
    return scores[:: max(1, len(scores) // _SAMPLED_ROWS)]


def doubts_about_classes(scores: Floats, kind: str) -> list[str]:
    """A warning if (n, K) class scores that are read as logits look like probabilities."""
    sample = _sampled(scores)
    values = sample[np.isfinite(sample)]
    if kind != "logit" or len(values) < _LEAST_VALUES or values.min() < 0 or values.max() > 1:
        return []
    return [f"The class scores lie within 0 to 1, but they are read as the kind `{kind}`."]


def guess_class_kind(scores: Floats) -> str:
    """The kind of (n, K) class scores: by their range, or else by whether most rows sum to 100 or 1, within 2%."""
    sample = _sampled(scores)
    values = sample[np.isfinite(sample)]
    if not len(values) or np.mean((values >= 0) & (values <= 1)) >= _MOSTLY_SHARES:
        return "probability"
    sample = np.where(np.isfinite(sample), sample, 0)
    totals = sample.sum(axis=1)
    if np.mean(np.abs(totals / 100 - 1) < _SUM_SLACK) > 0.5:
        return "percent"
    coded = _few_values(values[(values < 0) | (values > 1)], 1)
    return (
        "probability"
        if coded or np.mean((np.abs(totals - 1) < _SUM_SLACK) & (sample.min(axis=1) >= 0)) > 0.5
        else "logit"
    )
