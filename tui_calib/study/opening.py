"""Reading a file, for a fresh study or as a saved calibrator expects it."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.calibrators.origin import AMOUNTS, CLASS_COLUMNS, IGNORED, NO_CLASSES
from tui_calib.calibrators.saved import load
from tui_calib.data.dataset import Dataset
from tui_calib.data.labels import KNOWN_PAIRS, class_index, name_classes
from tui_calib.data.model import MultipleChoice
from tui_calib.data.names import folded
from tui_calib.data.predictions import Predictions
from tui_calib.data.scales import class_kind
from tui_calib.data.source import Source
from tui_calib.errors import Answer, CalibrationError, UnclearColumnsError
from tui_calib.mention import option
from tui_calib.options.plan import Plan
from tui_calib.options.reading import EVENT, Reading
from tui_calib.options.settings import Settings
from tui_calib.reading.guessing import hints
from tui_calib.reading.guessing.families import further_classes
from tui_calib.reading.guessing.kinds import refuse_two_scales
from tui_calib.reading.guessing.profile import Profile
from tui_calib.reading.guessing.roles import class_columns
from tui_calib.reading.joins import label_columns
from tui_calib.reading.query.table import Table
from tui_calib.reading.query.where import tested_columns
from tui_calib.reading.reader import read
from tui_calib.text import listing, quoted


def open_dataset(
    source: Source, plan: Plan, calibrator: Path | None = None, *, needs_labels: bool = True
) -> tuple[Dataset, Calibrator | None]:
    saved, reading = load(calibrator) if calibrator else None, plan.reading
    splits = plan.leaves_split_open and plan.settings.holdout == Settings.holdout
    table = table_for(saved, source, reading)
    if saved is None:
        dataset = read(table, reading, splits=splits)
    else:
        dataset = read_for(saved, table, reading_for(saved, table, reading), needs_labels=needs_labels, splits=splits)
    return replace(dataset, given=reading, calibrator=calibrator), saved


def table_for(saved: Calibrator | None, source: Source, reading: Reading) -> Table:
    """The table, with the lists and fields that the calibrator takes unpacked."""
    own = saved.model.columns if saved and not (reading.score or reading.classes) else ()
    roles: dict[str, Any] = {
        role: getattr(reading, role) or (saved and saved.origin.get(role)) for role in ("label", "predicted")
    }
    ignore = (*reading.ignore, *((saved and saved.origin.get(IGNORED)) or ()))
    roles = {} if reading.event else roles
    return Table(source, replace(reading, score=own or reading.score, ignore=ignore, **roles))


def reading_for(saved: Calibrator, table: Table, reading: Reading) -> Reading:
    """The reading with the calibrator's kind and classes, and with its columns where no others are named."""
    model, columns = saved.model, [table.reference(index) for index in score_columns(saved, table, reading)]
    # The label of one class against the rest has a value for every class.
    classes = () if reading.score else reading.classes or tuple(saved.origin.get(CLASS_COLUMNS) or ())
    reading = replace(reading, kind=model.kind, score=tuple(columns), classes=())
    if model.against_rest and classes and _has_columns(table, classes):
        reading = replace(reading, score=(), classes=classes, positive=reading.positive or model.classes[1])
    elif len(columns) > 1:
        pairs = tuple(f"{column}={label}" for column, label in zip(columns, model.classes, strict=True))
        reading = replace(reading, score=(), classes=pairs, positive=reading.positive or model.event)
    elif (
        not (reading.positive or reading.event or model.top_label)
        and tuple(map(folded, model.classes)) not in KNOWN_PAIRS
    ):
        reading = replace(reading, positive=model.classes[1])
    label, predicted = _own_column(saved, "label", label_columns(table)), _own_column(saved, "predicted", table.names)
    reading = with_amounts(saved, table, reading)
    event = saved.origin.get("event")
    if (
        event
        and not (reading.label or reading.event)
        and {*map(folded, tested_columns(event))} <= {*map(folded, table.names)}
    ):
        reading = replace(reading, event=event)
    if reading.event:
        reading = replace(reading, label=EVENT, predicted=reading.predicted or predicted)
    else:
        reading = replace(reading, label=reading.label or label, predicted=reading.predicted or predicted)
    return _with_follow_up(saved, reading) if reading.label else reading


def with_amounts(saved: Calibrator, table: Table, reading: Reading) -> Reading:
    """With the weights or counts that the calibrator was fitted with, if it names none and the table has them."""
    if reading.weight is not None or reading.count is not None:
        return reading
    free = [name for name in table.names if folded(name) not in table.ignored]
    weight, count = (_own_column(saved, role, free) for role in AMOUNTS)
    return replace(reading, weight=weight, count=count)


def _with_follow_up(saved: Calibrator, reading: Reading) -> Reading:
    column, horizon = (saved.origin.get(name) for name in ("follow_up", "horizon"))
    if not (column and horizon):
        return reading
    if reading.horizon not in (None, horizon):
        raise CalibrationError(
            f"The calibrator gives the risk by {horizon:g}, so {option('horizon')} must be that too."
        )
    ended, event = saved.classes
    return replace(
        reading,
        follow_up=reading.follow_up or column,
        horizon=horizon,
        censored=reading.censored or ended,
        positive=None if reading.event else reading.positive or event,
    )


def read_for(
    saved: Calibrator, table: Table, reading: Reading, *, needs_labels: bool = True, splits: bool = False
) -> Dataset:
    """The rows, if their outcome is the one that the calibrator predicts."""
    dataset = read(table, reading, needs_labels=needs_labels, types=saved.rule_columns, splits=splits)
    model, found = saved.model, dataset.models[0].model
    if not dataset.labelled:
        return dataset
    if isinstance(found, MultipleChoice):
        saved.refuse_absent()
    if reading.event or (dataset.reading.predicted is None and hints.says_right(dataset.reading.label or "")):
        # Such a label serves either way, so the calibrator says which.
        def as_saved(models: tuple[Predictions, ...]) -> tuple[Predictions, ...]:
            return tuple(replace(each, model=replace(each.model, top_label=model.top_label)) for each in models)

        dataset = replace(dataset, models=as_saved(dataset.models), population=as_saved(dataset.population))
    elif model.top_label != found.top_label:
        fitted = "with" if model.top_label else "without"
        raise CalibrationError(f"The calibrator was fitted {fitted} {option('predicted')}.")
    if model.opposes(found):
        raise CalibrationError(
            f"The calibrator gives the probability of {listing(model.classes[1:])}. Make that {option('positive')}."
        )
    if not reading.follow_up and (horizon := saved.origin.get("horizon")):
        raise CalibrationError(f"The calibrator gives the risk by {horizon:g}. Name the status with {option('label')}.")
    if reading.label is None and isinstance(own := saved.origin.get("label"), str):
        guess, among = quoted(dataset.reading.label or ""), " among the labels" if reading.labels else ""
        warning = (
            f"The calibrator's label column {quoted(own)} was not found{among}, so {guess} is used. "
            f"Name it with {option('label')}."
        )
        return dataset.noting("other_label", warning)
    return dataset


def _has_columns(table: Table, classes: tuple[str, ...]) -> bool:
    try:
        return len(class_columns(table, classes)) > 2
    except UnclearColumnsError:
        return False


def _own_column(calibrator: Calibrator, role: str, among: Sequence[str]) -> str | None:
    name = calibrator.origin.get(role)
    return name if isinstance(name, str) and folded(name) in map(folded, among) else None


def score_columns(calibrator: Calibrator, table: Table, reading: Reading) -> list[int]:
    """The table's columns that the calibrator takes, in its order: its own names, unless others are given."""
    columns, reference = _named_columns(calibrator, table, reading), calibrator.reference
    if calibrator.kind == "percent" and reading.kind is None and reference and len(columns) == 1:
        # Rows below 1% are in doubt only where they are far more than were fitted.
        fitted = sum(reference.rows[: bisect_left(reference.edges, 0.01) + 1]) / sum(reference.rows)
        scores = Profile(columns[0], table.names[columns[0]], table.spread[columns[0]])
        mixed = 2 * fitted * len(scores.finite) < (scores.finite < 1).sum() and (scores.finite > 1).any()
        if mixed and "%" not in "".join(filter(None, scores.sample)):
            refuse_two_scales(scores.name, scores.finite, None)
    return columns


def _named_columns(calibrator: Calibrator, table: Table, reading: Reading) -> list[int]:
    model = calibrator.model
    if reading.kind and (class_kind(reading.kind) if model.row_shape else reading.kind) != model.kind:
        raise CalibrationError(f"The calibrator was fitted on the kind `{model.kind}`, not `{reading.kind}`.")
    naming = option("score" if len(model.columns) == 1 else "classes")
    if not (reading.score or reading.classes):
        own = [table.find(name, f"The calibrator's input (name another with {naming})") for name in model.columns]
        _refuse_further_classes(table, own, calibrator)
        return own
    if len(model.columns) == len(reading.score) == 1:
        return [table.find(reading.score[0], naming)]
    given = class_columns(table, reading.classes)
    if len(given) != len(model.classes) or reading.score:
        raise CalibrationError(f"This calibrator takes {len(model.columns):,} of the columns, named with {naming}.")
    guessed = name_classes([table.names[index] for index, _ in given], model.classes)
    order = class_index([label or guess for (_, label), guess in zip(given, guessed, strict=True)], model.classes)
    if None in order or len(set(order)) < len(order):
        raise CalibrationError(
            f"Match the columns to the classes {listing(model.classes, 8)} with {option('classes', ['COL=LABEL'])}."
        )
    return [given[at][0] for at in order if at is not None][-len(model.columns) :]


def _refuse_further_classes(table: Table, own: list[int], calibrator: Calibrator) -> None:
    """A calibrator that left out a class would share its probability among the others."""
    columns = [Profile(at, name, table.head[at]) for at, name in enumerate(table.names)]
    model, known = calibrator.model, calibrator.origin.get(NO_CLASSES) or ()
    if further := [each for each in further_classes(columns, model) if each.name not in known]:
        names = tuple(table.names[at] for at in own)
        raise CalibrationError(
            f"The calibrator has {len(model.classes):,} classes, but {table.source.name} has more class columns: "
            f"{listing((each.name for each in further), 6)}. Fit a calibrator on these classes.",
            [Answer("If no class is missing from it", {"classes" if len(names) > 1 else "score": names})],
        )
