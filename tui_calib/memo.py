"""Answers that take a pass over the rows, kept so that a redraw can ask for them again."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

F = TypeVar("F", bound=Callable[..., Any])


def remembered(function: F) -> F:
    """Keep each answer for as long as the first argument lives: a study or some rows, which never change.

    The answer is shared, so it should be immutable, and it must not refer to that argument.
    """
    answers: WeakKeyDictionary[object, dict[Hashable, object]] = WeakKeyDictionary()

    @wraps(function)
    def answer(owner: object, *arguments: Hashable) -> object:
        known = answers.setdefault(owner, {})
        if arguments not in known:
            known[arguments] = function(owner, *arguments)
        return known[arguments]

    return cast(F, answer)
