"""From what the user named to one adapter. Each step wraps the adapter before it, or leaves it as it is."""

from contextlib import suppress
from dataclasses import replace

from tui_calib.data.names import folded
from tui_calib.data.source import Source
from tui_calib.errors import CalibrationError
from tui_calib.mention import option
from tui_calib.options.reading import Reading
from tui_calib.reading.combined.joined import Joined
from tui_calib.reading.combined.parts import check_same_order, open_source
from tui_calib.reading.combined.sides import check_apart, with_test_rows
from tui_calib.reading.formats.adapter import Adapter
from tui_calib.reading.formats.excel.sheets import NoSuchSheetError
from tui_calib.reading.formats.excel.workbook import Workbook
from tui_calib.reading.nested.unpacked import with_members


def assemble(source: Source, reading: Reading) -> Adapter:
    if reading.on is not None and not (reading.labels or reading.test_labels or reading.each_file):
        raise CalibrationError(f"{option('on')} names the key of {option('labels', 'FILE')}. Add that too.")
    if reading.each_file and reading.test:
        raise CalibrationError(f"{option('each_file')} cannot go with {option('test')}. Use a holdout, or a column.")
    if reading.test_labels is not None and reading.test is None:
        raise CalibrationError(f"{option('test_labels')} are the labels of {option('test', 'FILE')}. Add that too.")
    table = _labelled(source, source, reading.labels, reading)
    if reading.test is not None:
        test = source.further(reading.test)
        check_apart(source, test)
        tested = _labelled(source, test, reading.test_labels, reading)
        if isinstance(table, Joined) and reading.test_labels is None:
            _require_outcomes(table, tested, test.name, reading)
        table = with_test_rows(table, tested)
        table.warnings = [*table.warnings, *_same_labels(source, reading)]
    if reading.sheet is not None and not table.layers(Workbook):
        raise CalibrationError(f"{option('sheet')} is for an .xlsx workbook, and {source.name} is none. Leave it out.")
    return table if reading.each_file else with_members(table, reading)


def _require_outcomes(calibration: Joined, test: Adapter, name: str, reading: Reading) -> None:
    """The labels are joined to the calibration rows alone, so the test rows need outcomes of their own."""
    wanted = {folded(each) for each in (*calibration.outcomes, reading.label) if each}
    if wanted.isdisjoint(map(folded, test.names)):
        same = "" if reading.on is None else f", which may be that of {option('labels')}"
        raise CalibrationError(
            f"{name} has no outcomes to test on. Name their file with {option('test_labels', 'FILE')}{same}."
        )


def _same_labels(run: Source, reading: Reading) -> list[str]:
    """Without a key, one file of labels fits both sides only if they are the same cases, as in a corrupted copy."""
    if reading.on is not None or not (reading.labels and reading.test_labels):
        return []
    ours, theirs = (run.further(each) for each in (reading.labels, reading.test_labels))
    if [part.identity for part in ours.parts or [ours]] != [part.identity for part in theirs.parts or [theirs]]:
        return []
    return [
        f"{ours.name} labels the rows of both sides by position. That is right only if they are the same cases in the "
        "same order, and then the test is not of new cases."
    ]


def _labelled(run: Source, scores: Source, labels: str | None, reading: Reading) -> Adapter:
    """`scores`, joined with the table that `labels` names, if any. That becomes a further input of `run`."""
    table = open_source(scores, reading, of_scores=True)
    if labels is None:
        return table
    outcomes = run.further(labels)
    if not scores.parts and outcomes.identity == scores.identity:
        raise CalibrationError(f"{option('labels')} is for another file. Name a column with {option('label')}.")
    if reading.on is None and not reading.each_file:
        check_same_order(scores, outcomes)
    opened = _opened_labels(outcomes, reading) if table.layers(Workbook) else open_source(outcomes, reading)
    return Joined(table, opened, reading, (scores.name, outcomes.name))


def _opened_labels(source: Source, reading: Reading) -> Adapter:
    """The sheet may be meant for the scores' workbook alone."""
    with suppress(NoSuchSheetError):
        return open_source(source, reading)
    return open_source(source, replace(reading, sheet=None))
