"""Curves to draw that are not bins: a method's mapping, and the bin-free diagram."""

import numpy as np

from tui_calib.calibrators.steps import evaluate
from tui_calib.measures.metrics import corp
from tui_calib.numerics import Floats, sigmoid
from tui_calib.study.study import Study

_POINTS = 161


def mapping(study: Study, method: str, *, log_odds: bool = False) -> tuple[Floats, Floats]:
    """Scores (percentages as shares) and their outputs. Multiclass: raw and calibrated confidence."""
    chain, scores, kind = study.outcomes[method].fit.chain, study.rows.every.scores, study.model.kind
    some = scores[:: max(1, scores.size // 20_000)]
    if study.model.multiclass:
        before, after = (evaluate(each, some).max(axis=1) for each in (study.raw.fit.chain, chain))
        runs = np.array_split(np.argsort(before), min(len(before), 20))
        return np.array([before[run].mean() for run in runs]), np.array([after[run].mean() for run in runs])
    if kind not in ("probability", "percent"):
        grid = np.linspace(np.quantile(some, 0.001), np.quantile(some, 0.999), _POINTS)
        return grid, evaluate(chain, grid)
    grid = np.linspace(0, 1, _POINTS)
    if log_odds:
        grid = np.clip(sigmoid(np.linspace(-12, 12, _POINTS)), some.min(), some.max())
    return grid, evaluate(chain, grid)


def bin_free(study: Study, method: str) -> tuple[Floats, Floats]:
    scored = study.outcomes[method].scored
    assert scored
    x, y = corp.curve(scored.forecast)
    keep = np.unique(np.linspace(0, len(x) - 1, min(len(x), 400)).astype(np.intp))
    return x[keep], y[keep]


def is_rare(study: Study) -> bool:
    """Whether one outcome is so rare that only a log-odds axis shows anything."""
    return not study.model.multiclass and 0 < float(study.rows.every.class_shares.min()) < 0.03
