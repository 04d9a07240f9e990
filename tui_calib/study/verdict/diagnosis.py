"""What is wrong with a model's probabilities, and where, in one sentence."""

import math
from dataclasses import dataclass

import numpy as np

from tui_calib.calibrators.methods.temperature import TEMPERATURE
from tui_calib.calibrators.steps import descends
from tui_calib.data.task import Task
from tui_calib.measures.classes import OneClass
from tui_calib.measures.metrics import Scored
from tui_calib.measures.uncertainty.noise_floor import NoiseFloor
from tui_calib.measures.uncertainty.signal import Signal, signal
from tui_calib.mention import option
from tui_calib.study.evidence import Evidence
from tui_calib.study.study import Study
from tui_calib.text import percent, percents_apart, plural, quoted

LEVEL = 0.05
# With fewer rows, or fewer of the rarer outcome, the tests have so little power that finding nothing says nothing.
_FEW_ROWS, _FEW_EVENTS = 100, 10
# Of an AUC below 0.5: on many rows, chance alone would let one of 0.499 count as reversed.
REVERSAL_MARGIN = 0.02
# In standard errors: the usual two name a fault, and it takes three to name a second one beside it.
_CLEAR, _VERY_CLEAR = 2, 3
# A calibration slope within a factor of 1.25 of 1 is mild, and yields to a stronger shift.
_MILD_SLOPES = (0.8, 1.25)
# The rows that a class must have, or be predicted to have, for the normal approximation to its count.
_TESTABLE_CLASS_ROWS = 20
FAULTS = ("overconfident", "underconfident", "shifted", "uneven", "class_bias")


@dataclass(frozen=True)
class Diagnosis:
    """`finding` is one of `FAULTS`, or none, too_few, unscaled, reversed or no_signal."""

    finding: str
    sentence: str


def reversal(study: Study) -> str:
    """A warning if the AUC is below 0.5 by more than chance, and by a visible margin."""
    scored = study.raw.scored
    if scored is None or scored.classes or not study.raw.probabilities or (auc := scored.forecast.tally.auc) is None:
        return ""
    if 0.5 - auc <= REVERSAL_MARGIN or not (found := signal(study.split.test)) or 0.5 - auc <= found.chance:
        return ""
    return (
        f"The positive class is probably the other one: only {percent(auc)} of pairs are ranked right (the AUC). "
        f"Try {option('positive', study.model.classes[0])}, or {option('kind', 'score')} if high scores mean low risk."
    )


def _auc_and_chance(found: Signal) -> str:
    low, high = (percent(min(max(0.5 + side * found.chance, 0), 1), 1) for side in (-1, 1))
    return f"{percent(found.auc, 1)} of pairs are ranked right, and chance gives {low} to {high}"


def without_signal(task: Task, found: Signal | None) -> str:
    """A sentence if the scores are constant, or even a weak signal is ruled out."""
    if found and found.kind == "constant":
        return f"No signal: every row has the same {task.scores}."
    return f"No signal found: {task.no_signal}. {_auc_and_chance(found)}." if found and found.kind == "absent" else ""


def no_signal(study: Study, found: Signal | None) -> Diagnosis | None:
    sentence = without_signal(study.model.task, found)
    return Diagnosis("no_signal", sentence) if sentence and not reversal(study) else None


def unproven_signal(found: Signal | None) -> str:
    """A sentence if the rows neither show a signal nor rule out a weak one."""
    if found is None or found.kind != "unproven":
        return ""
    return f"These rows cannot tell whether the scores mean anything: {_auc_and_chance(found)}."


def _unscaled(study: Study, found: Signal | None) -> str:
    if found and found.kind == "trend":
        trend = "falls" if descends(study.raw.fit.chain) else "rises"
        return f"Not probabilities yet: the rate of positives {trend} as the score rises."
    if found and found.kind == "shape":
        return "Not probabilities yet: the rate of positives varies with the score, but with no clear direction."
    return "Not probabilities yet."


def diagnose(study: Study, evidence: Evidence, found: Signal | None) -> Diagnosis:
    raw = study.raw
    assert raw.scored
    if not raw.probabilities:
        return Diagnosis("unscaled", _unscaled(study, found))
    if reversal(study):
        return Diagnosis("reversed", "The scores run the wrong way: rows with higher scores are less often positive.")
    noise, level = evidence.noise[raw.name], LEVEL / study.model.task.tests
    fault = _fault(study, evidence, noise) if noise.p_value <= level else None
    bias = _class_bias(study, level)
    if bias and (fault is None or bias[1] > raw.scored.bins.ece / 2):
        shown = next(each for each in raw.classes if each.name == bias[0].name)
        predicted, true = percents_apart(shown.predicted_share, shown.true_share)
        shares = f"is predicted at {predicted}, but is {true} of the rows"
        return Diagnosis("class_bias", f"Biased between classes: {quoted(shown.name)} {shares}.")
    if fault is None:
        return _nothing_found(study, raw.scored, noise)
    side = "low" if noise.level > 0 else "high"
    title = {"shifted": f"Too {side} on the whole", "uneven": "Miscalibrated in places"}
    if (
        fault.endswith("confident")
        and not study.model.of_top_label
        and abs(noise.level) > max(_VERY_CLEAR, abs(noise.slope))
    ):
        title |= {fault: f"{fault.capitalize()} and too {side}", "shifted": f"Too {side}, and {fault}"}
        fault = fault if _temperature_repairs(evidence, raw.name) else "shifted"
    sentence = f"{title.get(fault, fault.capitalize())}: {_example(study, raw.scored, fault, noise)}"
    return Diagnosis(fault, sentence + (f"; {quoted(bias[0].name)} is off too." if bias else "."))


def _fault(study: Study, evidence: Evidence, noise: NoiseFloor) -> str:
    """Name a proven miscalibration by the slope and the level of Cox's (1958) logistic recalibration."""
    if study.model.of_top_label:
        return "uneven" if abs(noise.level) < _CLEAR else "underconfident" if noise.level > 0 else "overconfident"
    slope, bounds = evidence.values[study.raw.name].get("slope"), evidence.interval(study.raw.name, "slope")
    if slope is None or bounds is None:
        slope, tilted = (2.0 if noise.slope > 0 else 0.5), abs(noise.slope) > max(_CLEAR, abs(noise.level))
    else:
        mild = _MILD_SLOPES[0] < slope < _MILD_SLOPES[1]
        tilted = not bounds[0] <= 1 <= bounds[1] and (abs(noise.slope) > abs(noise.level) or not mild)
    if tilted:
        return "overconfident" if slope < 1 else "underconfident"
    return "shifted" if abs(noise.level) >= _CLEAR else "uneven"


def _temperature_repairs(evidence: Evidence, raw: str) -> bool:
    """Whether temperature, if it was fitted, gains at least three quarters of what the best method gains."""
    losses = {name: values.get("log_loss") or 0.0 for name, values in evidence.values.items()}
    return losses.get(TEMPERATURE.name, 0.0) <= 0.25 * losses[raw] + 0.75 * min(losses.values())


def _example(study: Study, scored: Scored, fault: str, noise: NoiseFloor) -> str:
    """For a shift, the means. Else the bin that adds most to the ECE, among those that err in the fault's direction."""
    hit = study.model.task.hit
    if fault == "shifted":
        means = (
            float(np.average(each, weights=scored.bins.mass)) for each in (scored.bins.predicted, scored.bins.observed)
        )
        predicted, observed = percents_apart(*means)
        return f"it predicts {predicted} on average, but {observed} are {hit}"
    crowded = scored.bins.mass.max() > 0.8 * scored.bins.mass.sum()
    bins = scored.equal_bins if crowded else scored.bins
    if study.model.of_top_label and fault != "uneven":
        direction = np.full(len(bins.gaps), noise.level)
    else:
        outward = bins.predicted - np.average(bins.predicted, weights=bins.mass)
        direction = {"overconfident": -outward, "underconfident": outward}.get(fault, bins.gaps)
    # Too much or too little confidence shows in the bins that are far from the middle.
    weight = bins.mass * np.abs(bins.gaps * (direction if fault.endswith("confident") else 1))
    at = int(np.argmax(weight * np.where(direction * bins.gaps > 0, 1, 1e-6)))
    predicted, observed = percents_apart(float(bins.predicted[at]), float(bins.observed[at]))
    return f"rows predicted at {predicted} are {hit} {observed} of the time"


def _class_bias(study: Study, level: float) -> tuple[OneClass, float] | None:
    """The class whose share is furthest off once temperature has done its part, and the total share misplaced."""
    classes = study.outcomes.get(TEMPERATURE.name, study.raw).classes
    rows = study.split.test.rows
    testable = [
        each
        for each in classes
        if each.share_error and max(each.predicted_share, each.true_share) * rows >= _TESTABLE_CLASS_ROWS
    ]
    if not testable:
        return None

    def distance(each: OneClass) -> float:
        # On the square-root scale a count's tail is near normal, even where the count is small.
        gap = abs(math.sqrt(each.true_share) - math.sqrt(each.predicted_share)) * 2 * math.sqrt(each.predicted_share)
        return gap / each.share_error

    # A two-sided normal test of each class, with Bonferroni's correction.
    biased = [each for each in testable if math.erfc(distance(each) / 2**0.5) * len(testable) <= level]
    worst = max(biased, key=lambda each: abs(each.true_share - each.predicted_share), default=None)
    return worst and (worst, sum(abs(each.true_share - each.predicted_share) for each in classes) / 2)


def _nothing_found(study: Study, scored: Scored, noise: NoiseFloor) -> Diagnosis:
    rows, rarer = study.split.test.rows, min(float(side.sum()) for side in scored.forecast.tally.rows)
    floor = percent(noise.floor)
    copies = round(study.split.test.clustering.redundancy)
    if rows < _FEW_ROWS * copies or rarer < _FEW_EVENTS * copies:
        held = plural(rows, "row" if study.split.test is study.split.every else "test row")
        held += f", {rarer:.0f} with the rarer outcome," if rarer < _FEW_EVENTS * copies else ""
        return Diagnosis("too_few", f"Too few rows to tell: on {held} even a perfect model looks {floor} off.")
    gap = percent(scored.bins.ece)
    return Diagnosis("none", f"No fault found: predictions are {gap} off on average; chance alone gives {floor}.")
