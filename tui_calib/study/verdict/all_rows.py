"""The raw scores on every row. They were fitted on nothing, so no row need be held out to test them."""

from dataclasses import replace

from tui_calib.calibrators.fitter import Fitter
from tui_calib.calibrators.methods.platt import PLATT
from tui_calib.calibrators.methods.temperature import TEMPERATURE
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
    by_design = study.rows.by_design and study.rows.test.rows < rows.rows
    if study.evidence is None or rows.scores.size > _MOST_SCORES or by_design:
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
