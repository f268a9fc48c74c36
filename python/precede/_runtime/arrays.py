"""The kinds of array that pass between modules, and spans within flat arrays."""

from collections.abc import Iterator
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]
Positions: TypeAlias = NDArray[np.int64]
Codes: TypeAlias = NDArray[np.int32]

BATCH_CELLS, MOST_CELLS = 1 << 19, 20_000_000
"""In an array that is copied many times over, and in one that is only a step on the way."""
MOST_DENSE = 500
"""The side of a matrix that may be factorised at every step of a fit."""
MOST_PAIRED = 1000
"""How many things are compared pair by pair. Of more, so many are a sample."""

_T = TypeVar("_T", bound=np.generic)


def read_only(array: NDArray[_T]) -> NDArray[_T]:
    """A view of `array` that refuses writes."""
    view = array.view()
    view.flags.writeable = False
    return view


def offsets_of(lengths: Positions | Flags) -> Positions:
    """Where each of some spans starts when they lie end to end, and where the last ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def ranges(starts: Positions, lengths: Positions) -> Positions:
    """The positions in several spans, end to end.

    >>> ranges(np.array([5, 0]), np.array([2, 3]))
    array([5, 6, 0, 1, 2])
    """
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def first_rows(group: Positions) -> Positions:
    """Where each group first appears, if groups are numbered as they appear."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(group), prepend=-1))


def rounded(scores: Floats) -> Floats:
    """Scores of about unit size on a grid of 2⁻³⁰, so that rounding error can't break a tie."""
    return np.rint(scores * 2.0**30) / 2.0**30


def batches(height: int, width: int) -> Iterator[slice]:
    """Runs of rows that are small enough to be copied many times over."""
    size = max(BATCH_CELLS // max(width, 1), 1)
    return (slice(start, start + size) for start in range(0, height, size))


def sums_by(group: NDArray[np.integer], values: Floats, size: int = 0) -> Floats:
    """The sum of the values in each of at least `size` groups."""
    return np.bincount(group, values, size).astype(float, copy=False)
