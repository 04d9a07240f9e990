"""Period by period: has anything changed? That is another question than whether it is calibrated."""

from dataclasses import dataclass

import numpy as np

from tui_calib.analyses.analysis import Analysis, Json, entries
from tui_calib.analyses.subgroups import LEAST_LISTED, Subgroup, examine, subgroup_document
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.calibrators.methods.method import Fit
from tui_calib.calibrators.methods.raw import RAW, raw_chain
from tui_calib.data.predictions import Predictions
from tui_calib.errors import CalibrationError
from tui_calib.measures import ties
from tui_calib.measures.uncertainty import change
from tui_calib.measures.uncertainty.change import Counts
from tui_calib.measures.uncertainty.reference import against, unweighted
from tui_calib.mention import option
from tui_calib.options.settings import Settings
from tui_calib.study.outcome import SAVED
from tui_calib.study.verdict.diagnosis import LEVEL


@dataclass(frozen=True, eq=False)
class Period:
    """`changes` names the aspects that differ beyond chance. `calibration` needs labels and probabilities."""

    name: str
    rows: int
    labelled_rows: int
    base_rate: float | None
    mean_score: float
    calibration: Subgroup | None
    changes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Drift:
    """`method` is what is in use, raw or saved. Nothing is fitted here, so every row is measured."""

    column: str
    method: str
    against_reference: bool
    periods: list[Period]
    usual_rate: float | None = None
    """The base rate of the reference or, without one, of the periods in which it has not changed."""

    @property
    def changed(self) -> list[Period]:
        return [period for period in self.periods if period.changes]


def drift(
    rows: Predictions,
    settings: Settings,
    saved: Calibrator | None = None,
    *,
    labelled: bool = True,
    scored: Predictions | None = None,
    level: float = LEVEL,
) -> Drift:
    """`scored` holds `rows` and also those whose label is missing, which count wherever only scores are needed."""
    levels, reference = rows.periods, saved and saved.reference
    if levels is None:
        raise CalibrationError(f"Name the column of the times with {option('time')}.")
    ranked = ties.as_ranked(rows if scored is None else scored)
    subsets = dict(ranked.by_level(ranked.periods or levels))
    known = {} if not labelled else subsets if scored is None else dict(ties.as_ranked(rows).by_level(levels))
    assert known.keys() <= subsets.keys()
    edges = np.array(reference.edges) if reference else change.band_edges(ranked)
    aspects = change.ASPECTS if labelled else change.ASPECTS[:1]
    # Bonferroni: every aspect of every period shares the level.
    own_level, stored = level / len(aspects) / len(subsets), Counts.stored(reference) if reference else None
    plain = (
        reference
        and rows.design.weighted
        and against(reference, scored or rows, rows if labelled else None, level).unweighted
    )

    def counted(by_period: dict[str, Predictions]) -> dict[str, Counts]:
        sets = {name: unweighted(each) if plain else each for name, each in by_period.items()}
        return {name: Counts.of(each, edges, level) for name, each in sets.items()}

    of_scores = counted(subsets)
    of_labels = of_scores if known is subsets else counted(known)
    marked = {
        a: _changed(
            a, of_scores if a == "scores" else of_labels, Counts.stored(reference, a) if reference else None, own_level
        )
        for a in aspects
    }
    if reference and reference.classes:
        each_period = (rows if scored is None else scored).by_level(ranked.periods or levels)
        mixes = {name: against(reference, each, None, level).p_values for name, each in each_period}
        marked["classes"] = {name for name, p_values in mixes.items() if p_values["classes"] <= own_level}
    examined: dict[str, Subgroup] = {}
    if labelled and (saved or rows.model.kind != "score"):
        fit = saved.as_fit if saved else Fit(raw_chain(rows.model))
        events = fit.events(rows) if fit.rules else ties.as_events(rows, fit.chain)
        examined = {each.name: each for each in examine(list(events.by_level(levels)), settings)}
    shown, listed = ranked.model.scale.shown, {name for name, each in known.items() if each.known_rows >= LEAST_LISTED}
    periods = [
        Period(
            name,
            subset.rows,
            known[name].rows if name in known else 0,
            float(known[name].class_shares[1]) if name in listed else None,
            float(np.average(shown(subset.scores), weights=subset.mass)),
            examined.get(name) if name in listed else None,
            tuple(aspect for aspect in marked if name in marked[aspect]),
        )
        for name, subset in subsets.items()
    ]
    steady = [subset for name, subset in known.items() if name not in marked["base rate"]]
    usual_rate = float(stored.events.sum() / stored.rows.sum()) if stored else _pooled_rate(steady)
    return Drift(levels.column, SAVED if saved else RAW.name, reference is not None, periods, usual_rate)


def _pooled_rate(subsets: list[Predictions]) -> float | None:
    rates, masses = [subset.class_shares[1] for subset in subsets], [subset.mass.sum() for subset in subsets]
    return float(np.average(rates, weights=masses)) if subsets else None


def _changed(aspect: str, counts: dict[str, Counts], stored: Counts | None, level: float) -> set[str]:
    """The periods that differ from the stored reference or, without one, from the others."""
    if stored:
        return {name for name, each in counts.items() if change.p_value(aspect, each, stored) <= level}
    names = list(counts)
    return {names[at] for at in _odd_ones(aspect, list(counts.values()), level)}


def _odd_ones(aspect: str, counts: list[Counts], level: float) -> set[int]:
    """The periods that differ from the rest. The oddest leave first, or they would make all others look odd."""
    usual = list(range(len(counts)))
    while True:
        pool = Counts.pooled([counts[at] for at in usual])

        def p_value(at: int, pool: Counts = pool) -> float:
            return change.p_value(aspect, counts[at], pool.without(counts[at]) if at in usual else pool)

        # Ties at a p-value of 0 are broken by the size of the difference, then toward the later period.
        odd = sorted((p, -_distance(aspect, counts[at], pool), -at) for at in usual if (p := p_value(at)) <= level)
        if not odd or len(usual) == 1:
            return {at for at in range(len(counts)) if at not in usual and p_value(at) <= level}
        # A quarter at a time: one by one takes a round for each odd period, and all at once takes the innocent too.
        for *_, at in odd[: max(1, len(odd) // 4)]:
            usual.remove(-at)


def _distance(aspect: str, ours: Counts, pool: Counts) -> float:
    """The stability index for scores; else |observed - expected| events per row. Rounded, so that equals tie."""
    if aspect == "scores":
        return round(change.stability_index(ours, pool), 9)
    rates = (
        pool.events / np.maximum(pool.rows, 1e-300) if aspect == "calibration" else pool.events.sum() / pool.rows.sum()
    )
    return round(float(np.abs(np.sum(ours.events - ours.rows * rates)) / ours.rows.sum()), 9)


def drift_document(found: Drift) -> Json:
    periods = [
        entries(period, "name", "rows", "labelled_rows", "base_rate", "mean_score", "changes")
        | {"calibration": period.calibration and subgroup_document(period.calibration)}
        for period in found.periods
    ]
    against = "reference" if found.against_reference else "other periods"
    return {"column": found.column, "method": found.method, "against": against, "periods": periods}


def _dated(rows: Predictions | None) -> Predictions | None:
    return rows.take(rows.periods.codes >= 0) if rows and rows.periods else None


DRIFT: Analysis[Drift] = Analysis(
    "drift",
    lambda study, _: drift(study.split.every, study.settings, study.saved, scored=_dated(study.split.population)),
    asked=lambda study, _: study.split.every.periods,
    document=lambda found, _: {"drift": drift_document(found)},
    column="time",
    needs="column of the times",
    by_method=False,
)
