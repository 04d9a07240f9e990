"""A fitted mapping from scores to probabilities, with what is needed to use it safely."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, final

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tui_calib.calibrators.actions import (
    DECISION,
    GRADE,
    Action,
    Goal,
    Level,
    answering,
    deciding,
    grading,
    is_two_sided,
)
from tui_calib.calibrators.choices import keeps_absent
from tui_calib.calibrators.methods.method import Fit
from tui_calib.calibrators.origin import TWO_COLUMNS
from tui_calib.calibrators.rules import Rule, shifted, total_shift
from tui_calib.calibrators.sets import SetRule, class_evidence
from tui_calib.calibrators.steps import Affine, Chain, Difference, Exp, descends, evaluate
from tui_calib.data.features import Between, Features, Missing, OneOf
from tui_calib.data.labels import in_sorted_order, which_column
from tui_calib.data.model import Model
from tui_calib.data.predictions import Predictions
from tui_calib.data.scales import absent_choices, as_floats, check_column_order, missing_rows
from tui_calib.errors import CalibrationError
from tui_calib.numerics import Floats, Mask
from tui_calib.options.grades import Grades
from tui_calib.reading.memory.array_features import columns_of, features_as_fitted
from tui_calib.reading.memory.series import check_pairing


@dataclass(frozen=True)
class Reference:
    """The data that a calibrator was made from, in brief, for later batches to be compared with.

    `lowest` and `highest` bound the fitted scores. `edges` cut the raw score (multiclass: the raw
    confidence) into bands; `rows` and `events` are each band's effective counts, after weights and groups.
    With weights, `variances` has those of the bands' events, and then of their other rows. Of several classes,
    `classes` has the effective rows on which each has the highest raw score. `fitted` is the share of all these rows
    that the fit saw; before format version 3 it is 0, for unknown. Where the labelled rows were no plain sample,
    `scored` has the bands' effective counts of all rows.
    """

    lowest: float
    highest: float
    edges: tuple[float, ...]
    rows: tuple[float, ...]
    events: tuple[float, ...]
    variances: tuple[tuple[float, ...], ...] = ()
    classes: tuple[float, ...] = ()
    fitted: float = 0.0
    scored: tuple[float, ...] = ()


def _entry_steps(model: Model) -> Chain:
    """`Model.scores_of` as steps."""
    if model.scale.in_percent:
        return (Affine(1 / model.scale.unit),)
    if model.scale.logarithmic:
        return (Exp(),)
    return (Difference(),) if model.logit_pair else ()


@final
@dataclass(frozen=True)
class Calibrator:
    """Maps a model's scores to calibrated probabilities.

    The public members are `method`, `parameters`, `kind`, `classes`, `rule_columns`, `threshold`, `grades`, `predict`,
    `predict_sets`, `decide` and `grade`.
    """

    method: str
    parameters: Mapping[str, float]
    model: Model = field(repr=False)
    chain: Chain = field(repr=False)
    origin: Mapping[str, Any] = field(default_factory=dict, repr=False)
    reference: Reference | None = field(default=None, repr=False)
    sets: SetRule | None = field(default=None, repr=False)
    rules: tuple[Rule, ...] = field(default=(), repr=False)
    threshold: float | None = field(default=None, repr=False)
    grades: Grades = field(default=(), repr=False)
    goal: Goal | None = field(default=None, repr=False)
    at_fit: Mapping[str, tuple[Level, ...]] = field(default_factory=dict, repr=False)
    """By the name of an action, each of its levels on the rows that it was set on."""

    @property
    def kind(self) -> str:
        """What the scores must be: "probability", "percent", "logprob", "logit" or "score"."""
        return self.model.kind

    @property
    def classes(self) -> tuple[str, ...]:
        """The labels as text: negative then positive, or one for each column of scores."""
        return self.model.classes

    @property
    def steps(self) -> Chain:
        """The whole way from the values in `model.columns` to probabilities."""
        return _entry_steps(self.model) + self.chain

    @property
    def rule_columns(self) -> dict[str, bool]:
        """The columns that the rules test, in order of first use, and whether each is read as numbers."""
        tests = [test for rule in self.rules for test in rule.condition]
        return {test.column: test.numeric if isinstance(test, Missing) else isinstance(test, Between) for test in tests}

    @property
    def rule_values(self) -> dict[str, tuple[str, ...]]:
        """For each column of text, the values that the rules name."""
        found: dict[str, tuple[str, ...]] = {}
        for test in (test for rule in self.rules for test in rule.condition if isinstance(test, OneOf)):
            found[test.column] = tuple(dict.fromkeys(found.get(test.column, ()) + test.values))
        return found

    @property
    def follows_score(self) -> bool:
        """Whether its probability is a monotone function of one raw score."""
        return not (self.rules or self.model.multiclass)

    @property
    def takes_absent(self) -> bool:
        """Whether a row may have absent choices, which then keep their probability of 0."""
        return self.model.multiclass and keeps_absent(self.chain)

    def refuse_absent(self) -> None:
        """For rows that have absent choices."""
        if not self.takes_absent:
            raise CalibrationError(
                "Some rows have absent choices (a shorter list, or -inf), which this calibrator would not keep at "
                "probability 0. Fit one on rows like these."
            )

    def predict(self, scores: ArrayLike, features: Any = None) -> Floats:
        """Calibrated probabilities: (n,) of the positive class, or (n, K). A NaN score gives NaN.

        Among three classes or more, -inf is an absent choice. A calibrator with rules needs `features`, a data frame
        or a mapping with the columns that they test. Any other ignores it.
        """
        values, single = self._checked(scores)
        if self.rules:
            check_pairing({"scores": scores, "features": features}, strict=True)
        result = self.with_rules(self.overall(values), self.read_features(features, len(values)))
        answer: Floats = result[0] if single else result
        return answer

    def decide(self, scores: ArrayLike, features: Any = None) -> Floats:
        """(n,): 1 where the calibrated probability is above `threshold`, else 0. A NaN score gives NaN.

        Among three classes or more, the probability is the top class's, and 1 is to answer. So it is of two
        classes, where the threshold was set for an accuracy.
        """
        if self.threshold is None:
            raise CalibrationError("This calibrator has no threshold. Fit it with two costs, or a target such as top.")
        return np.asarray(self._action_column(DECISION, scores, features), dtype=np.float64)[()]

    def grade(self, scores: ArrayLike, features: Any = None) -> NDArray[np.object_]:
        """(n,): the name of the grade that holds each calibrated probability. A NaN score gives None."""
        if not self.grades:
            raise CalibrationError("This calibrator has no grades. Fit it with grades.")
        return self._action_column(GRADE, scores, features)

    def _action_column(self, name: str, scores: ArrayLike, features: Any) -> NDArray[np.object_]:
        p = self.predict(scores, features)
        single = np.ndim(p) == len(self.model.output_shape)
        column = self.action_columns(np.asarray(p)[None] if single else p)[name]
        answer: NDArray[np.object_] = column[0] if single else column
        return answer

    @property
    def two_sided(self) -> bool:
        return is_two_sided(self.goal, self.model)

    @property
    def decision_rule(self) -> str:
        """Where the decision is 1, in words."""
        other = f" or below {1 - self.threshold:.10g}" if self.threshold is not None and self.two_sided else ""
        return f"the {self.model.task.probability} is above {self.threshold:.10g}{other}"

    def decided_on(self, events: Predictions) -> Predictions:
        """Rows with probabilities for scores, as the threshold sees them."""
        return events.as_answers() if self.two_sided else events

    @property
    def actions(self) -> list[Action]:
        """The decision and the grade, where it holds them."""
        decision = [] if self.threshold is None else [deciding(self.threshold)]
        if self.threshold is not None and self.two_sided:
            decision = answering(self.threshold, self.classes)
        return decision + ([grading(self.grades)] if self.grades else [])

    def action_columns(self, probabilities: Floats) -> dict[str, NDArray[np.object_]]:
        """By name, the columns that follow from calibrated probabilities, (n,) or (n, K). NaN gives None."""
        return {action.name: action.column(probabilities) for action in self.actions}

    def overall(self, values: Floats) -> Floats:
        """The probabilities before any rule, for rows of valid scores."""
        result = np.array(evaluate(self.steps, np.nan_to_num(values)))
        result[missing_rows(values)] = np.nan
        return result

    def with_rules(self, overall: Floats, features: Features | None) -> Floats:
        """`features` are read as `rule_columns` says."""
        return shifted(overall, total_shift(self.rules, features or {}, len(overall))) if self.rules else overall

    @property
    def as_fit(self) -> Fit:
        """For rows that were read for this calibrator."""
        return Fit(self.chain, self.parameters, rules=self.rules)

    def read_features(self, given: Any, rows: int) -> Features:
        """A caller's data frame or mapping, as the rules read it."""
        if not self.rules:
            return {}
        columns = columns_of(given, "features", rows, self.rule_columns)
        return features_as_fitted(columns, self.rule_columns, self.rule_values)

    def columns_met(self, features: Features) -> set[str]:
        """The columns in which some row holds a value that a rule names."""
        return {name for name, values in self.rule_values.items() if OneOf(name, values).holds(features).any()}

    def predict_sets(self, scores: ArrayLike) -> Mask:
        """(n, K): whether each of `classes` is in the conformal set. A NaN score gives no class."""
        if self.sets is None:
            raise CalibrationError("This calibrator has no prediction sets. Fit it with a coverage.")
        values, single = self._checked(scores)
        raw = self.model.scores_of(np.nan_to_num(values))
        evidence = class_evidence(evaluate(self.chain, raw), raw, descending=descends(self.chain))
        members = self.sets.members(*evidence) & ~missing_rows(values)[:, None]
        if self.takes_absent and not self.model.scale.bounded:
            members &= values > self.model.scale.impossible
        answer: Mask = members[0] if single else members
        return answer

    def event_scores(self, scores: ArrayLike) -> ArrayLike:
        """The scores or, of a probability for each of two classes, the event's.

        `predict_proba` sorts its columns by the classes' names, whichever is the event.
        """
        named, values = check_column_order(scores, self.classes), as_floats(scores, "scores")
        if self.model.row_shape or not self.model.scale.bounded or values.shape[1:] != (2,):
            return scores
        if self.model.top_label:
            raise CalibrationError("This calibrator takes the confidence in the predicted class: scores.max(axis=1).")
        if not (named or in_sorted_order(self.classes) or self.origin.get(TWO_COLUMNS)):
            raise CalibrationError(which_column(self.classes[1]))
        return values[:, 1]

    def _checked(self, scores: ArrayLike) -> tuple[Floats, bool]:
        """The scores as rows, and whether a single row was given."""
        values = as_floats(self.event_scores(scores), "scores")
        scale, row_shape = self.model.scale, self.model.row_shape
        single = values.shape == row_shape
        if not single and (values.ndim == 0 or values.shape[1:] != row_shape):
            wanted = f"(n, {row_shape[0]})" if row_shape else "(n,)"
            raise CalibrationError(f"This calibrator takes scores of shape {wanted}; got {values.shape}.")
        values = values[None] if single else values
        if absent_choices(values).any():
            self.refuse_absent()
            values = scale.with_absent_filled(values)
        scale.check(values, "The calibrator's input")
        return values, single
