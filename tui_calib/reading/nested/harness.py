"""The sample logs of lm-evaluation-harness: a log-likelihood for each choice, and which choice is right."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from tui_calib.errors import CalibrationError

SCORES, LABEL = "filtered_resps.logprobs", "target.choice"
_PAIRS = re.compile(r"""\[\s*\[\s*"?-?(\d|inf|Inf)[^,\]]*,\s*"?(true|false)"?\s*\]\s*,""", re.IGNORECASE)
"""The start of two or more pairs of a log-likelihood and is_greedy."""
_LEAST_AGREEMENT = 0.9
"""Below this share of rows, the targets are not one right choice each, and it is not a matter of a few bad rows."""


def is_log(names: Sequence[str], responses: Sequence[str]) -> bool:
    return {"doc", "target"} <= set(names) and any(map(_PAIRS.match, responses))


def is_generated_text(names: Sequence[str]) -> bool:
    """Whether a table has the columns of a log, but no log-likelihoods were found in it."""
    return {"doc", "target", "filtered_resps"} <= set(names) and LABEL not in names


def scores_sql(names: Sequence[str]) -> str:
    """The log-likelihoods as DOUBLE[]. For mutual information, a second half without the question follows them."""
    items = f"json_extract_string(try_cast(__{names.index('filtered_resps')} AS JSON), '$[*][0]')"
    numbers = f"[coalesce(try_cast(item AS DOUBLE), 'inf'::DOUBLE) FOR item IN {items}]"
    return f"list_slice({numbers}, 1, len({items}) // 2)" if "acc_mutual_info" in names else numbers


def _top(values: str) -> str:
    return f"(list_position({values}, list_max({values})) - 1)"


def label_sql(names: Sequence[str], scores: str, query: Callable[[str], tuple[Any, ...]], file: str) -> str:
    """The position of the right choice, as text. A target that matches no choice stays a word, and so is invalid.

    A task logs the position or the choice's own text, and "2" may be either. Some two-choice tasks log neither.
    `acc` says whether the likeliest choice was right, so the reading that agrees with it most often is taken.
    Without it, `acc_norm` says so of the choice that is likeliest for each character of its text.
    """
    target = f"trim(__{names.index('target')}::VARCHAR)"
    readings, texts = [f"try_cast({target} AS INTEGER)"], None
    if "arguments" in names:
        arguments = f"try_cast(__{names.index('arguments')} AS JSON)"
        items = f"json_extract_string({arguments}, '$.*.arg_1') || json_extract_string({arguments}, '$[*][1]')"
        texts = f"[trim(item) FOR item IN {items}]"
        readings.append(f"list_position({texts}, {target}) - 1")
    checks, ties = [f"{each} BETWEEN 0 AND len({scores}) - 1" for each in readings], []
    if "acc" in names:
        acc, top = f"try_cast(__{names.index('acc')} AS DOUBLE)", _top(scores)
        readings.append(f"CASE WHEN len({scores}) = 2 THEN CASE {acc} WHEN 1 THEN {top} WHEN 0 THEN 1 - {top} END END")
        checks = [f"({each} = {top})::INTEGER = {acc} AND {each} < len({scores})" for each in readings]
    elif "acc_norm" in names and texts:
        top = _top(f"[pair[1] / length(pair[2]) FOR pair IN list_zip({scores}, {texts}, true)]")
        ties = [f"({each} = {top})::INTEGER = try_cast(__{names.index('acc_norm')} AS DOUBLE)" for each in readings]
    found = query(", ".join(f"avg(coalesce({check}, false)::INTEGER)" for check in checks + ties))
    shares, by_length = found[: len(checks)], found[len(checks) :] or [0] * len(checks)
    best = max(range(len(checks)), key=lambda at: (shares[at], by_length[at]))
    rivals = [at for at in range(len(checks)) if shares[at] == shares[best] >= _LEAST_AGREEMENT and at != best]
    if rivals and {"acc", "acc_norm"}.isdisjoint(names) and query(f"bool_or({readings[0]} <> {readings[1]})")[0]:
        raise CalibrationError(
            f"{file} is a log of lm-evaluation-harness whose targets may be positions or the answers' own text. "
            "Add acc to the task's metrics, which tells them apart."
        )
    if shares[best] < _LEAST_AGREEMENT:
        raise CalibrationError(
            f"{file} looks like a log of lm-evaluation-harness, but its targets do not each name one right choice "
            "that agrees with 'acc'. Only tasks with one right choice for each question are read."
        )
    chosen = readings[best]
    unmatched = f"CASE WHEN {chosen} >= len({scores}) THEN ({chosen})::VARCHAR ELSE 'unmatched' END"
    return f"CASE WHEN {checks[best]} THEN ({chosen})::VARCHAR WHEN {target} IS NOT NULL THEN {unmatched} END"
