"""Folds for cross-validation, of orders, items, rows or columns alike."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from precede._runtime.arrays import Floats, Positions

FOLDS = 5

_MOST_COPIES = 10**9 - 1  # NumPy's bound on a hypergeometric draw


def fold_of(size: int, count: int = FOLDS, seed: int | None = None) -> Positions:
    """The fold of each of `size` things: at random, or in turn if they are already shuffled."""
    turns = np.arange(size) if seed is None else np.random.default_rng(seed).permutation(size)
    return turns % count


def held_out(weights: Floats, units: Positions | None, count: int, seed: int) -> Iterator[Floats]:
    """The weight that each of up to `count` folds holds out of each example.

    Examples that share one of the `units` stay together. With no units, a weight is that many
    copies, and each goes to a fold of its own.

    >>> [held.sum().item() for held in held_out(np.array([4.0, 2.0]), None, 3, seed=0)]
    [2.0, 2.0, 2.0]
    """
    if units is not None:
        present, unit = np.unique(units[weights > 0], return_inverse=True)
        fold = np.full(len(weights), -1)
        fold[weights > 0] = fold_of(len(present), count, seed)[unit]
        yield from (weights * (fold == at) for at in range(min(count, len(present))))
        return
    rng = np.random.default_rng(seed)
    total = copies(weights)
    left = total.copy()
    count = min(count, int(total.sum()))
    for size in (total.sum() + np.arange(count)) // count:
        drawn = rng.multivariate_hypergeometric(left, size)
        left -= drawn
        yield weights * (drawn / total.clip(1))


def splits_groups(parts: Any, groups: Any) -> bool:
    """Whether any group has examples in more than one of some parts."""
    pairs = np.unique(np.stack([groups, parts]), axis=1)
    return len(np.unique(pairs[0])) < pairs.shape[1]


def copies(weights: Floats) -> Positions:
    """How many copies each count stands for. A fractional one is shared evenly among them."""
    most = max(1, _MOST_COPIES // max(1, len(weights)))
    scale = 1 if weights.sum() + len(weights) < _MOST_COPIES else most / weights.max()
    return np.maximum(np.rint(weights * scale), weights > 0).astype(np.int64)


def effective_size(weights: Floats, units: Positions | None) -> float:
    """How many independent units there are. Uneven ones count for fewer, by Kish's formula."""
    if units is None:
        return float(copies(weights).sum())
    sizes = np.bincount(units, weights / weights.max())
    return float(sizes.sum() ** 2 / (sizes @ sizes))


def freedom(weights: Floats, units: Positions | None) -> float:
    """The degrees of freedom of an interval over the units."""
    return max(effective_size(weights, units) - 1, 2)
