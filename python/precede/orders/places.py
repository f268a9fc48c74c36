"""Ranks as numbers that can be averaged over orders of different lengths."""

from typing import NamedTuple

import numpy as np

from precede import _core
from precede._runtime.arrays import Floats
from precede.orders.dataset import Orders


class Places(NamedTuple):
    """Earliness, which is (middle rank - rank) / (length + pad), summed for each item."""

    weights: Floats
    means: Floats
    squares: float
    """The weighted sum of squares over all items."""


def earliness(orders: Orders, pad: int) -> Floats:
    """Each entry's earliness."""
    sizes = orders.lengths + orders.unlisted
    return (orders.per_entry((sizes + 1) / 2) - orders.rank) / orders.per_entry(sizes + pad)


def places(orders: Orders, pad: int) -> Places:
    """Sum the earliness of items that have no attributes, in time linear in the listed entries."""
    counts, totals, squares = _core.sum_places(
        orders.flat, len(orders.labels), orders.is_top_k, pad
    )
    counts = orders.exposure() if orders.is_top_k else counts
    return Places(counts, totals / np.where(counts > 0, counts, 1), squares)
