"""All the rows, under the calibrator that `apply` would use, or under the fit that the app shows."""

from pathlib import Path

import numpy as np

from tui_calib.analyses.rows.listing import Listing
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.calibrators.fitter import Fitter
from tui_calib.calibrators.methods.auto import AUTO
from tui_calib.calibrators.methods.method import Fit
from tui_calib.calibrators.methods.raw import RAW, raw_chain
from tui_calib.calibrators.methods.registry import method_names
from tui_calib.calibrators.methods.segments import SEGMENTS
from tui_calib.data.dataset import Dataset
from tui_calib.data.model import Model
from tui_calib.data.source import Source
from tui_calib.data.targets import dataset_of
from tui_calib.errors import CalibrationError
from tui_calib.mention import option
from tui_calib.numerics import Ints
from tui_calib.options.listing import Showing
from tui_calib.options.plan import Plan
from tui_calib.study.calibrator import final_fit
from tui_calib.study.opening import open_dataset
from tui_calib.study.outcome import SAVED
from tui_calib.study.split import Split, splits
from tui_calib.study.study import Study


def places_of(dataset: Dataset, model: Model) -> Ints:
    """Where the rows of this model's split are in the table. Of several models, one may lack some scores."""
    own = dataset_of(dataset, model)
    rows = next(each for each in own.models if each.model == model)
    if len(own.models) == 1:
        return own.places(np.arange(len(rows)))
    return own.places(np.flatnonzero(rows.has_score()))


def _under(dataset: Dataset, split: Split, method: str, fit: Fit) -> Listing:
    rows = split.every
    return Listing.of(rows, places_of(dataset, rows.model), method, fit.probabilities(rows))


def of_study(dataset: Dataset, study: Study, method: str, *, refit: bool = False) -> Listing:
    return _under(dataset, study.split, method, final_fit(study, method, refit).fit)


def open_listing(source: Source, plan: Plan, calibrator: Path | None, method: str | None) -> tuple[Dataset, Listing]:
    dataset, saved = open_dataset(source, plan, calibrator, needs_labels=calibrator is None)
    if len(dataset.models) > 1:
        raise CalibrationError(f"The rows are listed for one model. Give one {dataset.reading.one_model}.")
    if saved:
        return dataset, _under_saved(dataset, saved)
    (split,) = splits(dataset, plan.settings)
    return dataset, _freshly_fitted(dataset, split, method or (SEGMENTS if plan.reading.named_segments else AUTO))


def _freshly_fitted(dataset: Dataset, split: Split, method: str) -> Listing:
    """As `fit` would fit it, without measuring anything."""
    method_names(split.every, [method])
    if method == "all" or (method == RAW.name and split.every.model.kind == "score"):
        raise CalibrationError(f"{option('method', method)} gives no probabilities here. Name one method, or auto.")
    if method == RAW.name:
        return _under(dataset, split, method, Fit(raw_chain(split.every.model)))
    fitted = split.for_refit() if split.plan.refits else split.fitting
    return _under(dataset, split, method, Fitter(fitted, split.plan.settings.seed).fit(method))


def _under_saved(dataset: Dataset, saved: Calibrator) -> Listing:
    """With the rows whose label has not come."""
    rows, known = dataset.scored(), dataset.scored_used() & dataset.labelled
    return Listing.of(rows, dataset.scored_places(), SAVED, saved.as_fit.probabilities(rows), known)


def chosen(listing: Listing, showing: Showing, limit: int | None) -> tuple[Listing, Ints]:
    """The rows that the options ask for, and which of them come first. `limit` is the default."""
    listing = listing.between(*showing.between) if showing.between else listing
    return listing, listing.first(listing.sort_keys(showing.sort or listing.sorts[0]), showing.limit or limit)
