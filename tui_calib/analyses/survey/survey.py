"""From the other columns to at most three notices, each with the command that looks closer."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from tui_calib.analyses.survey.faults import Fault, faults
from tui_calib.analyses.survey.words import Words
from tui_calib.calibrators.fitter import Fitter
from tui_calib.calibrators.methods.spline import SPLINE
from tui_calib.calibrators.segments.columns import Ranges, binned
from tui_calib.calibrators.segments.search import LEAST_ROWS
from tui_calib.data.dataset import Dataset
from tui_calib.data.drawing import thinned
from tui_calib.data.features import Between, Categories, Numbers
from tui_calib.data.predictions import Levels, Predictions
from tui_calib.data.targets import Targets, dataset_of
from tui_calib.errors import CalibrationError
from tui_calib.measures import ties
from tui_calib.memo import remembered
from tui_calib.notice import Notice
from tui_calib.numerics import Floats, Ints, Mask
from tui_calib.options.settings import Settings
from tui_calib.study.study import Study

MOST_NOTICES = 3
SURVEYING = "Looking at the other columns"
UNSEEN = "unseen_columns"
"""The kind of the warning that the columns could not be looked at."""
_SEGMENT_LEVEL, _DRIFT_LEVEL = 0.06, 0.015
"""The bounds are loose, so fewer files than these get a notice by chance: see docs/reference/benchmarks.md."""
_MOST_ROWS = 100_000
"""Half of them have the rarer outcome, if there are that many. They show doubled odds in 0.3% of the rows."""
_MOST_MODELS = 3
"""Each takes a pass over the file. With more, the report is about which of them is off."""
_LEAST_EVENTS = 20
_RIVAL = 0.5
"""The least correlation with the score at which a column within 0 to 1 is taken for a forecast."""


def _surveyed(dataset: Dataset, settings: Settings) -> range:
    """Nothing is read or searched where point values alone were asked for."""
    return range(0 if settings.no_intervals or len(dataset.models) > _MOST_MODELS else len(dataset.models))


@contextmanager
def surveying(dataset: Dataset, settings: Settings) -> Iterator[None]:
    """Beside the fits, which leave much of a core idle. `with_notices` then finds the answers remembered."""
    with ThreadPoolExecutor(1) as beside:
        for at in _surveyed(dataset, settings):
            beside.submit(survey, dataset, at, settings.prevalence)
        yield


def with_notices(dataset: Dataset, study: Study) -> Study:
    own = [at for at in _surveyed(dataset, study.settings) if dataset.models[at].model == study.model]
    found = survey(dataset, own[0], study.settings.prevalence) if own else ()
    if len(dataset.models) > _MOST_MODELS and dataset.others and study.evidence and not isinstance(dataset, Targets):
        text = f"With over {_MOST_MODELS} models, the other columns are not searched for faults."
        found = (Notice(UNSEEN, text),) * (study.model == dataset.models[0].model)
    noticed, unseen = ((), found) if any(each.kind == UNSEEN for each in found) else (found, ())
    same = (noticed, unseen) == (study.noticed, study.unseen)
    return study if same else replace(study, noticed=noticed, unseen=unseen)


@remembered
def survey(dataset: Dataset, model: int, prevalence: float | None) -> tuple[Notice, ...]:
    """It rests on the raw scores of all rows, so no split and no method can change it."""
    rows = dataset.models[model]
    own = dataset_of(dataset, rows.model)
    # Censoring may follow any column, such as the date of entry, and would pass for a fault there.
    if own.others is None or rows.followed or (sample := _sample(rows, prevalence)) is None:
        return ()
    events, places, sizes = sample
    try:
        features, times = own.others.at(own.places(places), own.table_rows)
    except CalibrationError as error:
        return (Notice(UNSEEN, f"The other columns were not searched for faults. {error.message}"),)
    if not (features or times):
        return ()
    calibrated = events.as_events(Fitter(events, 0).fit(SPLINE.name).probabilities(events).clip(1e-6, 1 - 1e-6))
    words, known = Words(dataset, rows.model, events, sizes, prevalence), list[Mask]()
    found: list[tuple[float, Notice]] = []
    if change := _change(calibrated, times, known):
        fault, levels = change
        found.append((fault.harm, words.drift(fault, levels)))
    features = {name: column for name, column in features.items() if not _is_a_rival(column, calibrated)}
    columns = [binned(name, column, events.copies) for name, column in features.items()]
    segments = faults(calibrated, features, columns, known, _SEGMENT_LEVEL, MOST_NOTICES)
    found += [(each.harm, words.segment(each)) for each in segments]
    return tuple(notice for _, notice in sorted(found, key=lambda each: -each[0]))[:MOST_NOTICES]


def _sample(rows: Predictions, prevalence: float | None) -> tuple[Predictions, Ints, Floats] | None:
    """Rows with one score and a yes-or-no outcome, their places, and how many rows each stands for.

    Weights undo the sampling of each outcome.
    """
    bare = replace(rows, subgroups=None, periods=None, features=None)
    places = np.flatnonzero(rows.has_score())
    ranked = ties.as_ranked(bare if len(places) == len(rows) else bare.at(places))
    if ranked.class_rows.min() < _LEAST_EVENTS or ranked.rows < 2 * LEAST_ROWS or not np.ptp(ranked.scores):
        return None
    shares = ranked.class_shares if prevalence is None else np.array([1 - prevalence, prevalence])
    every = ranked.class_rows
    if len(ranked) > _MOST_ROWS:
        events = int(np.count_nonzero(ranked.labels))
        kept = thinned(ranked, [max(_MOST_ROWS / 2, _MOST_ROWS - other) for other in (events, len(ranked) - events)])
        ranked, places = ranked.at(kept), places[kept]
    elif prevalence is None:
        return ranked, places, ranked.copies
    weights = ranked.design.importance * (shares / ranked.class_shares)[ranked.labels]
    return replace(ranked, weights=weights), places, ranked.copies * (every / ranked.class_rows)[ranked.labels]


def _is_a_rival(column: Numbers | Categories, rows: Predictions) -> bool:
    """Another model's probability, whatever its name. That it knows more is a comparison of models, not a segment."""
    if not isinstance(column, Numbers) or len(np.unique(values := column.values[~column.missing])) < 5:
        return False
    own = rows.scores[~column.missing]
    return bool(0 <= values.min() <= values.max() <= 1 and np.ptp(own) and np.corrcoef(values, own)[0, 1] > _RIVAL)


def _change(rows: Predictions, times: list[Levels], known: list[Mask]) -> tuple[Fault, Levels] | None:
    """The run of periods that differs most from the others, in the first column of times that has one."""
    for levels in (each for each in times if len(each.names) > 1):
        order = Numbers(np.where(levels.codes < 0, np.nan, levels.codes))
        each_period = Ranges(levels.column, order, [at + 0.5 for at in range(len(levels.names) - 1)])
        for fault in faults(rows, {levels.column: order}, [each_period], known, _DRIFT_LEVEL / len(times), 1):
            (span,) = fault.condition
            if isinstance(span, Between):
                return fault, levels
    return None
