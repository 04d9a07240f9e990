"""Recognising a score that is the confidence in the predicted class, and not the probability of one class."""

import numpy as np

from tui_calib.data.labels import match_predictions, negated_pair
from tui_calib.data.names import folded
from tui_calib.numerics import Mask
from tui_calib.reading.guessing import hints
from tui_calib.reading.guessing.claims import has_claimed_rate
from tui_calib.reading.guessing.evidence import CLEAR, LEANING, class_signal, separates, signal
from tui_calib.reading.guessing.profile import Profile

LEAST_CONFIDENCE = 0.5
"""The likelier of two classes has at least this probability."""
_ROUNDING = 0.01
"""How far the sum of two probabilities moves when each is written with two decimals."""
_TESTED_CLASSES = 10
"""The commonest classes, whose evidence is pooled. Rarer ones add time and little else."""
_LEAST_ROWS = 20
"""On fewer rows, a probability may stay above one half by chance."""
_RARE = 0.25
"""Where a class has under this share of the rows, the other's probability may well stay above one half."""
_ANSWERS = frozenset({"yes", "no", "y", "n", "true", "false", "t", "f"})
"""Labels that people record. A classifier's own are the names of classes."""


def lowest_share(score: Profile) -> float:
    """The lowest score as a share of 1 or of 100, or 0 if the scores are no shares."""
    if not len(score.finite) or (highest := score.finite.max()) > 100:
        return 0.0
    return float(score.finite.min() / (100 if highest > 1 else 1))


def may_be_confidence(score: Profile, said: Profile) -> bool:
    """Whether, between two classes, the score may be the probability of the one that `said` holds.

    Under a threshold t that is at least t for one class and 1 - t for the other, so the two lowest add up to 1 or more.
    """
    if lowest_share(score) >= LEAST_CONFIDENCE:
        return True
    if not (score.unit and may_be_predicted(said)) or len(said.values) > 2:
        return False
    sides = [score.numbers[(said.classes == value) & np.isfinite(score.numbers)] for value in said.values]
    if len(sides) == 1:
        # The threshold is out of reach. Whether the score rises with a right prediction then has to tell.
        return bool(np.median(score.finite) >= LEAST_CONFIDENCE)
    return all(map(len, sides)) and sum(side.min() for side in sides) >= 1 - _ROUNDING


def marks_of_right(columns: list[Profile], label: Profile) -> Profile | None:
    """A column such as `is_correct`, unless the label is one."""
    found = (each for each in columns if hints.says_right(each.name) and each.pair and len(each.values) <= 2)
    return None if hints.says_right(label.name) else next(found, None)


def agrees(marks: Profile, label: Profile, predicted: Profile) -> bool:
    """Whether `marks` calls right just the rows whose predicted class is the label."""
    meaning, rows = _meaning(predicted, label, named=True), marks.present & label.present & predicted.present
    right = np.array([meaning.get(cell, "") for cell in predicted.classes], dtype=object) == label.classes
    return bool(marks.pair and np.array_equal(right[rows], marks.classes[rows] == marks.pair[1]))


def may_be_predicted(column: Profile) -> bool:
    """Whether its name is one that tools give to the predicted class."""
    return bool(column.words & hints.PREDICTED or column.just_label) and not column.fractional and bool(column.values)


def may_lack_truth(label: Profile, score: Profile) -> bool:
    """Whether the two may be a predicted class and the confidence in it, as a transformers pipeline writes them."""
    if not (label.just_label and len(label.values) == 2 and score.unit and lowest_share(score) >= LEAST_CONFIDENCE):
        return False
    if _names_classes(label):
        return label.values.total() >= _LEAST_ROWS
    found = class_signal(score.numbers, label, label.pair[1] if label.pair else next(iter(label.values)))
    backwards = bool(label.pair) and found.z < -CLEAR
    return backwards or (found.absent and min(label.values.values()) >= _RARE * label.values.total())


def lacks_truth(label: Profile, score: Profile, positive: str | None) -> bool:
    """Whether, beyond `may_lack_truth`, nothing speaks for the score as the event's probability.

    A confidence is often higher for one class, so `positive` counts only where the names do not tell the event.
    """
    if not (may_lack_truth(label, score) and _names_classes(label)):
        return False
    pair = label.pair or negated_pair(label.values)
    named = [value for value in label.values if value in score.words]
    event = pair[1] if pair else folded(positive) if positive else next(iter(named), None)
    if event is None:
        return True
    rows = label.present & np.isfinite(score.numbers)
    rises = class_signal(score.numbers, label, event).z > CLEAR
    return not (rises or has_claimed_rate(score.numbers[rows], label.classes[rows] == event))


def _names_classes(label: Profile) -> bool:
    return not label.numeric and not label.values.keys() <= _ANSWERS


def predicted_classes(columns: list[Profile], label: Profile, score: Profile, *, proven: bool = False) -> list[Profile]:
    """The columns that the score may be the confidence in. If `proven`, a fitting name is not enough."""
    if label.words & hints.CORRECT or not len(score.finite):
        return []
    others = [each for each in columns if each not in (label, score) and not each.fractional and each.values]
    found = [each for each in others if _is_prediction(each, label, score, proven)]
    named = [each for each in found if may_be_predicted(each)]
    return [each for each in named if score.subject and each.subject == score.subject] or named or found


def _is_prediction(column: Profile, label: Profile, score: Profile, proven: bool) -> bool:
    named, binary = may_be_predicted(column), len(label.values) <= 2
    if binary and (len(column.values) > 2 or not may_be_confidence(score, column) or _is_cut(column, score)):
        return False
    if not (named or column.shares_classes(label)):
        return False
    if not (meaning := _meaning(column, label, named=named)):
        return False
    if len(column.values) == 1:
        # Where the event is always predicted, the confidence is its probability.
        pair = label.pair
        borne_out = class_signal(score.numbers, label, next(iter(meaning.values()))).z > LEANING
        likely = column.words & hints.PREDICTED and (borne_out or lowest_share(score) >= LEAST_CONFIDENCE)
        return binary and bool(likely) and not (pair and pair[1] in meaning.values())
    both = column.present & label.present
    said = np.array([meaning.get(cell, "") for cell in column.classes[both]], dtype=object)
    truth, values = label.classes[both], score.numbers[both]
    right: Mask = said == truth
    # A confidence makes every prediction more often right as it rises. A class's probability does so for one only.
    common = [value for value, _ in label.values.most_common(_TESTED_CLASSES)]
    rises = [signal(values[said == each], right[said == each]).z for each in common]
    if binary and min(rises, default=0) < -LEANING:
        return False
    if named and not proven:
        return binary or len(column.values) > 2
    agreement = max((signal((said == each) * 1.0, truth == each).z for each in common), default=0)
    if column.words & hints.PREDICTED or (named and label.surely_truth):
        return agreement > LEANING
    return bool(agreement > CLEAR and sum(rises) / np.sqrt(len(rises)) > LEANING)


def _is_cut(column: Profile, score: Profile) -> bool:
    """A plain score cut at some threshold also predicts both classes, but their scores do not overlap.

    Nor may confidences, under a low threshold for a rare event. But there the event has the lower ones, below 0.5.
    To PyCaret, which writes such files, the event is the class that sorts last.
    """
    if not separates(score, column):
        return False
    if lowest_share(score) >= LEAST_CONFIDENCE:
        return True
    lower = column.classes[np.nanargmin(score.numbers)]
    event = column.pair[1] if column.pair else max(column.values)
    return lower != event or not score.words & {"score", *hints.CONFIDENCE}


def _meaning(column: Profile, label: Profile, *, named: bool) -> dict[str, str]:
    """The label that each predicted value stands for. Two classes that are spelled otherwise go by the rows."""
    truth, said = list(label.values), list(column.values)
    found = {value: truth[at] for value, at in zip(said, match_predictions(truth, said), strict=True) if at is not None}
    if found or not named or not len(truth) == len(said) == 2:
        return found
    together = signal((column.classes == said[0]) * 1.0, label.classes == truth[0])
    return dict(zip(said, truth if together.lift > 0 else truth[::-1], strict=True)) if together.clear else {}
