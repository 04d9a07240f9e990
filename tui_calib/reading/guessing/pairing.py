"""Narrowing the candidates by how a score and a label go together.

Each choice is a list of columns, likeliest first. One alone is a safe guess; more are a question for the user.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

from tui_calib.numerics import Floats
from tui_calib.reading.guessing import hints
from tui_calib.reading.guessing.candidates import (
    MOST_OUTCOMES,
    has_the_models_classes,
    label_candidates,
    named_as_score,
    possible_labels,
    possible_scores,
    score_candidates,
)
from tui_calib.reading.guessing.claims import calibrated_to, outcome_behind
from tui_calib.reading.guessing.confidence import may_be_confidence, predicted_classes
from tui_calib.reading.guessing.evidence import LEANING, Signal, best_signal, class_signal, is_decision
from tui_calib.reading.guessing.profile import Profile

_MOST_OUTPUTS = 12
"""A label is tested against this many of the scores, which keeps wide files quick."""


@dataclass(frozen=True)
class LabelEvidence:
    """The columns that have no role yet, as outcomes of these scores."""

    free: list[Profile]
    scores: list[Profile]

    @cached_property
    def _outputs(self) -> list[Floats]:
        """A confidence says nothing of the class, so the predicted class is an output too."""
        said = [each for each in self.free if each.words & hints.PREDICTED and not each.fractional and each.values]
        commonest = [(each.classes == each.values.most_common(1)[0][0]) * 1.0 for each in said[:_MOST_OUTPUTS]]
        return [score.numbers for score in self.scores[:_MOST_OUTPUTS]] + commonest

    def signal(self, label: Profile) -> Signal:
        return best_signal(self._outputs, label)

    def outcomes(self, beside: Profile) -> list[Profile]:
        """Other columns, of two classes or as many as `beside`, that the scores foretell and do not determine."""
        return [
            column
            for column in possible_labels(self.free)
            if column is not beside and len(column.values) in (2, len(beside.values))
            if self.signal(column).clear and not is_decision(column, self.scores)
        ]

    def calibrated(self, label: Profile) -> bool:
        return any(calibrated_to(score, label) for score in self.scores[:_MOST_OUTPUTS])

    def behind(self, label: Profile) -> list[Profile]:
        """The columns that a score is calibrated to, while `label` is nearly a cut of it."""
        scores = self.scores[:_MOST_OUTPUTS]
        if len(label.values) != 2 or self.calibrated(label):
            return []
        return [each for each in self.outcomes(label) if any(outcome_behind(score, label, each) for score in scores)]

    def own_outcomes(self) -> list[Profile]:
        """The columns that are named after a score, as `y_a` is after `p_a`."""
        subjects = {score.subject for score in self.scores if score.subject}
        named = [column for column in possible_labels(self.free) if column.subject in subjects]
        return [
            column
            for column in named
            if 1 < len(column.values) <= MOST_OUTCOMES and not is_decision(column, self.scores)
        ]

    def rivals(self, label: Profile) -> list[Profile]:
        """The columns that fit the scores better. A telling name yields only where its link to them is faint."""
        own = self.signal(label)
        named = label.words & (hints.TRUTH | hints.OUTCOME) or has_the_models_classes(label, self.free)
        if named and not own.faint:
            return []
        return [column for column in self.outcomes(label) if self.signal(column).beats(own)]

    def ranked(self, labels: list[Profile]) -> list[Profile]:
        """Likeliest first. Among equals that is the last, as tables tend to end with the outcome."""

        def merit(column: Profile) -> tuple[bool, ...]:
            calibrated = self.calibrated(column)
            foretold = calibrated or self.signal(column).clear
            return not is_decision(column, self.scores), foretold, column.surely_truth, calibrated

        return sorted(labels, key=lambda column: (merit(column), column.index), reverse=True)


def choose_label(free: list[Profile], given_scores: list[Profile]) -> list[Profile]:
    """The columns that may be the outcome. One that follows from the scores is a decision, and yields to others."""
    labels = label_candidates(free)
    scores = given_scores or score_candidates([column for column in free if column not in labels])
    evidence = LabelEvidence(free, scores)
    if len(scores) == 1 and (truths := _truths_behind_label(free, labels, scores[0])):
        return truths
    decisions = [column for column in labels if not column.surely_truth and is_decision(column, scores)]
    if decisions and (outcomes := evidence.outcomes(decisions[0])):
        rest = [column for column in labels if column not in decisions]
        labels = rest or label_candidates(outcomes) or outcomes
        # A flawless model also separates its label, so a column named as one yields only to another such name.
        if any(column.words & hints.TRUTH for column in decisions) and not labels[0].words & hints.TRUTH:
            return evidence.ranked(labels) + decisions
    own = evidence.own_outcomes()
    if own and (len(scores) == 1 or given_scores):
        general = [column for column in labels if column.words & hints.TRUTH and not column.subject]
        return evidence.ranked(own + general)
    if len(labels) != 1:
        rivals = evidence.rivals(labels[0]) if labels and all(evidence.signal(each).faint for each in labels) else []
        return evidence.ranked([*dict.fromkeys(labels + rivals)])
    if not labels[0].surely_truth and (outcomes := evidence.behind(labels[0])):
        return evidence.ranked(outcomes) + labels
    rivals = evidence.ranked(evidence.rivals(labels[0]))
    return labels + rivals if rivals and evidence.calibrated(labels[0]) else rivals + labels


def own_pairs(columns: list[Profile]) -> list[tuple[Profile, Profile]]:
    """Each score that has an outcome named after it, as `p_churn` has `churn` or `y_churn`, with that outcome."""
    scores: defaultdict[frozenset[str], list[Profile]] = defaultdict(list)
    for score in possible_scores(columns):
        if score.fractional and score.words & (hints.SCORE | hints.MODEL):
            scores[score.subject - hints.MODEL].append(score)
    pairs = [
        (scores[label.subject][0], label)
        for label in possible_labels(columns)
        if 0 < len(label.values) <= 2 and len(scores.get(label.subject, ())) == 1
        if not is_decision(label, scores[label.subject])
    ]
    shared = Counter(score for score, _ in pairs)
    return [(score, label) for score, label in pairs if shared[score] == 1]


def _truths_behind_label(free: list[Profile], labels: list[Profile], score: Profile) -> list[Profile]:
    """The true class, where a column named just `label` is the predicted one and the score the confidence in it."""
    said = [column for column in labels if column.just_label]
    if len(said) != 1 or not said[0].values:
        return []
    if any(column.words & hints.PREDICTED and column.shares_classes(said[0]) for column in free):
        return []
    if len(said[0].values) <= 2 and not may_be_confidence(score, said[0]):
        return []
    # Two classes that are predicted by name are often recorded as 0 and 1.
    by_name = len(said[0].values) == 2 and not said[0].numeric
    others = [
        column
        for column in possible_labels(free)
        if column in labels or column.shares_classes(said[0]) or (by_name and column.pair)
    ]
    others = [column for column in others[::-1] if column is not said[0]]
    if truths := [column for column in others if predicted_classes(said, column, score, proven=True)]:
        return [column for column in truths if column in labels] or truths
    # A weak model proves nothing. But if the score does not foretell `label` either, two readings remain.
    if best_signal([score.numbers], said[0]).clear:
        return []
    commonest = (said[0].classes == said[0].values.most_common(1)[0][0]) * 1.0
    likely = [each for each in others if best_signal([commonest], each).clear and predicted_classes(said, each, score)]
    return likely + said if likely else []


def choose_score(free: list[Profile], label: Profile) -> list[Profile]:
    """The columns that may be the score. Probabilities that fall as the event grows likelier come last."""
    scores = score_candidates(free)
    scores = [score for score in scores if label.subject and score.subject == label.subject] or scores
    if len(scores) == 1 and predicted_classes(free, label, scores[0]):
        return scores
    if len(scores) == 1:
        scores = score_rivals(free, label, scores[0]) + scores
        if len(scores) == 1:
            return scores
    pair = label.pair

    def merit(score: Profile) -> tuple[bool, ...]:
        found = class_signal(score.numbers, label, pair[1]) if pair else best_signal([score.numbers], label)
        backwards = bool(pair) and score.unit and found.z < -LEANING
        return not backwards, found.clear

    return sorted(scores, key=merit, reverse=True)


def score_rivals(free: list[Profile], label: Profile, score: Profile) -> list[Profile]:
    """The columns that foretell the label better and may be a model's, strongest first.

    A feature may well beat a weak model, so a score that is named as one yields only to a column that looks like one.
    """
    own, named = best_signal([score.numbers], label), named_as_score(score)
    if named and score.unit and not own.absent:
        return []

    def plausible(column: Profile) -> bool:
        if named_as_score(column) or column.words & hints.MODEL:
            return True
        if named:
            return own.absent and column.unit
        return not own.clear or (column.fractional and column.finite.min() < 0 < column.finite.max())

    others = [column for column in possible_scores(free) if column is not score and plausible(column)]
    signals = {column: best_signal([column.numbers], label) for column in others}
    return sorted((c for c in others if signals[c].beats(own)), key=lambda column: -abs(signals[column].lift))
