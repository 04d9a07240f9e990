"""`diff`: two calibrators on the rows that both can read and, with labels, which is better."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from tui_calib.analyses.analysis import Json
from tui_calib.analyses.diff.moves import CLASS, Moves, class_order
from tui_calib.analyses.gate.batch import Batch, open_batch
from tui_calib.analyses.notices import prevalence_warning, seen_rows_warning
from tui_calib.calibrators.actions import DECISION, GRADE
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.calibrators.methods.method import Fit
from tui_calib.calibrators.origin import AMOUNTS
from tui_calib.data.dataset import Dataset
from tui_calib.data.features import Numbers
from tui_calib.data.predictions import Predictions
from tui_calib.data.source import Source
from tui_calib.errors import CalibrationError
from tui_calib.measures.forecast import likelihoods
from tui_calib.numerics import EPSILON, Ints, Mask
from tui_calib.options.reading import Reading
from tui_calib.options.settings import Settings
from tui_calib.reading.query.table import Table
from tui_calib.study.calibrator import range_warning
from tui_calib.study.evaluator import evaluator_for
from tui_calib.study.evidence import Evidence, Gain, measure_uncertainty
from tui_calib.study.opening import with_amounts
from tui_calib.study.split import at_prevalence
from tui_calib.study.verdict.gain import gain_of_losses, least_likelihood
from tui_calib.text import percent, plural

METRICS = ("log_loss", "brier", "ece", "auc")
OLD, NEW = "old", "new"


@dataclass(frozen=True, eq=False)
class Diff:
    """`places` are the rows' in the table. `gain` is the share of the log loss that the new one saves."""

    dataset: Dataset
    moves: Moves
    places: Ints
    labelled_rows: int
    evidence: Evidence | None
    gain: Gain | None
    warnings: list[str]

    @property
    def better(self) -> str | None:
        """Beyond chance."""
        return NEW if self.gain and self.gain.low > 0 else OLD if self.gain and self.gain.high < 0 else None


def reads_alike(old: Calibrator, new: Calibrator, rows: Predictions) -> bool:
    """Whether rows that were read for the new calibrator will do for the old."""
    inputs = [(each.model.columns, each.kind) for each in (old, new)]
    held = {name: isinstance(column, Numbers) for name, column in (rows.features or {}).items()}
    return inputs[0] == inputs[1] and old.rule_columns.items() <= held.items()


def open_batches(source: Source, reading: Reading, old: Calibrator, new: Calibrator) -> tuple[Batch, Batch]:
    """The file as each calibrator reads it. The labels are the new one's, and so are the weights, if it has any."""
    class_order(old, new)
    if any(each.origin.get(role) for each in (old, new) for role in AMOUNTS):
        table = Table(source, reading)
        reading = with_amounts(old, table, with_amounts(new, table, reading))
    ours = open_batch(source, reading, new)
    if reads_alike(old, new, ours.scored):
        return replace(ours, saved=old), ours
    return open_batch(
        source, replace(reading, label=ours.dataset.reading.label, event=ours.dataset.reading.event), old
    ), ours


def _shared(theirs: Batch, ours: Batch) -> tuple[Moves, Mask]:
    """On the rows that both have a score for, and which of the new one's those are."""
    assert theirs.saved and ours.saved
    if theirs.dataset is ours.dataset:
        return Moves.of(theirs.saved, ours.saved, ours.scored), np.ones(len(ours.scored), np.bool_)
    shared = np.isin(ours.places, theirs.places)
    if not shared.any():
        raise CalibrationError("No row has a score for both calibrators.")
    as_old = theirs.scored.take(np.isin(theirs.places, ours.places))
    return Moves.of(theirs.saved, ours.saved, ours.scored.take(shared), as_old), shared


def replacing(dataset: Dataset, rows: Predictions, old: Calibrator, new: Calibrator) -> Moves | None:
    """On the `rows` that the new one was made from, or on their file. None if the old one cannot read them."""
    with suppress(CalibrationError):
        if reads_alike(old, new, rows):
            return Moves.of(old, new, rows)
        if dataset.source:
            reading = replace(dataset.reading, score=(), classes=(), kind=None, segments=(), by=None)
            return _shared(*open_batches(dataset.source, reading, old, new))[0]
    return None


def diff(theirs: Batch, ours: Batch, settings: Settings) -> Diff:
    moves, shared = _shared(theirs, ours)
    judged, evidence, gain = ours.has_label[shared], None, None
    rows = ours.labelled.take(shared[ours.has_label]) if ours.labelled else moves.rows.take(judged)
    obstacle = _obstacle(moves, rows, settings.prevalence) if len(rows) else ""
    if len(rows) and not obstacle:
        rows = at_prevalence(rows, settings.prevalence) if settings.prevalence else rows
        pair, evaluator = {OLD: moves.before[judged], NEW: moves.after[judged]}, evaluator_for(rows)
        outcomes = [evaluator.outcome_of_probabilities(*each, Fit(()), settings, METRICS) for each in pair.items()]
        evidence = measure_uncertainty(evaluator, outcomes, settings.seed)
        given = np.array([likelihoods(p, rows.labels) for p in pair.values()])
        floor = least_likelihood(rows, floored=bool(given.min() < EPSILON))
        gain = gain_of_losses(rows, -np.log(np.maximum(given, floor)))
    warnings = [*_warnings({OLD: theirs, NEW: ours}, moves), *filter(None, [obstacle])]
    if settings.prevalence and evidence:
        warnings.append(f"The metrics are at a prevalence of {percent(settings.prevalence)}; the moves are not.")
    return Diff(ours.dataset, moves, ours.places[shared], rows.rows, evidence, gain, warnings)


def _obstacle(moves: Moves, rows: Predictions, prevalence: float | None) -> str:
    """Why these labelled rows cannot say which is better, if so."""
    if any(moves.old.origin.get(name) != moves.new.origin.get(name) for name in ("event", "horizon")):
        return "They are for other events or horizons, so neither can be called better."
    sides = {NEW: moves.new, OLD: moves.old}
    doubts = (prevalence_warning(saved, rows, f"The {name} calibrator") for name, saved in sides.items())
    doubt = "" if prevalence else next(filter(None, doubts), "")
    return doubt and f"{doubt} If not, give their own rate there. Until then, neither is called better."


def _warnings(batches: Mapping[str, Batch], moves: Moves) -> list[str]:
    ours = batches[NEW]
    quiet = ("no_labels", *["dropped_rows"] * (not ours.dataset.loss.lost))
    found = [each.text for each in ours.dataset.notices if each.kind not in quiet]
    for name, batch in batches.items():
        assert batch.saved
        if batch.labelled:
            found.append(seen_rows_warning(batch.dataset, batch.saved, batch.labelled, f"The {name} calibrator"))
        found.append((beyond := range_warning(batch.saved, batch.scored)) and f"For the {name} calibrator: {beyond}")
        if alone := batch.scored.rows - moves.rows.rows:
            found.append(f"Left out: {plural(alone, 'row')} with a score for the {name} calibrator alone.")
    return list(filter(None, found))


def diff_document(found: Diff) -> Json:
    moves, evidence, decisions, grades = found.moves, found.evidence, None, None
    if action := moves.actions.get(DECISION):
        counts = action.table(moves.rows.copies).ravel().tolist()
        decisions = dict(zip(("neither", "only_new", "only_old", "both"), counts, strict=True))
    if action := moves.actions.get(GRADE):
        rows = (dict(zip(action.values[1], each, strict=True)) for each in action.table(moves.rows.copies).tolist())
        grades = {"moved": moves.moved_rows(GRADE), "table": dict(zip(action.values[0], rows, strict=True))}
    changes = {name: evidence.change(NEW, OLD, name) for name in METRICS} if evidence else {}
    return {
        "rows": moves.rows.rows,
        "labelled_rows": found.labelled_rows,
        "mean": dict(zip((OLD, NEW), map(moves.mean, moves.tops), strict=True)),
        "mean_change": moves.mean_change,
        "largest_change": moves.largest_change,
        "decisions": decisions,
        "grades": grades,
        "changed_rows": moves.moved_rows(CLASS) if CLASS in moves.actions else None,
        "better": found.better,
        "metrics": evidence and {side: {name: own[name] for name in METRICS} for side, own in evidence.values.items()},
        "changes": {name: {"value": c.value, "interval": [c.low, c.high]} for name, c in changes.items() if c},
        "warnings": found.warnings,
    }
