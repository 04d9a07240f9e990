"""Array types, the sigmoid, and cache-sized chunks spread over the cores."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

EPSILON = float(np.finfo(np.float64).eps)
LARGEST = 1e300
"""Unbounded values saturate here, so that no later step meets an infinity."""
Z95 = 1.959963984540054
_CHUNK_VALUES = 1 << 16
_THREADS = min(os.cpu_count() or 1, 8)

T = TypeVar("T")
R = TypeVar("R")


def sigmoid(z: Floats) -> Floats:
    with np.errstate(over="ignore"):
        p: Floats = 1 / (1 + np.exp(-z))
    return p


def softplus(z: Floats) -> Floats:
    """ln(1 + e^z), without overflow."""
    result: Floats = np.maximum(z, 0) + np.log1p(np.exp(-np.abs(z)))
    return result


def logit(p: Floats) -> Floats:
    """Log-odds; infinite at exactly 0 and 1."""
    with np.errstate(divide="ignore"):
        return np.log(p / (1 - p))


def dot(a: NDArray[Any], b: NDArray[Any]) -> float:
    """A dot product that leaves BLAS's thread pool asleep: it would compete with the chunks' threads."""
    return float(np.einsum("i,i", a, b))


def sums_by(slot: Ints, values: NDArray[Any], slots: int) -> Floats:
    return np.asarray(np.bincount(slot, values, slots), dtype=np.float64)


def weighted_quantiles(ascending: Floats, mass: Floats, shares: Floats) -> Floats:
    """For each share, the lowest value at or below which that share of the mass lies."""
    below = np.cumsum(mass)
    index = np.searchsorted(below, shares * below[-1] * (1 - 1e-12))
    values: Floats = ascending[np.minimum(index, len(ascending) - 1)]
    return values


def pool_violators(hits: Floats, mass: Floats) -> tuple[Ints, Floats]:
    """Isotonic regression of hits / mass: where each block starts, and its rate."""
    from scipy.optimize import isotonic_regression

    blocks = isotonic_regression(hits / mass, weights=mass).blocks[:-1]
    # The sums give rates such as 1/2 exactly, where SciPy's running means are off by a rounding.
    rates = np.add.reduceat(hits, blocks) / np.add.reduceat(mass, blocks)
    distinct = np.concatenate([[True], np.diff(np.maximum.accumulate(rates)) > 0])
    return blocks[distinct], np.minimum(rates[distinct], 1.0)


def in_parallel(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`work` on each item, in order. NumPy releases the GIL, so threads use every core."""
    with ThreadPoolExecutor(_THREADS) as pool:
        return list(pool.map(work, items))


def _over_chunks(work: Callable[[slice], R], shape: tuple[int, ...]) -> list[R]:
    rows = max(1, _CHUNK_VALUES // (shape[1] if len(shape) > 1 else 1))
    chunks = [slice(start, start + rows) for start in range(0, max(shape[0], 1), rows)]
    return in_parallel(work, chunks) if len(chunks) > 4 else [work(chunk) for chunk in chunks]


def sum_chunks(work: Callable[..., Any], *arrays: NDArray[Any]) -> Floats:
    """The sum of `work` over row chunks. It adds in a fixed order, so threads never change the result."""
    parts = _over_chunks(lambda rows: work(*(array[rows] for array in arrays)), arrays[0].shape)
    return np.asarray(np.sum(parts, axis=0), dtype=np.float64)


def map_chunks(work: Callable[[Floats], Floats], values: Floats) -> Floats:
    """`work(values)` for a row-wise function, without full-size temporaries."""
    if values.size <= _CHUNK_VALUES:
        return work(values)
    result = np.empty((len(values), *work(values[:1]).shape[1:]))
    _over_chunks(lambda rows: result.__setitem__(rows, work(values[rows])), values.shape)
    return result
