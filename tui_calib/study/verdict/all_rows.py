"""The raw scores on every row. They were fitted on nothing, so no row need be held out to test them."""

from dataclasses import replace

import numpy as np

from tui_calib.calibrators.fitter import Fitter
from tui_calib.calibrators.methods.platt import PLATT
from tui_calib.calibrators.methods.temperature import TEMPERATURE
from tui_calib.data.split import stratified_split
from tui_calib.memo import remembered
from tui_calib.study.evaluator import evaluator_for
from tui_calib.study.evidence import measure_uncertainty
from tui_calib.study.study import Study

SEED = 0
"""Of the simulations and the folds on all rows. It is fixed, so that the user's seed cannot move the verdict."""
_MOST_SCORES = 200_000
"""A larger file is judged on its test rows: they nearly always settle it, and another pass would be felt."""


@remembered
def on_all_rows(study: Study) -> Study | None:
    """The study with every row as a test row; None if the verdict must rest on the study's own test rows.

    Only raw has intervals. Temperature and Platt are fitted to these same rows, and serve only to name the fault.
    """
    rows, settings = study.rows.every, study.settings
    if study.evidence is None or rows.scores.size > _MOST_SCORES or _split_by_design(study):
        return None
    evaluator = evaluator_for(rows)
    if study.raw.probabilities:
        raw = evaluator.outcome(study.raw.name, study.raw.fit, settings, ())
    else:
        raw = evaluator.ranking(study.raw.name, (), settings, ())
    partition = replace(study.rows, test=rows, stratum=0.0 if settings.prevalence else 1.0)
    evidence, outcomes = measure_uncertainty(evaluator, [raw], SEED, partition.stratum), {raw.name: raw}
    if TEMPERATURE.name in study.outcomes:
        fitter = Fitter(rows, SEED)
        for name in [method.name for method in (TEMPERATURE, PLATT) if method.exists_for(rows.model)]:
            outcomes[name] = evaluator.outcome(name, fitter.fit(name), settings, ["log_loss"])
        evidence = replace(
            evidence, values={name: each.metrics for name, each in outcomes.items()} | {**evidence.values}
        )
    return replace(study, rows=partition, evaluator=evaluator, outcomes=outcomes, evidence=evidence, base_rate=None)


def _split_by_design(study: Study) -> bool:
    """Whether the user chose the test rows, by a column or by time: they are then not those that the seed draws."""
    rows, settings = study.rows, study.settings
    if rows.test.rows == rows.every.rows or 0 < rows.stratum < 1:
        return False
    if settings.split_by_time or settings.holdout in (0, 1):
        return True
    shares = [settings.holdout, 1 - settings.holdout]
    drawn = rows.every.take(stratified_split(rows.every, shares, np.random.default_rng(settings.seed))[1])
    return not (np.array_equal(drawn.scores, rows.test.scores) and np.array_equal(drawn.copies, rows.test.copies))
