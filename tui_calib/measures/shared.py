"""Work that several metrics, or several methods, have in common."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

Subject = TypeVar("Subject")
Result = TypeVar("Result")


def once_each(compute: Callable[[Subject], Result]) -> Callable[[Subject], Result]:
    """Keeps each result for as long as its argument lives. The result must not refer to the argument."""
    results: WeakKeyDictionary[Subject, Result] = WeakKeyDictionary()

    @wraps(compute)
    def cached(subject: Subject) -> Result:
        if subject not in results:
            results[subject] = compute(subject)
        return results[subject]

    return cached
