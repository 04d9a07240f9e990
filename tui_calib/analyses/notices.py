"""The one place where notices are gathered: about the file, a study's rows, its methods and its analyses.

Whatever takes a pass over the rows is remembered, so the app may ask on every redraw.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from tui_calib.analyses.registry import ANALYSES
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.calibrators.methods.auto import AUTO
from tui_calib.calibrators.origin import RUNS
from tui_calib.data.dataset import Dataset
from tui_calib.data.predictions import Predictions
from tui_calib.data.runs import share_met
from tui_calib.data.targets import Targets, dataset_of
from tui_calib.mention import option
from tui_calib.notice import Notice, noted
from tui_calib.study.calibrator import range_warning
from tui_calib.study.split import Split
from tui_calib.study.study import Study
from tui_calib.study.verdict.warnings import cautions, method_cautions
from tui_calib.text import listing, percent, quoted

# A rate within 3/4 and 4/3 of the fitted one may be ordinary drift. Sampling by outcome moves it much further.
_LOWEST_RATIO, _HIGHEST_RATIO = 0.75, 1.33


def all_notices(
    dataset: Dataset, studies: Sequence[Study], shown: Mapping[Study, str], *, brief: bool = False
) -> list[Notice]:
    """For the report, the JSON, the HTML and the app. `shown` holds the studies in view, each with its method.

    `brief` leaves out those about methods other than raw and the one shown.
    """
    if isinstance(dataset, Targets):
        return target_notices(dataset, shown, brief=brief)
    found = file_notices(dataset, studies)
    for study, method in shown.items():
        own = _study_notices(study, method, dict.fromkeys([study.raw.name, method]) if brief else study.outcomes)
        found += [_about(quoted(study.model.name), each) for each in own] if len(shown) > 1 else own
    return found


def assumed_lines(dataset: Dataset, split: Split) -> list[str]:
    """What was used although nobody asked for it, each with the way to turn it off."""
    return [*dataset.assumed, *split.assumed]


def _about(subject: str, notice: Notice) -> Notice:
    return replace(notice, text=f"{subject}: {notice.text}")


def target_notices(dataset: Dataset, shown: Mapping[Study, str], *, brief: bool = False) -> list[Notice]:
    """Each warning once, after the names of the targets that it concerns, unless it concerns all that are shown.

    `brief` leaves out those about methods other than the one shown.
    """
    concerned: dict[Notice, list[str]] = {}
    for study, method in shown.items():
        own = file_notices(dataset_of(dataset, study.model), [study])
        for notice in own + _study_notices(study, method, [method] if brief else study.outcomes):
            concerned.setdefault(notice, []).append(study.model.name)
    return [each if len(names) == len(shown) else _about(listing(names), each) for each, names in concerned.items()]


def fit_notices(dataset: Dataset, study: Study, method: str) -> list[Notice]:
    """Those of `all_notices` that bear on this method's calibrator."""
    return [*file_notices(dataset, [study]), *_study_notices(study, method, [method])]


def leading_notices(dataset: Dataset, studies: Sequence[Study], study: Study) -> list[Notice]:
    """Those of `all_notices` that hold whatever the method, most serious first: for where few lines fit."""
    if isinstance(dataset, Targets):
        dataset, studies = dataset_of(dataset, study.model), [study]
    return [*cautions(study), *file_notices(dataset, studies)]


def file_notices(dataset: Dataset, studies: Sequence[Study]) -> list[Notice]:
    """Those that all models share."""
    found, first = list(dataset.notices), studies[0]
    if any(each.split.every.rows < dataset.rows for each in studies):
        sizes = ", ".join(f"{quoted(each.model.name)} {each.split.every.rows:,}" for each in studies)
        text = f"Missing scores leave the models with different rows ({sizes}), so compare them with care."
        found.append(Notice("missing_scores", text))
    if first.saved:
        found += saved_notices(dataset, first.saved, first.split.every, first.settings.prevalence)
    return found + range_notices(first.saved, first.split.every)


def _study_notices(study: Study, method: str, methods: Iterable[str]) -> list[Notice]:
    found = [*cautions(study), *noted("method", (text for name in methods for text in method_cautions(study, name)))]
    found += noted("method", _picked_on_all_rows(study))
    for analysis in ANALYSES.values():
        if analysis.is_wanted(study, method):
            found += noted(analysis.name, analysis.warnings(study, method))
    return found


def _picked_on_all_rows(study: Study) -> list[str]:
    """`auto` chooses inside each fold. A pick among named methods is made once, on the rows that also measure it."""
    rivals = study.tried
    if not study.settings.folds or AUTO in rivals or len(rivals) < 2 or study.recommended not in rivals:
        return []
    return [
        f"{study.recommended} was picked from {len(rivals)} methods on the rows that also measure it, which can "
        "flatter it a little. The method auto chooses inside each fold."
    ]


def range_notices(saved: Calibrator | None, rows: Predictions) -> list[Notice]:
    return noted("range", [range_warning(saved, rows)] if saved else [])


def saved_notices(dataset: Dataset, saved: Calibrator, rows: Predictions, prevalence: float | None) -> list[Notice]:
    """Why these labelled rows may be no fair test of a saved calibrator."""
    return noted(
        "saved", [seen_rows_warning(dataset, saved, rows), "" if prevalence else prevalence_warning(saved, rows)]
    )


def prevalence_warning(saved: Calibrator, rows: Predictions, name: str = "The saved calibrator") -> str:
    fitted, rate = saved.origin.get("prevalence"), float(rows.class_shares[1])
    if not fitted or _LOWEST_RATIO * fitted < rate < _HIGHEST_RATIO * fitted:
        return ""
    return (
        f"{name} is for a prevalence of {percent(fitted)}, and these rows have {percent(rate)}. "
        f"If they are sampled by outcome, add {option('prevalence', fitted)}."
    )


def seen_rows_warning(
    dataset: Dataset, saved: Calibrator, rows: Predictions, name: str = "The saved calibrator"
) -> str:
    """Known by its marks of the rows or, in the same file, if all were fitted or the same ones chosen."""
    origin = saved.origin
    share = share_met(rows, tuple(origin.get(RUNS) or ()))
    if dataset.source and dataset.source.hashed and origin.get("sha256") == dataset.source.sha256:
        fitted_all = origin.get("where") is None and bool(saved.reference and saved.reference.fitted in (0, 1))
        share = 1.0 if fitted_all or origin.get("where") == dataset.reading.where else share
    seen = share * (origin.get("fitted_rows") or rows.rows) / rows.rows
    which = "these very rows" if seen > 0.95 else f"about {percent(seen)} of these rows"
    way = f"{option('where')} can choose later ones." if dataset.source else "Give it later ones."
    return f"{name} was fitted on {which}, so its numbers here may flatter it. {way}" if share else ""
