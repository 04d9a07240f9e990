"""What is wrong with a model's probabilities, and where, in one sentence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from tui_calib.calibrators.fitter import Fitter
from tui_calib.calibrators.methods.platt import PLATT
from tui_calib.calibrators.methods.temperature import TEMPERATURE
from tui_calib.calibrators.steps import descends
from tui_calib.data.model import Model
from tui_calib.data.tally import Tally
from tui_calib.data.task import Task
from tui_calib.measures.classes import OneClass
from tui_calib.measures.line import fit_line
from tui_calib.measures.metrics import Scored
from tui_calib.measures.uncertainty.calibration_test import CalibrationTest, Place, calibration_test
from tui_calib.measures.uncertainty.noise_floor import NoiseFloor
from tui_calib.measures.uncertainty.signal import Signal, signal
from tui_calib.memo import remembered
from tui_calib.mention import option
from tui_calib.numerics import logit, sigmoid
from tui_calib.study.evidence import Change, Evidence
from tui_calib.study.outcome import Outcome
from tui_calib.study.study import Study
from tui_calib.study.verdict.classes import class_tests, faulty_classes, lasting_gaps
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
# The rate of fewer rows may be 7 points off by chance, so a sentence that quotes it says how many they are.
_QUOTED_ROWS = 200
# So that a score of exactly 0 or 1 has log-odds, and not such as would decide a line alone.
_SUREST = 1e-4
FAULTS = ("overconfident", "underconfident", "shifted", "uneven", "class_bias")


@dataclass(frozen=True)
class Diagnosis:
    """`finding` is one of `FAULTS`, or none, too_few, unscaled, reversed or no_signal."""

    finding: str
    sentence: str


def reversal(study: Study) -> str:
    """A warning if the AUC is below 0.5 by more than chance, and by a visible margin."""
    scored = study.raw.scored
    if scored is None or not study.raw.probabilities:
        return ""
    auc = scored.classes.auc if scored.classes else scored.forecast.tally.auc
    if auc is None or 0.5 - auc <= REVERSAL_MARGIN:
        return ""
    if (found := signal(study.split.test)) is None or 0.5 - auc <= found.chance:
        return ""
    ranked = f"only {percent(auc)} of pairs are ranked right (the AUC)"
    if scored.classes:
        return (
            f"The columns probably belong to other classes, or hold losses: {ranked}. "
            f"Match them with {option('classes', ['COL=LABEL'])}, or change their sign."
        )
    return (
        f"The positive class is probably the other one: {ranked}. "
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


def diagnose(study: Study, evidence: Evidence, found: Signal | None, *, noticed: bool = False) -> Diagnosis:
    """`noticed` says that some segment or period is known to be off."""
    raw = study.raw
    assert raw.scored
    if not raw.probabilities:
        return Diagnosis("unscaled", _unscaled(study, found))
    if reversal(study):
        hit = "of that class" if raw.classes else study.model.task.hit
        return Diagnosis("reversed", f"The scores run the wrong way: rows with higher scores are less often {hit}.")
    scored, level = raw.scored, LEVEL / study.model.task.tests
    test = calibration_test(scored.forecast)
    faulty = [] if test.p_value <= level else faulty_classes(scored, level)
    if test.p_value > level and not faulty:
        noise = evidence.noise(raw.name)
        assert noise
        return _nothing_found(study, scored, noise, noticed=noticed)
    # A fault that temperature repairs also moves the classes' shares, and is no bias between them.
    gaps = lasting_gaps(raw.classes, _repaired(study, TEMPERATURE.name).classes, level) if raw.classes else {}
    biased = max((at for at, (_, clear) in gaps.items() if clear), key=gaps.__getitem__, default=None)
    off = sum(each.share * abs(each.observed - each.predicted) for each in test.places)
    if biased is not None and (faulty or sum(gap for gap, _ in gaps.values()) > off):
        return class_bias(raw.classes[biased])
    if faulty:
        name = quoted(study.model.classes[faulty[0]])
        example = _example(_surest(class_tests(scored)[faulty[0]]), "of it")
        return Diagnosis("uneven", f"Miscalibrated in class {name}: {example}.")
    fault, sentence = name_fault(study.model, test, _slope(study, evidence), partial(_temperature_repairs, study))
    return Diagnosis(fault, sentence + ("." if biased is None else f"; {quoted(raw.classes[biased].name)} is biased."))


def joint_p_value(scored: Scored) -> float:
    """That of the finding. The top label and the classes share the level equally."""
    tests = class_tests(scored).values()
    of_classes = min((each.p_value * len(tests) for each in tests), default=1.0)
    return min(scored.rows.model.task.tests * min(calibration_test(scored.forecast).p_value, of_classes), 1.0)


def class_bias(of: OneClass) -> Diagnosis:
    predicted, true = percents_apart(of.predicted_share, of.true_share)
    shares = f"is predicted at {predicted}, but is {true} of the rows"
    return Diagnosis("class_bias", f"Biased between classes: {quoted(of.name)} {shares}.")


def _slope(study: Study, evidence: Evidence) -> Change | None:
    slope, bounds = evidence.values[study.raw.name].get("slope"), evidence.interval(study.raw.name, "slope")
    return None if slope is None or bounds is None else Change(slope, *bounds)


def name_fault(
    model: Model, test: CalibrationTest, slope: Change | None = None, temperature_repairs: Callable[[], bool] = bool
) -> tuple[str, str]:
    """Name a proven miscalibration, with the rows that show it. A name that no rows bear out is not used."""
    hit, side, ranges = model.task.hit, "low" if test.level > 0 else "high", test.places
    mean, rate = (sum(each.share * getattr(each, name) for each in ranges) for name in ("predicted", "observed"))
    tilt = _tilt(model, test, slope)
    if tilt and (showing := _showing(test.wide_places, tilt, 0.0 if model.of_top_label else mean)):
        fault = title = "overconfident" if tilt < 0 else "underconfident"
        if not model.of_top_label and abs(test.level) > max(_VERY_CLEAR, abs(test.slope)):
            if not temperature_repairs():
                return "shifted", f"Too {side}, and {fault}: {_on_average(mean, rate, hit)}"
            title += f" and too {side}" * ((showing.observed - showing.predicted) * test.level > 0)
        return fault, f"{title.capitalize()}: {_example(showing, hit)}"
    # The ranges' squared deviates sum to about their number by chance. A shift must make half of the rest.
    unexplained = sum(each.z**2 for each in ranges) - len(ranges)
    one_way = all(each.z * test.level > 0 for each in ranges)
    if abs(test.level) >= _CLEAR and (one_way or 2 * test.level**2 >= unexplained):
        return "shifted", f"Too {side} on the whole: {_on_average(mean, rate, hit)}"
    return "uneven", f"Miscalibrated in places: {_example(_surest(test), hit)}"


def _tilt(model: Model, test: CalibrationTest, slope: Change | None) -> int:
    """-1 if the model is too sure, 1 if too timid, or 0: by the slope of Cox's (1958) logistic recalibration.

    A top label's confidence is judged by its level.
    """
    if model.of_top_label:
        return int(np.sign(test.level)) * (abs(test.level) >= _CLEAR)
    if slope is None:
        return int(np.sign(test.slope)) * (abs(test.slope) > max(_CLEAR, abs(test.level)))
    mild = _MILD_SLOPES[0] < slope.value < _MILD_SLOPES[1]
    if slope.low <= 1 <= slope.high or (mild and abs(test.slope) <= abs(test.level)):
        return 0
    return 1 if slope.value > 1 else -1


def _showing(places: Sequence[Place], tilt: int, mean: float) -> Place | None:
    """The place that shows a tilt most, among those that a reader would call too sure or too timid.

    Above the mean a prediction is confidence in the event. Below both it and one half, it is confidence against.
    The gaps that are compared are those of a line through all places: the largest that was seen is partly chance.
    """
    share, predicted, observed = np.transpose([(each.share, each.predicted, each.observed) for each in places])
    inner = np.clip(predicted, _SUREST, 1 - _SUREST)
    line = fit_line(Tally.counted(inner, share * observed, share * (1 - observed)))
    gap = (observed if line is None else sigmoid(line[0] * logit(inner) + line[1])) - predicted
    outward = tilt * (predicted - mean) * ((predicted > mean) | (predicted < min(mean, 0.5)))
    weight = share * gap * abs(gap) * outward * (outward * (observed - predicted) > 0)
    return places[weight.argmax()] if weight.max() > 0 else None


def _surest(test: CalibrationTest) -> Place:
    return max((*test.places, test.tail), key=lambda each: abs(each.z) * (each.observed != each.predicted))


def _example(place: Place, hit: str) -> str:
    predicted, observed = percents_apart(place.predicted, place.observed)
    if place.rows < _QUOTED_ROWS:
        return f"of {plural(place.rows, 'row')} predicted at {predicted}, {observed} are {hit}"
    return f"rows predicted at {predicted} are {hit} {observed} of the time"


def _on_average(mean: float, rate: float, hit: str) -> str:
    predicted, observed = percents_apart(mean, rate)
    return f"it predicts {predicted} on average, but {observed} are {hit}"


@remembered
def _repaired(study: Study, method: str) -> Outcome:
    """Fitted whether it was asked for or not, so that every command gives one file the same finding."""
    split = study.split
    rows = split.fitting if len(split.fitting) else split.test
    if method in study.outcomes or np.count_nonzero(rows.class_rows) < 2:
        return study.outcomes.get(method, study.raw)
    return study.evaluator.outcome(method, Fitter(rows, 0).fit(method), study.settings, ())


def _temperature_repairs(study: Study) -> bool:
    """Whether temperature gains at least three quarters of what a slope and a shift gain together."""
    outcomes = (study.raw, _repaired(study, TEMPERATURE.name), _repaired(study, PLATT.name))
    raw, temperature, platt = (each.forecast.log_loss for each in outcomes if each.forecast)
    return temperature <= 0.25 * raw + 0.75 * platt


def _nothing_found(study: Study, scored: Scored, noise: NoiseFloor, *, noticed: bool) -> Diagnosis:
    rows, rarer = study.split.test.rows, min(float(side.sum()) for side in scored.forecast.tally.rows)
    floor = percent(noise.floor)
    copies = round(study.split.test.clustering.redundancy)
    if study.split.test.known_rows < _FEW_ROWS * copies or rarer < _FEW_EVENTS * copies:
        held = plural(rows, "row" if study.split.test is study.split.every else "test row")
        held += f", {rarer:.0f} with the rarer outcome," if rarer < _FEW_EVENTS * copies else ""
        return Diagnosis("too_few", f"Too few rows to tell: on {held} even a perfect model looks {floor} off.")
    gap = percent(scored.bins.ece)
    if noticed:
        return Diagnosis("none", f"Right on average, but not everywhere: {gap} off overall; chance gives {floor}.")
    if scored.bins.ece > noise.ceiling:
        return Diagnosis("none", f"No fault proven, though predictions are {gap} off on average; chance gives {floor}.")
    return Diagnosis("none", f"No fault found: predictions are {gap} off on average; chance alone gives {floor}.")
