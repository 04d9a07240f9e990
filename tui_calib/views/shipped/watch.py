"""The tables of `check` on the saved decision and grades, and on what to expect of rows without labels."""

from tui_calib.analyses.acting.counts import RATES
from tui_calib.analyses.gate.check import Check, Judged
from tui_calib.analyses.gate.expected import LEAST_PERIODS
from tui_calib.analyses.gate.watch import InGrade, decided_at_fit
from tui_calib.analyses.subgroups import LEAST_LISTED
from tui_calib.measures.uncertainty.intervals import Interval
from tui_calib.mention import option
from tui_calib.text import percent, plural, shorten
from tui_calib.views.blocks import Block, Note, Section, Table

_INTERVALS = "In brackets, a 95% interval."


def _rate(value: float | None, bounds: Interval | None = None) -> str:
    if value is None:
        return "-"
    return percent(value, 1) + (f" ({'-'.join(percent(round(each, 9), 1)[:-1] for each in bounds)})" if bounds else "")


def _lines(check: Check) -> list[tuple[str, Judged]]:
    """The batch, then its periods but for those so small that their rates would tell of single people."""
    periods = [each for each in check.periods if (each.part.labelled or each.part.rows).known_rows >= LEAST_LISTED]
    return [("this batch", check.whole), *((shorten(each.part.name, 18), each) for each in periods)]


def _decision(check: Check) -> list[Section]:
    saved = check.batch.saved
    if saved is None or saved.threshold is None:
        return []
    before, names = decided_at_fit(saved), RATES if check.batch.dataset.labelled else RATES[:1]
    rows = [["at the fit", *(_rate(before[name]) for name in names)]] if before else []
    for title, each in _lines(check):
        assert each.decided
        rows.append([title, *(_rate(each.decided.rates[name], each.decided.intervals[name]) for name in names)])
    answers = "precision" not in saved.model.task.decisions or (saved.goal and saved.goal.name == "accuracy")
    header = ["", *(("answered", "right", "recall") if answers else ("acted on", *RATES[1:]))[: len(names)]]
    promised = f", for {100 * saved.goal.value:g}% {saved.goal.name}" if saved.goal and saved.goal.name != "top" else ""
    title = f"The decision: {saved.decision_rule}{promised}"
    return [Section(title, [Table(header, rows, text=frozenset(range(len(header)))), Note(_INTERVALS)])]


def _observed(grade: InGrade) -> str:
    rates = grade.rates
    return _rate(rates.observed, (rates.observed_low, rates.observed_high)) if rates else "-"


def _grades(check: Check) -> list[Section]:
    if not (grades := check.whole.grades):
        return []
    happened = check.whole.part.rows.model.task.rate
    columns = [
        ("share", [_rate(each.share) for each in grades]),
        ("at fit", [_rate(each.at_fit and each.at_fit.share) for each in grades]),
        ("predicted", [_rate(each.predicted) for each in grades]),
        ("at fit", [_rate(each.at_fit and each.at_fit.predicted) for each in grades]),
        (happened, [*map(_observed, grades)]),
        ("at fit", [_rate(each.at_fit and each.at_fit.observed) for each in grades]),
    ]
    shown = [
        (title, cells) for title, cells in columns[: 6 if check.batch.dataset.labelled else 4] if {*cells} != {"-"}
    ]
    rows = [[each.name, *cells] for each, *cells in zip(grades, *(cells for _, cells in shown), strict=True)]
    blocks: list[Block] = [Table(["grade", *(title for title, _ in shown)], rows)]
    if by_period := [(title, each) for title, each in _lines(check)[1:] if each.part.labelled]:
        rows = [
            [
                title,
                *(
                    f"{_rate(grade.rates.predicted)} → {_observed(grade)}" if grade.rates else "-"
                    for grade in each.grades
                ),
            ]
            for title, each in by_period
        ]
        header = [f"predicted → {happened}", *(each.name for each in grades)]
        blocks.append(Table(header, rows, text=frozenset(range(len(header)))))
    return [Section("The grades", [*blocks, *[Note(_INTERVALS)] * check.batch.dataset.labelled])]


def _expected(check: Check) -> list[Section]:
    if (whole := check.whole.expected) is None:
        return []
    waiting = [(title, each.expected) for title, each in _lines(check)[1:] if each.expected]
    lines = waiting if len(waiting) == 1 and waiting[0][1].rows == whole.rows else [("all", whole), *waiting]
    names = [name for name, value in whole.values.items() if value is not None and name != "share"]
    rows = [[title, *(_rate(each.values[name], each.intervals[name]) for name in names)] for title, each in lines]
    at_half = "precision" in names and not check.whole.part.rows.model.of_top_label
    titles = {"base_rate": "base rate", "accuracy": "accuracy at 50%" if at_half else "accuracy"}
    table = Table(["", *(titles.get(name, name) for name in names)], rows, text=frozenset(range(len(names) + 1)))
    doubt = f"An interval needs {LEAST_PERIODS} earlier periods with labels, and {option('time')}."
    if any(whole.intervals.values()):
        doubt = f"In brackets, a 95% interval from how far it was off in {plural(whole.periods, 'earlier period')}."
    caveat = "This holds only while calibration does, and it passes no gate."
    return [Section(f"Expected of the {plural(whole.rows, 'row')} that await labels", [caveat, table, Note(doubt)])]


def watch_sections(check: Check) -> list[Section]:
    return _decision(check) + _grades(check) + _expected(check)
