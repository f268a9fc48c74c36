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


def field_sizes(orders: Orders) -> Floats:
    """How many items each order ranks, the unlisted ones of a top-k ballot included."""
    top_k = orders.unranked == "last"
    return (
        np.full(len(orders), float(len(orders.labels))) if top_k else orders.lengths.astype(float)
    )


def earliness(orders: Orders, pad: int) -> Floats:
    """Each entry's earliness."""
    sizes = field_sizes(orders)
    return (orders.per_entry((sizes + 1) / 2) - orders.rank) / orders.per_entry(sizes + pad)


def places(orders: Orders, pad: int) -> Places:
    """Sum earliness by item, in time linear in the listed entries."""
    size = len(orders.labels)
    weights = orders.per_entry(orders.weights)
    early = earliness(orders, pad)
    squares = weights @ early**2
    if orders.unranked == "last":
        # Every item starts in each ballot's last tie, and the listed ones then move up.
        last = -orders.lengths / 2 / (size + pad)
        moves = sums_by(orders.item, weights * (early - orders.per_entry(last)), size)
        totals, counts = moves + orders.weights @ last, np.full(size, orders.weights.sum())
        squares += orders.weights @ ((size - orders.lengths) * last**2)
    else:
        totals = sums_by(orders.item, weights * early, size)
        counts = sums_by(orders.item, weights, size)
    return Places(counts, totals / np.where(counts > 0, counts, 1), float(squares))
