"""Warnings where the values speak against the columns that are read."""

from tui_calib.mention import option
from tui_calib.reading.asking.questions import true_class_needed, unread_probabilities
from tui_calib.reading.guessing.candidates import possible_scores
from tui_calib.reading.guessing.confidence import may_be_confidence, may_lack_truth, predicted_classes
from tui_calib.reading.guessing.evidence import LEAST_SIDE, best_signal, is_decision, separates
from tui_calib.reading.guessing.pairing import LabelEvidence, score_rivals
from tui_calib.reading.guessing.profile import Profile, profiles
from tui_calib.reading.query.table import Sample
from tui_calib.reading.role_columns import RoleColumns
from tui_calib.text import quoted


def doubts_about_roles(roles: RoleColumns) -> list[str]:
    """A doubt that the first rows raise must hold on rows from all over the file."""
    if "label" not in roles.at or not _doubt(roles, roles.table.head):
        return []
    return list(filter(None, [_doubt(roles, roles.table.spread)]))


def _doubt(roles: RoleColumns, sample: Sample) -> str:
    every = profiles(roles.table, sample)
    label, scores = every[roles.at["label"]], [every[index] for index in roles.scores]
    taken = {*roles.scores, *roles.at.values()}
    free = [column for column in every if column.index not in taken and not column.bookkeeping]
    if "predicted" in roles.at:
        return _not_a_confidence(label, scores[0], every[roles.at["predicted"]])
    if not roles.classes and (doubt := _not_a_probability(free, label, scores)):
        return doubt
    # Rows that are counted, weighted or filtered are not the rows of the sample.
    if not free or {"count", "weight"} & set(roles.at) or roles.reading.where:
        return ""
    return _another_label(free, label, scores) or ("" if len(scores) > 1 else _another_score(free, label, scores[0]))


def _not_a_confidence(label: Profile, score: Profile, predicted: Profile) -> str:
    if len(label.values) == 2 and not may_be_confidence(score, predicted) and separates(score, predicted, LEAST_SIDE):
        return (
            f"{quoted(predicted.name)} is a cut of {quoted(score.name)}, which looks like one class's probability "
            f"and not the confidence in the predicted class. If so, leave out {option('predicted')}."
        )
    return ""


def _not_a_probability(free: list[Profile], label: Profile, scores: list[Profile]) -> str:
    for score in scores:
        if predicted := predicted_classes(free, label, score):
            return (
                f"{quoted(score.name)} looks like the confidence in {quoted(predicted[0].name)}, but is read as the "
                f"event's probability. If so, drop any {option('positive')} "
                f"and add {option('predicted', predicted[0].name)}."
            )
        if may_lack_truth(label, score):
            return true_class_needed(label, score)
    return "" if possible_scores(scores) else unread_probabilities(free)


def _another_label(free: list[Profile], label: Profile, scores: list[Profile]) -> str:
    evidence = LabelEvidence(free, scores)
    of_another = len(label.values) <= 2 and label.subject and label.subject not in {score.subject for score in scores}
    if is_decision(label, scores) and (others := evidence.outcomes(label)):
        cause = "follows from the scores without one exception, as a decision does"
    elif others := evidence.behind(label):
        cause = "is nearly a cut of the scores, as a decision is"
    elif of_another and evidence.own_outcomes():
        others, cause = evidence.own_outcomes(), "is not the column that is named after the score"
    elif evidence.signal(label).absent and (others := evidence.rivals(label)):
        cause = "shows no link to the scores"
    else:
        return ""
    other = evidence.ranked(others)[0].name
    return f"The label {quoted(label.name)} {cause}. If the outcome is {quoted(other)}, use {option('label', other)}."


def _another_score(free: list[Profile], label: Profile, score: Profile) -> str:
    if best_signal([score.numbers], label).absent and (rivals := score_rivals(free, label, score)):
        return (
            f"The score {quoted(score.name)} shows no link to {quoted(label.name)}. If the model's output is "
            f"{quoted(rivals[0].name)}, use {option('score', rivals[0].name)}."
        )
    return ""
