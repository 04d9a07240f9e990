"""Which model is better: the answer, the paired differences, and each model's own numbers."""

from collections.abc import Sequence

from tui_calib.analyses.models.comparison import Comparison, Difference, obstacle
from tui_calib.calibrators.methods.raw import RAW
from tui_calib.measures.metrics import METRICS
from tui_calib.study.study import Study
from tui_calib.text import figure, listing, plural, quoted, shorten
from tui_calib.views.blocks import Block, Note, Section, Table
from tui_calib.views.sections.overview import tables


def _answer(found: Comparison, *, fitted: bool) -> str:
    best, tied = quoted(found.best.name), found.tied
    when = "After calibration" if fitted else "With nothing fitted"
    rows = f"the {plural(found.rows, 'test row')} that the models share"
    if tied is None:
        return f"{when}, {best} has the least log loss on {rows}. No intervals were asked for, so that is not tested."
    worse = [each.name for each in found.standings[1:] if each.name not in tied]
    if not tied:
        return f"{when}, {best} is best: it clearly beats {listing(worse)} on {rows}."
    beaten = f" It clearly beats {listing(worse)}." if worse else ""
    return f"{when}, {best} leads on {rows}, but cannot be told from {listing(tied)}.{beaten}"


def _reversal(found: Comparison) -> str:
    """A sentence if the best model is clearly behind another before calibration."""
    gaps = {each.name: each.raw["log_loss"] for each in found.standings if each.raw}
    ahead = [name for name, gap in gaps.items() if gap.clear and gap.value < 0]
    return f" Before calibration it loses to {listing(ahead)}." if ahead else ""


def _gap(difference: Difference | None, places: int) -> str:
    if difference is None:
        return "-"
    value = figure(difference.value, places, signed=True)
    if difference.interval is None:
        return value
    low, high = (figure(bound, places) for bound in difference.interval)
    return f"{value} ({low} to {high})"


def _differences(found: Comparison) -> Table:
    losses = [each.calibrated["log_loss"].loss for each in found.standings]
    places = tables.places_of("log_loss", losses)
    rows = [
        [
            shorten(each.name, 14),
            figure(loss, places),
            "best" if each is found.best else _gap(each.calibrated["log_loss"], places),
            "" if each is found.best else _gap(each.raw.get("log_loss"), places),
        ]
        for each, loss in zip(found.standings, losses, strict=True)
    ]
    return Table(["model", "log loss", "more than the best", "the same gap, raw"], rows, frozenset({0}))


def _ranking(found: Comparison) -> list[str]:
    gaps = [f"{quoted(each.name)} {_gap(each.auc, 3)}" for each in found.standings[1:] if each.auc]
    return [f"AUC, less that of {quoted(found.best.name)}: {'; '.join(gaps)}."] if gaps else []


def _side_by_side(studies: Sequence[Study]) -> Table:
    metrics = [name for name in ("auc", "ece", "log_loss") if name in studies[0].metrics]
    shown = [outcome for study in studies for outcome in (study.raw, study.outcomes[study.featured])]
    places = {name: tables.places_of(name, [each.metrics[name] for each in shown]) for name in metrics}
    rows = [
        [
            shorten(study.model.name, 16),
            f"{study.split.test.rows:,}",
            *(figure(study.raw.metrics[name], places[name]) for name in metrics),
            study.featured,
            *(figure(study.outcomes[study.featured].metrics[name], places[name]) for name in metrics if name != "auc"),
        ]
        for study in studies
    ]
    titles = [METRICS[name].title for name in metrics]
    header = ["model", "rows", *titles, "with", *(title for title in titles if title != "AUC")]
    return Table(header, rows, text=frozenset({len(titles) + 2}))


def section(studies: Sequence[Study], found: Comparison | None) -> Section:
    """`found` is the comparison of these studies, if they have one."""
    blocks: list[Block]
    if found is None:
        blocks = [obstacle(studies)]
    else:
        fitted = any(name != RAW.name for study in studies for name in study.outcomes)
        blocks = [_answer(found, fitted=fitted) + _reversal(found), _differences(found), *_ranking(found)]
        if found.tested:
            blocks.append(
                Note(
                    "A lower log loss is better. In brackets: paired 95% intervals that allow for the number of models."
                )
            )
    own = "The models side by side, each on its own test rows: raw, then calibrated."
    return Section("Which model is better?", [*blocks, Note(""), own, _side_by_side(studies)])
