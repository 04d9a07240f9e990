"""The work behind the main screen, as a stream of ever more complete results."""

from collections.abc import Iterator
from dataclasses import replace

from tui_calib.analyses.models.comparison import compare
from tui_calib.analyses.notices import leading_notices
from tui_calib.analyses.results import check_options
from tui_calib.analyses.survey.survey import SURVEYING, with_notices
from tui_calib.data.targets import Targets
from tui_calib.options.plan import Plan
from tui_calib.study.curves import is_rare
from tui_calib.study.opening import open_dataset
from tui_calib.study.split import naming, splits
from tui_calib.study.stages import Progress, completed, stages
from tui_calib.study.study import Study
from tui_calib.study.verdict.advice import verdict
from tui_calib.study.verdict.warnings import method_cautions
from tui_calib.tui.state import Loaded, Request
from tui_calib.views.sections.overview.summary import reading_line, split_line
from tui_calib.views.terminal.render import prepare_charts


def load(request: Request, known: Loaded | None, progress: Progress) -> Iterator[Loaded]:
    """Whatever `known` holds that the request leaves unchanged is not worked out again."""
    for loaded in results(request, known, progress):
        _prepare(loaded)
        yield loaded
    progress(SURVEYING)
    surveyed = replace(loaded, studies=tuple(with_notices(loaded.dataset, study) for study in loaded.studies))
    if surveyed.studies != loaded.studies:
        _prepare(surveyed)
        yield surveyed


def _prepare(loaded: Loaded) -> None:
    """Ask here for what the panes will ask for. The answers are remembered, so drawing takes no pass over the rows."""
    prepare_charts()
    for study in loaded.studies:
        verdict(study)
        is_rare(study)
        leading_notices(loaded.dataset, loaded.studies, study)
        reading_line(loaded.dataset, study.split.every)
        split_line(loaded.dataset, study)
        for method in study.outcomes:
            method_cautions(study, method)
            study.changed_rows(method)


def results(request: Request, known: Loaded | None, progress: Progress) -> Iterator[Loaded]:
    assert request.source
    plan = Plan(request.reading, settings := request.settings)
    if known and replace(known.request, settings=settings) == request:
        dataset, saved = known.dataset, known.saved
        if known.done and settings.fits_as(known.request.settings):
            check_options(dataset, settings)
            yield from _remeasured(replace(known, request=request), progress)
            return
    else:
        progress(f"Reading {request.source.name}")
        dataset, saved = open_dataset(request.source, plan, request.calibrator)
    check_options(dataset, settings)
    progress("Splitting the rows")
    studies: tuple[Study, ...] = ()
    for rows in splits(dataset, settings):
        with naming(dataset, rows.every.model):
            for study in stages(rows, saved, progress):
                yield Loaded(request, dataset, saved, (*studies, study))
        studies += (study,)
    if not isinstance(dataset, Targets) and (found := compare(studies)):
        yield Loaded(request, dataset, saved, studies, [each.model.name for each in studies].index(found.best.name))


def _remeasured(known: Loaded, progress: Progress) -> Iterator[Loaded]:
    progress("Binning")
    studies = tuple(study.remeasured(known.request.settings) for study in known.studies)
    yield replace(known, studies=studies)
    progress("Resampling for the intervals")
    yield replace(known, studies=tuple(study if study.evidence else completed(study) for study in studies))
