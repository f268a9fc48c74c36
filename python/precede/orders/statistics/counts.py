"""Pair counts: how often one value of an attribute, or one item, precedes another."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from precede import _core
from precede._runtime.arrays import Codes, Floats, Positions
from precede.orders.data.dataset import Orders


class Counts(NamedTuple):
    """A sparse table over codes from 1, laid out as `Counts` in rust/src/orders/pairs/mod.rs."""

    offsets: Positions
    columns: Codes
    pairs: Floats
    listed: Floats
    items: Floats


def count_pairs(orders: Orders, codes: Codes, sizes: Sequence[int]) -> list[Counts]:
    """A table for each row of `codes`, which holds a code from 1 to its size, or 0 if missing."""
    with_missing = [size + 1 for size in sizes]
    counted = _core.count_pairs(orders.flat, codes, with_missing, orders.is_top_k)
    return [Counts(*parts) for parts in counted]


def wins(orders: Orders) -> Floats:
    """The full table of how often each item precedes each other.

    >>> wins(Orders([["a", "b"], ["b", "a"]], weights=[3, 1]))
    array([[0., 3.],
           [1., 0.]])
    """
    size = len(orders.labels)
    codes = np.arange(1, size + 1, dtype=np.int32)[None]
    (counts,) = count_pairs(orders.without_attributes(), codes, [size])
    return _core.dense_counts(counts).reshape(size + 1, size + 1)[1:, 1:]
