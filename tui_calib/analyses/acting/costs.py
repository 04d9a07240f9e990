"""What a calibrator is worth to someone who acts above a threshold."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass

import numpy as np

from tui_calib.analyses.acting.counts import Counts
from tui_calib.analyses.analysis import Analysis, Json, entries, needs_one_score, require_test_probabilities
from tui_calib.calibrators.steps import Chain, descends, evaluate
from tui_calib.data.edges import reach
from tui_calib.measures.bins import Bins
from tui_calib.measures.forecast import Forecast
from tui_calib.measures.uncertainty.bootstrap import CellReplicates
from tui_calib.measures.uncertainty.intervals import interval, recentred
from tui_calib.measures.uncertainty.unsorted import UnsortedReplicates
from tui_calib.numerics import Floats, sums_by
from tui_calib.study.evidence import Change
from tui_calib.study.outcome import Outcome
from tui_calib.study.study import Study

ALWAYS, NEVER = "always act", "never act"
PER = 1000
_BISECTIONS = 200
"""These narrow a range by 1e-60: to neighbouring floats, for any scores met in practice."""


@dataclass(frozen=True, eq=False)
class Decision:
    """Act when the probability is above `threshold`, which is when the raw score is beyond `raw_score`.

    `saving` is against `baseline`, per 1,000 cases. `costs` and `benefits` are curves over `thresholds`.
    `raw_score` is that of the calibrator that would be exported; one that reads more than the score has none.
    """

    method: str
    cost_fp: float
    cost_fn: float
    threshold: float
    raw_score: float | None
    acts_below: bool
    baseline: str
    policies: Mapping[str, Counts]
    saving: float | None
    saving_interval: Change | None
    thresholds: Floats
    costs: Mapping[str, Floats]
    benefits: Mapping[str, Floats]

    def net_benefit(self, policy: str) -> float:
        """Per case, at `threshold`."""
        return self.policies[policy].net_benefit(self.threshold)

    def cost(self, policy: str) -> float:
        return PER * self.policies[policy].cost(self.cost_fp, self.cost_fn)


def decide(study: Study, method: str, cost_fp: float, cost_fn: float) -> Decision:
    """Expected cost is least when acting above t = cost_fp / (cost_fp + cost_fn) (Elkan 2001).

    Net benefit is (TP - FP t / (1 - t)) / n, over a range of t (Vickers and Elkin 2006).
    """
    COSTS.check(study.model)
    tally = require_test_probabilities(study, method, "Costs need").forecast.tally
    outcome, baseline, threshold = study.outcomes[method], study.baseline, cost_fp / (cost_fp + cost_fn)
    forecasts = {each.name: each.forecast for each in (baseline, outcome) if each.forecast}
    counts = {name: forecast.confusion(threshold) for name, forecast in forecasts.items()}
    counts |= {ALWAYS: (tally.events, tally.non_events, 0, 0), NEVER: (0, 0, tally.events, tally.non_events)}
    scale = study.split.test.rows / tally.total
    policies = {name: Counts(*(cell * scale for cell in cells)) for name, cells in counts.items()}
    costs = {name: PER * policies[name].cost(cost_fp, cost_fn) for name in forecasts}
    saving = costs[baseline.name] - costs[method] if len(forecasts) == 2 else None
    bounds = None
    if saving is not None and not study.settings.no_intervals:
        bounds = _saving_interval(study, (baseline, outcome), saving, (cost_fp, cost_fn))
    # The curves reach well past the threshold and the base rate, but no further: a rare event's would be a sliver.
    thresholds = np.arange(1, 100) / 100 * min(1.0, max(4 * threshold, 2 * tally.base_rate))
    shares = {name: _shares_above(forecast, thresholds) for name, forecast in forecasts.items()}
    shares |= {ALWAYS: np.outer([tally.base_rate, 1 - tally.base_rate], np.ones(99)), NEVER: np.zeros((2, 99))}
    return Decision(
        method,
        cost_fp,
        cost_fn,
        threshold,
        crossing(study, outcome.fit.chain, threshold) if study.maps_scores(method) else None,
        descends(outcome.fit.chain),
        baseline.name,
        policies,
        saving,
        bounds,
        thresholds,
        {name: PER * (cost_fp * fp + cost_fn * (tally.base_rate - tp)) for name, (tp, fp) in shares.items()},
        {name: tp - fp * thresholds / (1 - thresholds) for name, (tp, fp) in shares.items()},
    )


def _shares_above(forecast: Forecast, thresholds: Floats) -> Floats:
    """(2, thresholds): the shares of all rows that are true and false positives."""
    bins = Bins.between(forecast.by_weights, np.concatenate([[0.0], thresholds, [1.0]]))
    share = bins.mass / bins.mass.sum()
    by_bin = [sums_by(bins.index, share * rate, len(thresholds) + 1) for rate in (bins.observed, 1 - bins.observed)]
    return np.cumsum(np.array(by_bin)[:, :0:-1], axis=1)[:, ::-1]


def _saving_interval(
    study: Study, pair: tuple[Outcome, Outcome], saving: float, costs: tuple[float, float]
) -> Change | None:
    """A paired bootstrap: only rows on which the two policies differ add to the saving."""
    rng = np.random.default_rng([study.settings.seed, 5])
    if all(map(study.evaluator.is_chain_of_scores, pair)):
        saved, widening = _savings_by_cell(study, [each.forecast for each in pair if each.forecast], costs, rng)
    else:
        saved, widening = _savings_by_row(study, pair, costs, rng)
    bounds = interval(recentred(saved, saving, widening))
    return bounds and Change(saving, *bounds)


def _savings_by_row(
    study: Study, pair: tuple[Outcome, Outcome], costs: tuple[float, float], rng: np.random.Generator
) -> tuple[Floats, float]:
    """Replicates of the saving, and their widening, for policies that share no order of the rows."""
    evaluator, ones = study.evaluator, np.ones(len(study.split.test))
    rows = UnsortedReplicates.of(study.split.test, evaluator.tally, rng)
    before, after = (1.0 * (evaluator.as_events(each).scores > reach(costs[0] / sum(costs))) for each in pair)
    saved = costs[0] * rows.sums(0, before - after) - costs[1] * rows.sums(1, before - after)
    return (PER * saved / (rows.sums(0, ones) + rows.sums(1, ones)))[:, 0], rows.widening


def _savings_by_cell(
    study: Study, pair: list[Forecast], costs: tuple[float, float], rng: np.random.Generator
) -> tuple[Floats, float]:
    """The same for two cuts in the order of the raw score, at a cost that does not grow with the rows."""
    size, threshold = len(pair[0].p), costs[0] / sum(costs)
    cuts = [int(np.searchsorted(forecast.p, reach(threshold), side="right")) for forecast in pair]
    cuts = [size - cut if forecast.descending else cut for cut, forecast in zip(cuts, pair, strict=True)]
    cells = CellReplicates.of(study.split.test, study.evaluator.tally, rng, np.array(cuts))
    before, after = (1.0 * ((cells.starts >= cut) != each.descending) for cut, each in zip(cuts, pair, strict=True))
    saved = PER * (costs[0] * cells.neg - costs[1] * cells.pos) @ (before - after) / (cells.pos + cells.neg).sum(axis=1)
    return saved, cells.widening


def crossing(study: Study, chain: Chain, threshold: float) -> float | None:
    """The score, in the file's unit, beyond which the probability is above the threshold. None if it never crosses."""
    scores, scale = study.split.every.scores, study.model.scale
    ends = (
        [float(scale.shown(each)) for each in (0.0, 1.0)]
        if scale.bounded
        else [float(scores.min()), float(scores.max())]
    )
    idle, acting = ends[::-1] if descends(chain) else ends

    def acts(score: float) -> bool:
        return bool(evaluate(chain, np.array([scale.held(score)]))[0] > threshold)

    if acts(idle) or not acts(acting):
        return None
    for _ in range(_BISECTIONS):
        middle = idle / 2 + acting / 2
        idle, acting = (idle, middle) if acts(middle) else (middle, acting)
    return idle


def decision_document(decision: Decision) -> Json:
    bounds = decision.saving_interval
    policies = {name: asdict(each) | {"cost": decision.cost(name)} for name, each in decision.policies.items()}
    return {
        **entries(decision, "method", "cost_fp", "cost_fn", "threshold", "raw_score", "acts_below", "baseline"),
        "policies": policies,
        "net_benefit": {name: decision.net_benefit(name) for name in policies},
        "saving": decision.saving,
        "saving_interval": bounds and [bounds.low, bounds.high],
    }


def _decide_as_set(study: Study, method: str) -> Decision:
    settings = study.settings
    assert settings.cost_fp and settings.cost_fn
    return decide(study, method, settings.cost_fp, settings.cost_fn)


COSTS: Analysis[Decision] = Analysis(
    "costs",
    _decide_as_set,
    asked=lambda study, _: study.settings.cost_fp,
    document=lambda found, _: {"decision": decision_document(found)},
    refusal=needs_one_score("Two costs describe a yes-or-no decision"),
    settings={"cost_fp": 1.0, "cost_fn": 4.0},
    needs="costs",
)
