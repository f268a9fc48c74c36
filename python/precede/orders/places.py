"""Ranks as numbers that can be averaged over orders of different lengths."""

from typing import NamedTuple

import numpy as np

from precede._runtime.arrays import Floats, sums_by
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
    early, weights = earliness(orders, pad), orders.per_entry(orders.weights)
    # On a top-k ballot every item starts among the unlisted, and the listed ones then move up.
    last = -orders.lengths / 2 / (len(orders.labels) + pad) * orders.is_top_k
    moves = early - orders.per_entry(last) if orders.is_top_k else early
    totals = sums_by(orders.item, weights * moves, len(orders.labels)) + orders.weights @ last
    squares = weights @ early**2 + orders.weights @ (orders.unlisted * last**2)
    counts = orders.exposure()
    return Places(counts, totals / np.where(counts > 0, counts, 1), float(squares))
