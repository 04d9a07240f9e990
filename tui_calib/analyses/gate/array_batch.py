"""A caller's arrays as the rows that `check` judges."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tui_calib.analyses.gate.batch import Batch
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.data.dataset import Dataset
from tui_calib.data.labels import KNOWN_PAIRS
from tui_calib.data.names import folded
from tui_calib.data.scales import as_floats
from tui_calib.data.split import dense_codes
from tui_calib.errors import CalibrationError
from tui_calib.mention import option
from tui_calib.reading.losses import Loss
from tui_calib.reading.memory.arrays import Arrays, from_arrays
from tui_calib.reading.memory.series import absent, as_array, check_pairing, column_name
from tui_calib.text import listing, plural


def batch_of(given: Arrays, kind: str | None, classes: Sequence[object] | None, saved: Calibrator | None) -> Batch:
    """A missing label is one that has not arrived. Any other missing value, or any doubt of the pairing, is refused."""
    check_pairing(given, strict=True)
    if saved and kind not in (None, saved.kind):
        raise CalibrationError(f"The calibrator was fitted on the kind `{saved.kind}`, not `{kind}`.")
    if saved and classes is None:
        given = {**given, "scores": saved.event_scores(given["scores"])}
    kind = kind or (saved.kind if saved else "probability")
    if saved and classes is None and tuple(map(folded, saved.classes)) not in KNOWN_PAIRS and not saved.model.top_label:
        classes = saved.classes

    features = saved.read_features(given.get("features"), _length(given)) if saved and saved.rules else None
    dataset_of = partial(from_arrays, kind=kind, classes=classes, features=features)
    arrays = {name: values for name, values in given.items() if name != "features"}
    labels = as_array(given.get("labels", []))
    waiting = absent(labels) if labels.ndim == 1 else np.zeros(1, bool)
    if not waiting.any():
        dataset = _as_expected(dataset_of(arrays), saved)
        return Batch(dataset, dataset, dataset, saved, Loss())
    if waiting.all():
        return batch_of({name: given[name] for name in given if name != "labels"}, kind, classes, saved)
    # Until they are left out, the rows that wait borrow a label. So all rows share their periods.
    filled = np.where(waiting, labels[waiting.argmin()], labels)
    every = _as_expected(dataset_of({**arrays, "labels": filled}), saved)
    every = replace(every, reading=replace(every.reading, label=column_name(given["labels"])))
    kept = np.ones(len(waiting), bool)
    for name in given.keys() & {"weights", "counts"}:
        kept &= np.asarray(given[name], np.float64) > 0
    (rows,), known = every.models, ~waiting[kept]
    scored = replace(every, models=(replace(rows, labels=np.zeros_like(rows.labels)),), labelled=False)
    if not known.any():
        return Batch(scored, scored, scored, saved, Loss())
    left_out = {**every.left_out, "missing": int((~known).sum())}
    labelled = rows.take(known)
    if labelled.groups is not None:
        labelled = replace(labelled, groups=dense_codes(labelled.groups))
    return Batch(replace(every, models=(labelled,), left_out=left_out), scored, scored, saved, Loss())


def _length(given: Arrays) -> int:
    return len(np.atleast_1d(as_floats(given["scores"], "scores")))


def _as_expected(dataset: Dataset, saved: Calibrator | None) -> Dataset:
    """The rows, if they are what the calibrator takes. For a top-label one, the event is a right prediction."""
    if saved is None:
        return dataset
    (rows,), theirs = dataset.models, saved.model
    if rows.model.row_shape != theirs.row_shape:
        raise CalibrationError(f"This calibrator takes {plural(len(theirs.columns), 'column')} of scores.")
    if theirs.top_label:
        model = replace(rows.model, classes=theirs.classes, top_label=True)
        return replace(dataset, models=(replace(rows, model=model),))
    reordered = theirs.multiclass and [*map(folded, rows.model.classes)] != [*map(folded, theirs.classes)]
    if reordered or (dataset.labelled and theirs.opposes(rows.model)):
        raise CalibrationError(f"{option('classes')} must be the calibrator's, in order: {listing(theirs.classes, 8)}.")
    return dataset
