"""The models in a table: their scores, checked against their kind, and the labels as their classes."""

import re
from collections import Counter
from dataclasses import replace
from itertools import islice

import numpy as np

from tui_calib.data.labels import (
    KNOWN_PAIRS,
    binary_classes,
    class_index,
    event_is_last,
    follow_up_classes,
    known_pair,
    match_predictions,
    name_classes,
    stems,
)
from tui_calib.data.model import Model
from tui_calib.data.names import folded, spelling, words
from tui_calib.data.predictions import Levels
from tui_calib.data.scales import SCALES, class_kind, missing_rows
from tui_calib.errors import Answer, CalibrationError, UnclearColumnsError
from tui_calib.mention import option
from tui_calib.numerics import Floats, Ints, Mask
from tui_calib.reading.choices import settle_choices
from tui_calib.reading.guessing import hints
from tui_calib.reading.guessing.doubts import doubts_about_roles
from tui_calib.reading.guessing.evidence import favoured
from tui_calib.reading.guessing.kinds import (
    Outcomes,
    doubt_about,
    doubts_about_classes,
    guess_class_kind,
    guess_kind,
    guess_kind_of_part,
    likely_code,
    refuse_two_scales,
    telling_values,
)
from tui_calib.reading.guessing.profile import profiles
from tui_calib.reading.query.cells import is_missing
from tui_calib.reading.query.columns import Columns
from tui_calib.reading.query.where import column_name, compares_two_columns
from tui_calib.reading.role_columns import RoleColumns
from tui_calib.reading.unlike_parts import scale_warnings
from tui_calib.text import common_prefix, listing, quoted

_KIND_HINT = f" (for other scales, add {option('kind', 'logit')} or {option('kind', 'score')})"
_CLASS_KIND_HINT = f" (logits need {option('kind', 'logit')})"

_ANSWER = frozenset({"label", "class", "answer", "y"})
Scored = tuple[Model, Floats]


class Models:
    """`scored` pairs each model with the values in its columns. `labels` has the rows' classes for each model."""

    def __init__(self, roles: RoleColumns, *, doubted: bool = True) -> None:
        self.roles = roles
        self.warnings: list[str] = []
        self.censored: Mask | None = None
        if "follow_up" in roles.at and (roles.classes or "predicted" in roles.at):
            raise CalibrationError(f"With {option('follow_up')}, name the one column of risks with {option('score')}.")
        self.scored, self.labels = self._multiclass() if roles.classes else self._binary()
        self.warnings += doubts_about_roles(roles) if doubted else []

    def _binary(self) -> tuple[list[Scored], list[Ints]]:
        names = [self.roles.table.names[index] for index in self.roles.scores]
        classes, labels = self._top_label() if "predicted" in self.roles.at else self._two_labels(names)
        scored, outcomes = [], self._outcomes(labels)
        for name, index, key in zip(names, self.roles.scores, self.roles.score_keys, strict=True):
            values, kind = self.roles.columns.take(key), self.roles.reading.kind
            kept, warning = values if self.roles.columns.kept.all() else values[self.roles.columns.kept], ""
            if kind is None and any("%" in cell for cell in self.roles.table.head[index] if cell):
                kind = "probability"
            elif kind is None and self.roles.reading.where:
                kind, warning = guess_kind_of_part(name, kept, values, outcomes)
            elif kind is None:
                kind, warning = guess_kind(name, kept, outcomes)
            telling = telling_values(kept, kind)
            self.warnings += filter(None, [warning or doubt_about(name, telling, kind)])
            self.warnings += scale_warnings(self.roles, name, values, kind)
            if kind == "percent" and self.roles.reading.kind is None:
                refuse_two_scales(name, kept, outcomes)
            _check_scores(self.roles.columns, [index], values, kind, "" if self.roles.reading.kind else _KIND_HINT)
            if (code := likely_code(telling, kind)) is not None and not SCALES[kind].invalid_rows(np.array([code]))[0]:
                self._doubt_code(name, code, kind)
            scored.append((Model(name, kind, (name,), classes, self._is_confidence(name, classes)), values))
        return scored, [labels] * len(scored)

    def _doubt_code(self, name: str, code: float, kind: str) -> None:
        """Naming the kind is also how the user says that such a value is a score."""
        reading, doubt = self.roles.reading, f"{quoted(name)} holds {code:g}, unlike its other values."
        if reading.kind is None:
            without = reading.filtered(f"{column_name(name)} <> {spelling(repr(code))}")
            answers = [
                Answer("If that stands for a missing score", {"where": without}),
                Answer("If it is a score", {"kind": kind}),
            ]
            raise UnclearColumnsError(doubt, answers)
        self.warnings.append(f"{doubt} If that means missing, use {option('where')}.")

    def _is_confidence(self, score: str, classes: tuple[str, str]) -> bool:
        """Whether the event is a right prediction: by the predicted class, or by a label such as `is_correct`."""
        reading, names = self.roles.reading, self.roles.table.names
        if reading.event and "predicted" not in self.roles.at:
            return compares_two_columns(reading.event)
        if "predicted" in self.roles.at or reading.positive is not None or not hints.says_right(reading.label or ""):
            return "predicted" in self.roles.at
        others = [words(name) for name in names if name not in (score, reading.label)]
        compared = all(
            any(each & kind and each <= kind | _ANSWER for each in others) for kind in (hints.PREDICTED, hints.TRUTH)
        )
        return tuple(map(folded, classes)) in KNOWN_PAIRS and bool(words(score) & hints.CONFIDENCE or compared)

    def _outcomes(self, labels: Ints) -> Outcomes | None:
        """Those of the kept rows."""
        if "label" not in self.roles.at:
            return None
        columns, known = self.roles.columns, ~self.roles.missing & (labels >= 0)
        amounts = [columns.peek(self.roles.keys[role]) for role in ("weight", "count") if role in self.roles.at]
        mass = known * np.nan_to_num(np.prod(amounts, axis=0), posinf=0).clip(0) if amounts else known
        return Outcomes(*(each if columns.kept.all() else each[columns.kept] for each in (labels == 1, mass)))

    def _likely_event(self) -> str | None:
        """The label that high scores point to, unless they are points, which may fall as risk rises."""
        every = profiles(self.roles.table, self.roles.table.spread)
        score, label = every[self.roles.scores[0]], every[self.roles.at["label"]]
        points = self.roles.reading.kind == "score" or not len(score.finite) or score.finite.max() > 100
        return None if points or len(label.values) != 2 else favoured(score, label)

    def _no_labels(self) -> Ints:
        return np.zeros(len(self.roles.missing), np.int8)

    def _two_labels(self, scores: list[str]) -> tuple[tuple[str, str], Ints]:
        levels = self.roles.levels("label", classes=self._two_classes()) if "label" in self.roles.at else None
        if levels is None or not (rows := self.roles.rows_by_level(levels)):
            return ("0", "1"), self._no_labels()
        if "follow_up" in self.roles.at:
            classes = follow_up_classes(levels.column, rows, self.roles.reading.positive, self.roles.reading.censored)
            found = class_index(classes, levels.names)
            codes = self.roles.recode(levels, "label", [2 if code is None else code for code in found], "")
            self.censored = codes == 0
            return classes, (codes == 1).view(np.int8)
        classes = binary_classes(levels.column, rows, self.roles.reading.positive, scores, self._likely_event)
        fault = f"is neither {quoted(classes[0])} nor {quoted(classes[1])}"
        return classes, self.roles.recode(levels, "label", class_index(classes, levels.names), fault)

    def _two_classes(self) -> set[str]:
        """NA is a class if it is named as the event, or if the only other label is a code like it, such as EU."""
        values = self.roles.spellings("label")
        others = [value for value in values if not is_missing(value)]
        coded = (
            len(others) == 1 and re.fullmatch(r"[A-Z]{2,4}", others[0]) and not known_pair(Counter([folded(others[0])]))
        )
        return {folded(self.roles.reading.positive or ""), "na" if coded else ""}

    def _predicted_classes(self) -> set[str]:
        """A word such as NA is a class if the model predicts it with a confidence, and it is also a true class."""
        doubtful = {
            value for value in self.roles.spellings("predicted") & self.roles.spellings("label") if is_missing(value)
        }
        if not doubtful:
            return set()
        table, (score, *_), predicted = self.roles.table, self.roles.scores, self.roles.at["predicted"]
        said = table.rows(
            f"DISTINCT trim({table.text(predicted)})", f"WHERE {table.number(score)} BETWEEN 1e-300 AND 1e300"
        )
        return {folded(value) for value in doubtful & {text for (text,) in said}}

    def _top_label(self) -> tuple[tuple[str, str], Ints]:
        if self.roles.reading.positive is not None:
            raise CalibrationError(
                f"{option('positive')} does not apply with {option('predicted')}, or where the score is the "
                "confidence in the predicted class: the event is a right prediction. Leave it out."
            )
        classes = self._predicted_classes()
        truth, predicted = (self.roles.levels(role, classes=classes) for role in ("label", "predicted"))
        codes = match_predictions(truth.names, predicted.names)
        if truth.names and not set(codes) - {None}:
            raise UnclearColumnsError(
                f"{quoted(predicted.column)} ({listing(predicted.names, 3)}) shares no value with "
                f"{quoted(truth.column)} ({listing(truth.names, 3)}). Spell the classes alike in both."
            )
        recoded = np.array([-1 if code is None else code for code in codes] + [-1])[predicted.codes]
        return ("wrong", "right"), (recoded == truth.codes).view(np.int8)

    def _multiclass(self) -> tuple[list[Scored], list[Ints]]:
        if self.roles.reading.kind == "score":
            raise CalibrationError(
                f"{option('kind', 'score')} is for one column. Class columns hold probabilities or logits."
            )
        named = {
            folded(label or stem)
            for group in self.roles.classes
            for (_, label), stem in zip(group, stems([self.roles.table.names[at] for at, _ in group]), strict=True)
        }
        levels = self.roles.levels("label", classes=named) if "label" in self.roles.at else None
        keys = iter(self.roles.score_keys)
        found = [self._class_model(group, list(islice(keys, len(group))), levels) for group in self.roles.classes]
        return [scored for scored, _ in found], [labels for _, labels in found]

    def _class_model(
        self, group: list[tuple[int, str | None]], keys: list[int], levels: Levels | None
    ) -> tuple[Scored, Ints]:
        indexes, given = [index for index, _ in group], [label for _, label in group]
        names = [self.roles.table.names[index] for index in indexes]
        classes = self._class_labels(names, given, list(self.roles.rows_by_level(levels)) if levels else [])
        values = self.roles.columns.matrix(keys)
        kind = class_kind(self.roles.reading.kind or guess_class_kind(values))
        self.warnings += scale_warnings(self.roles, names[0], values, kind) or doubts_about_classes(values, kind)
        hint = "" if self.roles.reading.kind else _CLASS_KIND_HINT
        _check_scores(self.roles.columns, indexes, SCALES[kind].with_absent_filled(values), kind, hint)
        event = self._event(classes)
        if event == 0 and len(classes) == 2:
            names, classes, values = names[::-1], classes[::-1], values[:, ::-1]
        labels = self._no_labels()
        if levels:
            matching = option("classes", ["COL=LABEL"])
            fault = f"has no score column; the classes are {listing(classes, 8)} (match them with {matching})"
            labels = self.roles.recode(levels, "label", class_index(classes, levels.names), fault)
        model_type = settle_choices(self.roles, indexes, values, labels, kind)
        title = ",".join(names) if len(names) <= 4 else f"{names[0]}..{names[-1]}"
        several = len(self.roles.classes) > 1
        if several:
            title = self._short_title(names) or title
        if event is not None and len(classes) > 2:
            model, p = _against_rest(classes[event], names[event], values, event, kind)
            model = replace(model, name=f"{title} {model.name}") if several else model
            return (model, p), (labels == event).view(np.int8)
        by_place = event is None and len(classes) == 2 and not event_is_last(classes)
        model = model_type(title, kind, tuple(names), tuple(classes), event_by_place="file" if by_place else "")
        if len(names) == 2 and SCALES[kind].bounded:
            return (replace(model, name=names[1], columns=(names[1],)), values[:, 1].copy()), labels
        return (model, values), labels

    def _short_title(self, names: list[str]) -> str:
        """What a model's columns begin with, as `old` for `old_cat` and `old_dog`, unless another model's do too."""
        every = [[self.roles.table.names[index] for index, _ in group] for group in self.roles.classes]
        title, *titles = (re.sub(r"[\W_]+[^\W_]*$", "", common_prefix(each)) for each in (names, *every))
        return title if titles.count(title) == 1 else ""

    def _class_labels(self, names: list[str], given: list[str | None], labels: list[str]) -> list[str]:
        classes = [
            name if label is None else spelling(label)
            for name, label in zip(name_classes(names, labels), given, strict=True)
        ]
        positions = [str(at) for at in range(len(names))]
        unmatched = not any(given) and not set(class_index(classes, labels)) - {None}
        if unmatched and "0" in labels and set(labels) <= set(positions):
            self.warnings.append(
                f"The labels are taken as positions in {option('classes')}: 0 is {quoted(names[0])}, and so on."
            )
            return positions
        from_one = [str(at + 1) for at in range(len(names))]
        shifted = from_one[-1] in labels and set(labels) <= set(from_one) and 2 * len(labels) > len(names)
        if shifted and not any(given) and classes == positions:
            self.warnings.append(
                f"The labels run from 1 to {len(names):,} and the columns from 0, so 1 is taken as {quoted(names[0])}, "
                "and so on."
            )
            return from_one
        if len(set(classes)) < len(classes):
            raise UnclearColumnsError(
                f"Two class columns stand for the same label. Write each as {option('classes', ['COL=LABEL'])}."
            )
        return classes

    def _event(self, classes: list[str]) -> int | None:
        """The class that `positive` names, if it is given."""
        positive = self.roles.reading.positive
        if positive is None:
            return None
        (index,) = class_index(classes, [positive])
        if index is None:
            raise UnclearColumnsError(
                f"{option('positive')} picks one of the classes; these are {listing(classes, 8)}."
            )
        return index


def _against_rest(name: str, column: str, values: Floats, event: int, kind: str) -> Scored:
    """One class's probability as a binary model, `P(name)`. It is a column of the file, unless those hold logits."""
    title, classes = f"P({name})", (f"not {name}", name)
    if SCALES[kind].bounded:
        return Model(title, kind, (column,), classes), np.where(missing_rows(values), np.nan, values[:, event])
    # Invalid rows are still here, and are dropped later.
    with np.errstate(all="ignore"):
        shares = np.exp(values - values.max(axis=1, keepdims=True))
        return Model(title, "probability", (title,), classes), shares[:, event] / shares.sum(axis=1)


def _check_scores(columns: Columns, indexes: list[int], values: Floats, kind: str, hint: str) -> None:
    """Reject the rows that scores of this kind cannot hold. `hint` follows a value that is out of range."""
    scale, rows = SCALES[kind], values.reshape(len(values), len(indexes))
    columns.reject(
        scale.invalid_rows(values),
        lambda row: indexes[scale.faulty_column(rows[row])],
        lambda row: scale.fault_with_hint(rows[row], hint),
    )
