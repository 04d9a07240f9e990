"""What the user should know before trusting a study's rows and methods. analyses/notices.py gathers these."""

from collections.abc import Iterator

from tui_calib.calibrators.methods.isotonic import ISOTONIC
from tui_calib.data.predictions import Predictions
from tui_calib.memo import remembered
from tui_calib.notice import Notice, noted
from tui_calib.study.study import Study
from tui_calib.study.verdict.diagnosis import reversal
from tui_calib.text import percent, plural, quoted

# On 200 rows a rate near one half is known only to within 7 points, which is more than most methods differ by.
_SMALL = 200
# On 30 events the base rate itself is known only to within about a third of its value.
_FEW_EVENTS = 30
# The usual rule of thumb: with fewer clusters, resampling them gives intervals that are too narrow.
_FEW_GROUPS = 30
# Below about 1,000 rows isotonic regression does worse than Platt's method (Niculescu-Mizil and Caruana 2005).
_ISOTONIC_ROWS = 1000


@remembered
def cautions(study: Study) -> tuple[Notice, ...]:
    """Those about the data, most serious first."""
    return (
        *noted("reversed", [reversal(study.judged)]),
        *noted("shared_groups", _shared_groups(study)),
        *noted("few_rows", _size(study)),
        *study.unseen,
    )


@remembered
def method_cautions(study: Study, name: str) -> tuple[str, ...]:
    outcome, found = study.outcomes[name], []
    if outcome.fit.note:
        found.append(f"{name}: {outcome.fit.note}.")
    if name == ISOTONIC.name and study.split.fitting.known_rows < _ISOTONIC_ROWS:
        found.append(f"{name} overfits on {_known(study.split.fitting, 'row')}; it needs {_ISOTONIC_ROWS:,} or more.")
    span, raw_span = outcome.output_range, study.raw.output_range
    # The outputs lie within 2% of each other, where raw ones span a factor of two, and not because all are near 1.
    if span and raw_span and span[0] > 0.98 * span[1] and raw_span[0] < 0.5 * raw_span[1] and span[1] < 0.9:
        found.append(f"{name} gives every row nearly the same probability, {percent(span[1])}.")
    if outcome.scored and outcome.probabilities:
        certain, floored = outcome.scored.forecast.certain_rows, outcome.scored.floored_rows
        swollen = floored and outcome is study.raw and study.tried and study.evidence
        effect = " Such rows swell its log loss, so the verdict counts them less." * bool(swollen)
        if outcome.scored.classes and floored:
            found.append(f"{name} gives the true class no chance in {plural(floored, 'test row')}.{effect}")
        elif not outcome.scored.classes and (floored or (certain and outcome is not study.raw)):
            wrong = f", {floored:,} of them wrongly" if floored else ""
            found.append(f"{name} gives exactly 0 or 1 to {plural(max(certain, floored), 'test row')}{wrong}.{effect}")
    return tuple(found)


def _shared_groups(study: Study) -> Iterator[str]:
    """A split that the user designed is kept as it is, though it may part a group."""
    tested = study.split.test.design
    if study.plan.by_design and (shared := tested.shared_groups(study.split.fitting.design)):
        yield (
            f"The split puts {plural(shared, 'group')} on both sides, of {tested.units:,} among the test "
            "rows. On new groups the methods may gain less."
        )


def _known(rows: Predictions, noun: str) -> str:
    return plural(rows.known_rows, noun) + " with a known outcome" * bool(rows.followed)


def _size(study: Study) -> Iterator[str]:
    sides = [
        (name, rows) for name, rows in (("calibration", study.split.fitting), ("test", study.split.test)) if len(rows)
    ]
    side, rows = min(sides, key=lambda each: each[1].known_rows)
    if rows.known_rows < _SMALL:
        yield f"Only {_known(rows, side + ' row')}: too few to trust small differences. Aim for 1,000 or more."
    elif not study.model.multiclass and rows.class_rows.min() < _FEW_EVENTS:
        rarer = quoted(study.model.classes[int(rows.class_rows.argmin())])
        yield f"Only {plural(rows.class_rows.min(), side + ' row')} of class {rarer}: too few events for firm numbers."
    if rows.design.unit == "group" and rows.design.units < _FEW_GROUPS:
        yield f"Only {plural(rows.design.units, 'group')} on the {side} side: the intervals are rough."
    if (
        study.model.multiclass
        and len(study.split.fitting)
        and (absent := int((study.split.fitting.class_rows == 0).sum()))
    ):
        yield f"No calibration row for {plural(absent, 'class', 'classes')}: per-class methods push those toward 0."
    if rows.design.weighted and study.settings.prevalence is None:
        effective = rows.design.effective_rows
        if effective < min(_SMALL, rows.known_rows / 2):
            yield f"The weights are so uneven that the {side} rows tell as much as {plural(effective, 'row')}."
