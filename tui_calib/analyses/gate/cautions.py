"""What a pass does not show."""

from collections.abc import Iterator

from tui_calib.analyses.drift import Drift
from tui_calib.analyses.gate.batch import Batch
from tui_calib.analyses.gate.default_rule import judge
from tui_calib.analyses.gate.part import Part
from tui_calib.analyses.gate.sufficiency import LEAST_ROWS
from tui_calib.analyses.notices import range_notices, saved_notices
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.data.losses import many_dropped
from tui_calib.mention import option
from tui_calib.notice import Notice, noted
from tui_calib.options.limits import Limits
from tui_calib.text import figure, listing, places_for, plural


def notices(batch: Batch, asked: Limits, whole: Part, trend: Drift | None, *, unweighted: bool) -> list[Notice]:
    """`unweighted` says that the batch's weights were set aside for the comparison with the reference."""
    dataset, saved, found = batch.dataset, batch.saved, list(batch.dataset.notices)
    if batch.unlabelled_rows:
        # Rows that lack only a label are not dropped here, and have a notice of their own.
        others = [each for each in found if each.kind != "dropped_rows"]
        found = [*many_dropped(dataset.loss, ["missing or invalid values"]), *others]
    if saved and whole.labelled:
        found += saved_notices(dataset, saved, whole.labelled, whole.settings.prevalence)
    found += range_notices(saved, whole.rows) + noted("missing_labels", _of_labels(batch, asked, whole))
    if asked.min_auc is not None and not whole.has_probabilities:
        way = f"With {option('calibrator')}, its direction is used."
        found.append(Notice("direction", f"Higher scores are taken to mean the event. {way}"))
    if unweighted:
        cause = "The batch's weights move it from the calibrator's reference, which has none, so they are left out"
        found.append(Notice("weights", f"{cause} there. To watch the weighted rows, fit with {option('weight')}."))
    return found + noted("weak_limit", _of_limits(asked, whole, trend)) + noted("older", [saved and _of_age(saved)])


def of_default_rule(whole: Part) -> list[Notice]:
    """For a batch that is within the user's own limits."""
    finding = judge(whole)
    if not (finding and finding.fault):
        return []
    return [Notice("weak_limit", f"The limits hold, but without them the gate would fail. {finding.fault}")]


def _of_labels(batch: Batch, asked: Limits, whole: Part) -> Iterator[str]:
    if batch.labelled is None:
        return
    rows, settled = batch.labelled.rows, batch.settled.rows - (batch.scored.rows - batch.dated.rows)
    if settled > rows and not batch.dataset.population:
        use = "are left out" if whole.settings.prevalence else "count only where the scores are compared"
        late = "" if whole.rows.periods else f" If labels come late, add {option('time', 'COL')} for a fair sample."
        yield f"Rows without a usable label ({settled - rows:,} of {settled:,}) {use}.{late}"
    if asked.fail_on_change and rows < min(LEAST_ROWS, batch.scored.rows):
        yield f"With {plural(rows, 'label')}, only a change in the scores could show."


def _of_limits(asked: Limits, whole: Part, trend: Drift | None) -> Iterator[str]:
    small = [each.name for each in trend.periods if each.rows < LEAST_ROWS] if trend else []
    if small and asked.fail_on_change:
        yield f"Only a gross change can show in a period of under {LEAST_ROWS} rows: {listing(small, 6)}."
    if (
        asked.max_ece is not None
        and whole.labelled
        and whole.noise
        and (ceiling := whole.noise.ceiling) > asked.max_ece
    ):
        yield (
            f"The batch is too small for {option('max_ece', asked.max_ece)} to mean anything: on "
            f"{plural(whole.labelled.rows, 'row')}, a perfect model exceeds {figure(ceiling, places_for(ceiling))} "
            "one time in twenty. Without a limit, the gate allows for chance."
        )


def _of_age(saved: Calibrator) -> str:
    """What a file of format version 1 or 2 did not save."""
    older = saved.reference is not None and not saved.reference.fitted
    lacks = {
        "its decision with the fit, or with a promise": saved.threshold is not None and "decision" not in saved.at_fit,
        "its grades with the fit": saved.grades and "grade" not in saved.at_fit,
        "the mix of classes": older and saved.model.event is None,
        "tied scores that move within a band": older,
    }
    missing = "; ".join(name for name in lacks if lacks[name])
    return missing and f"The calibrator is from an earlier release, so check cannot compare: {missing}. A refit can."
