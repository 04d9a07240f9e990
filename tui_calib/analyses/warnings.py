"""The one place where warnings are gathered: about the file, a study's rows, its methods and its analyses.

Whatever takes a pass over the rows is remembered, so the app may ask on every redraw.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from tui_calib.analyses.registry import ANALYSES
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.calibrators.methods.auto import AUTO
from tui_calib.calibrators.methods.raw import RAW
from tui_calib.data.dataset import Dataset
from tui_calib.data.predictions import Predictions
from tui_calib.data.targets import Targets, dataset_of
from tui_calib.mention import option
from tui_calib.study.calibrator import range_warning
from tui_calib.study.outcome import SAVED
from tui_calib.study.study import Study
from tui_calib.study.verdict.warnings import cautions, method_cautions
from tui_calib.text import listing, percent, quoted

# A rate within 3/4 and 4/3 of the fitted one may be ordinary drift. Sampling by outcome moves it much further.
_LOWEST_RATIO, _HIGHEST_RATIO = 0.75, 1.33


def all_warnings(dataset: Dataset, studies: Sequence[Study], shown: Mapping[Study, str]) -> list[str]:
    """For the report, the JSON, the HTML and the app. `shown` holds the studies in view, each with its method."""
    if isinstance(dataset, Targets):
        return target_warnings(dataset, shown)
    found = file_warnings(dataset, studies)
    for study, method in shown.items():
        own = _study_warnings(study, method, study.outcomes)
        found += [f"{quoted(study.model.name)}: {text}" for text in own] if len(shown) > 1 else own
    return found


def target_warnings(dataset: Dataset, shown: Mapping[Study, str], *, brief: bool = False) -> list[str]:
    """Each warning once, after the names of the targets that it concerns, unless it concerns all that are shown.

    `brief` leaves out those about methods other than the one shown.
    """
    concerned: dict[str, list[str]] = {}
    for study, method in shown.items():
        own = file_warnings(dataset_of(dataset, study.model), [study])
        for text in own + _study_warnings(study, method, [method] if brief else study.outcomes):
            concerned.setdefault(text, []).append(study.model.name)
    return [text if len(names) == len(shown) else f"{listing(names)}: {text}" for text, names in concerned.items()]


def fit_warnings(dataset: Dataset, study: Study, method: str) -> list[str]:
    """Those of `all_warnings` that bear on this method's calibrator."""
    return [*file_warnings(dataset, [study]), *_study_warnings(study, method, [method])]


def leading_warnings(dataset: Dataset, studies: Sequence[Study], study: Study) -> list[str]:
    """Those of `all_warnings` that hold whatever the method, most serious first: for where few lines fit."""
    if isinstance(dataset, Targets):
        dataset, studies = dataset_of(dataset, study.model), [study]
    return [*cautions(study), *file_warnings(dataset, studies)]


def file_warnings(dataset: Dataset, studies: Sequence[Study], scored: Predictions | None = None) -> list[str]:
    """Those that all models share. `scored` stands in for the first study's rows, where some have no label."""
    found, first = list(dataset.warnings), studies[0]
    if any(each.rows.every.rows < dataset.rows for each in studies):
        sizes = ", ".join(f"{quoted(each.model.name)} {each.rows.every.rows:,}" for each in studies)
        found.append(f"Missing scores leave the models with different rows ({sizes}), so compare them with care.")
    if first.saved:
        found += _saved_warnings(dataset, first, first.saved)
    return found + _range_warnings(first.saved, first.rows.every if scored is None else scored)


def unlabelled_warnings(dataset: Dataset, saved: Calibrator | None, scored: Predictions) -> list[str]:
    """Those of `file_warnings` that need no labels, and so no study."""
    return [*dataset.warnings, *_range_warnings(saved, scored)]


def _study_warnings(study: Study, method: str, methods: Iterable[str]) -> list[str]:
    found = [*cautions(study), *(text for name in methods for text in method_cautions(study, name))]
    found += _picked_on_all_rows(study)
    for analysis in ANALYSES.values():
        if analysis.is_wanted(study, method):
            found += analysis.warnings(study, method)
    return found


def _picked_on_all_rows(study: Study) -> list[str]:
    """`auto` chooses inside each fold. A pick among named methods is made once, on the rows that also measure it."""
    rivals = [name for name in study.outcomes if name not in (RAW.name, SAVED)]
    if not study.settings.folds or AUTO in rivals or len(rivals) < 2 or study.recommended not in rivals:
        return []
    return [
        f"{study.recommended} was picked from {len(rivals)} methods on the rows that also measure it, which can "
        "flatter it a little. The method auto chooses inside each fold."
    ]


def _range_warnings(saved: Calibrator | None, rows: Predictions) -> list[str]:
    warning = range_warning(saved, rows) if saved else ""
    return [warning] if warning else []


def _saved_warnings(dataset: Dataset, study: Study, saved: Calibrator) -> Iterator[str]:
    if dataset.source and saved.origin.get("sha256") == dataset.source.sha256:
        yield "The saved calibrator was fitted on this very file, so its numbers here may flatter it."
    fitted = saved.origin.get("prevalence")
    if isinstance(fitted, float) and 0 < fitted < 1 and not study.settings.prevalence:
        rate = float(study.rows.every.class_shares[1])
        if not _LOWEST_RATIO * fitted < rate < _HIGHEST_RATIO * fitted:
            yield (
                f"The saved calibrator is for a prevalence of {percent(fitted)}, and these rows have {percent(rate)}. "
                f"If they are sampled by outcome, add {option('prevalence', fitted)}."
            )
