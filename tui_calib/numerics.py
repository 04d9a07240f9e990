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
"""Half a megabyte of doubles: a chunk and its temporaries stay in a core's cache."""
_THREADS = min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, 8)
"""The cores that this process may use. Beyond 8, memory and not arithmetic is the limit."""

T = TypeVar("T")
R = TypeVar("R")


def is_masked(values: Any) -> bool:
    """Whether it is a masked array that hides a value, which `np.asarray` would bring back."""
    return isinstance(values, np.ndarray) and bool(np.any(getattr(values, "mask", False)))


def sigmoid(z: Floats) -> Floats:
    with np.errstate(over="ignore"):
        p: Floats = 1 / (1 + np.exp(-z))
    return p


def below_maximum(logits: Floats) -> Floats:
    """Each row less its highest value, in a new array."""
    x = np.clip(logits, -LARGEST, LARGEST)
    x -= x.max(axis=1, keepdims=True)
    return x


def softmax(logits: Floats) -> Floats:
    shares = np.exp(below_maximum(logits))
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def softplus(z: Floats) -> Floats:
    """ln(1 + e^z), without overflow."""
    result: Floats = np.maximum(z, 0) + np.log1p(np.exp(-np.abs(z)))
    return result


def logit(p: Floats) -> Floats:
    """Log-odds; infinite at exactly 0 and 1."""
    with np.errstate(divide="ignore"):
        return np.log(p / (1 - p))


def student_ratio(degrees: float, z: float) -> float:
    """t / z, for Student's t with the same tail as the normal z, on at least one degree of freedom."""
    from scipy.special import ndtr, stdtrit

    return float(stdtrit(max(degrees, 1.0), float(ndtr(z)))) / z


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
    """Isotonic regression of hits / mass: where each block starts, and its rate.

    SciPy's runs two to five times as fast, but takes half a second to import: more than this one takes in a whole
    report of 10 million rows. It would also leave equal neighbours apart. The tests hold the two equal.
    """
    starts = np.arange(len(hits))
    # Any run that does not rise lies within one block, so all such runs can be pooled at once.
    while len(starts) > 32:
        rates = hits / mass
        rises = np.flatnonzero(np.concatenate([[True], rates[1:] > rates[:-1]]))
        # Once a round pools next to nothing, the plain loop below is quicker.
        if len(rises) > 0.98 * len(starts):
            break
        starts, hits, mass = starts[rises], np.add.reduceat(hits, rises), np.add.reduceat(mass, rises)
    blocks: list[tuple[int, float, float]] = []
    for start, hit, weight in zip(starts.tolist(), hits.tolist(), mass.tolist(), strict=True):
        block = (start, hit, weight)
        while blocks and blocks[-1][1] / blocks[-1][2] >= block[1] / block[2]:
            last = blocks.pop()
            block = (last[0], last[1] + block[1], last[2] + block[2])
        blocks.append(block)
    return np.array([block[0] for block in blocks]), np.minimum([block[1] / block[2] for block in blocks], 1.0)


def in_parallel(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`work` on each item, in order. NumPy releases the GIL, so threads use every core."""
    with ThreadPoolExecutor(_THREADS) as pool:
        return list(pool.map(work, items))


def over_chunks(work: Callable[[slice], R], shape: tuple[int, ...]) -> list[R]:
    """`work` on each cache-sized run of the rows of an array of this shape, in order."""
    rows = max(1, _CHUNK_VALUES // (shape[1] if len(shape) > 1 else 1))
    chunks = [slice(start, start + rows) for start in range(0, max(shape[0], 1), rows)]
    return in_parallel(work, chunks) if len(chunks) > 4 else [work(chunk) for chunk in chunks]


def sum_chunks(work: Callable[..., Any], *arrays: NDArray[Any]) -> Floats:
    """The sum of `work` over row chunks. It adds in a fixed order, so threads never change the result."""
    parts = over_chunks(lambda rows: work(*(array[rows] for array in arrays)), arrays[0].shape)
    return np.asarray(np.sum(parts, axis=0), dtype=np.float64)


def compress(mask: Mask, values: NDArray[Any]) -> NDArray[Any]:
    """`values[mask]`, several times faster for a random mask, and with no full-size index."""
    result, filled = np.empty((np.count_nonzero(mask), *values.shape[1:]), values.dtype), 0
    for start in range(0, len(mask), _CHUNK_VALUES):
        index = np.flatnonzero(mask[start : start + _CHUNK_VALUES])
        np.take(values[start : start + _CHUNK_VALUES], index, 0, result[filled : filled + len(index)], "clip")
        filled += len(index)
    return result


def place(into: NDArray[Any], mask: Mask, values: NDArray[Any]) -> None:
    """`into[mask] = values`: the reverse of `compress`, and as much faster."""
    taken = 0
    for start in range(0, len(mask), _CHUNK_VALUES):
        index = start + np.flatnonzero(mask[start : start + _CHUNK_VALUES])
        into[index] = values[taken : taken + len(index)]
        taken += len(index)


def look_up(table: Ints, codes: Ints) -> Ints:
    """`table[codes]`, without widening every small code to a full-size index."""
    return np.concatenate(over_chunks(lambda rows: table.take(codes[rows].astype(np.intp)), codes.shape))


def map_chunks(work: Callable[[Floats], Floats], values: Floats) -> Floats:
    """`work(values)` for a row-wise function, without full-size temporaries."""
    if values.size <= _CHUNK_VALUES:
        return work(values)
    result = np.empty((len(values), *work(values[:1]).shape[1:]))
    over_chunks(lambda rows: result.__setitem__(rows, work(values[rows])), values.shape)
    return result
