"""A caller's arrays as the rows that `check` judges."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tui_calib.analyses.gate.batch import Batch
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.data.dataset import Dataset
from tui_calib.data.labels import KNOWN_PAIRS
from tui_calib.data.names import folded
from tui_calib.data.scales import as_floats
from tui_calib.errors import CalibrationError
from tui_calib.mention import option
from tui_calib.reading.memory.arrays import Arrays, from_arrays
from tui_calib.reading.memory.series import check_pairing
from tui_calib.text import listing, plural


def batch_of(
    given: Arrays,
    kind: str | None,
    classes: Sequence[object] | None,
    saved: Calibrator | None,
    horizon: float | None = None,
    censored: object = None,
) -> Batch:
    """A missing label is one that has not arrived. Any other missing value, or any doubt of the pairing, is refused."""
    check_pairing(given, strict=True)
    if saved and kind not in (None, saved.kind):
        raise CalibrationError(f"The calibrator was fitted on the kind `{saved.kind}`, not `{kind}`.")
    if saved and classes is None:
        given = {**given, "scores": saved.event_scores(given["scores"])}
    kind = kind or (saved.kind if saved else "probability")
    if saved and classes is None and tuple(map(folded, saved.classes)) not in KNOWN_PAIRS and not saved.model.top_label:
        classes = saved.classes

    if saved and (own := saved.origin.get("horizon")) and "labels" in given:
        if "follow_up" not in given or horizon not in (None, own):
            raise CalibrationError(
                f"The calibrator gives the risk by {own:g}. Give {option('follow_up')}, and no other horizon."
            )
        horizon, classes = own, classes or saved.classes
    features = None
    if saved and saved.rules:
        features = saved.read_features(given.get("features"), len(np.atleast_1d(as_floats(given["scores"], "scores"))))
    arrays = {name: values for name, values in given.items() if name != "features"}
    dataset = from_arrays(
        arrays, kind=kind, classes=classes, features=features, needs_labels=False, horizon=horizon, censored=censored
    )
    return Batch(_as_expected(dataset, saved), saved)


def _as_expected(dataset: Dataset, saved: Calibrator | None) -> Dataset:
    """The rows, if they are what the calibrator takes. For a top-label one, the event is a right prediction."""
    if saved is None:
        return dataset
    (rows,), theirs = dataset.models, saved.model
    if rows.model.row_shape != theirs.row_shape:
        raise CalibrationError(f"This calibrator takes {plural(len(theirs.columns), 'column')} of scores.")
    if theirs.top_label:
        model = replace(rows.model, classes=theirs.classes, top_label=True)
        population = tuple(replace(each, model=model) for each in dataset.population)
        return replace(dataset, models=(replace(rows, model=model),), population=population)
    reordered = theirs.event is None and [*map(folded, rows.model.classes)] != [*map(folded, theirs.classes)]
    if reordered or (dataset.labelled and theirs.opposes(rows.model)):
        raise CalibrationError(f"{option('classes')} must be the calibrator's, in order: {listing(theirs.classes, 8)}.")
    return dataset
