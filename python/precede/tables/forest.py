"""A forest of extremely randomised trees, for several targets at once.

Geurts, Ernst and Wehenkel, "Extremely Randomized Trees" (2006). Thresholds are drawn among a
column's ranks, so that a long tail does not take them all. Each tree leaves out one fold of the
rows, and so every row has an out-of-bag prediction.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from precede import _core
from precede._runtime.arrays import MOST_DENSE, Codes, Floats, Positions, batches, offsets_of
from precede.tables.folds import FOLDS
from precede.tables.hashing import combine
from precede.tables.sparse import of_rows

TREES = 100


@dataclass(frozen=True)
class ExtraTrees:
    """The trees end to end, each of some `sizes` and laid out as in rust/src/tables/forest.rs."""

    sizes: Positions
    features: NDArray[np.int16]
    thresholds: NDArray[np.float32]
    leaves: NDArray[np.float16]
    """A row for each leaf, and a column for each target."""

    @classmethod
    def grown(
        cls, table: Floats, targets: Floats, weights: Floats, seed: int, tried: float = 1
    ) -> tuple[Self, Floats]:
        """From targets of about unit size. Also gives each row's out-of-bag prediction.

        Rows that are alike share a fold. Each node tries this share of the columns.
        """
        ranks, values = _ranked(table)
        keys = combine(ranks.astype(np.int64), np.arange(table.shape[1])).sum(axis=1)
        rows, unit = np.argsort(keys), np.unique(keys, return_inverse=True)[1]
        rng = np.random.default_rng(seed)
        folds = [rng.permutation(unit.max() + 1) % FOLDS for _ in range(TREES // FOLDS)]
        is_out = np.concatenate([each[unit] == np.arange(FOLDS)[:, None] for each in folds])
        bags = (weights / weights.sum() * ~is_out).take(rows, axis=1).astype(np.float32)
        examples = ranks[rows], targets[rows].clip(-1e4, 1e4).astype(np.float32, order="C"), bags
        trees = _core.grow_forest(*examples, 2 / MOST_DENSE, tried, seed)
        features, cuts, leaves = map(np.concatenate, zip(*trees, strict=True))
        below, split = cuts.astype(np.int64), features[features >= 0]
        low, high = values[below, split], values[np.minimum(below + 1, len(values) - 1), split]
        forest = cls(
            np.array([len(tree[0]) for tree in trees]),
            features.astype(np.int16),
            (low + (cuts - below) * (high - low)).astype(np.float32),
            leaves.reshape(-1, targets.shape[1]).astype(np.float16),
        )
        return forest, forest(table, is_out.T)

    def __call__(self, table: Floats, counted: NDArray[np.bool_] | None = None) -> Floats:
        """The mean of the trees for each row, or of those that are `counted` for it."""
        (nodes, leaf), means = self._nodes, np.empty((len(table), self.leaves.shape[1]))
        for rows in batches(len(table), len(self.sizes)):
            inputs = table[rows].astype(np.float32).astype(float, order="C")
            at = leaf[_core.find_leaves(*nodes, inputs)].reshape(len(inputs), -1)
            shares = np.ones(at.shape) if counted is None else counted[rows]
            shares = shares / shares.sum(axis=1, keepdims=True)
            means[rows] = of_rows(at, shares, len(self.leaves)) @ self.leaves.astype(float)
        return means

    @cached_property
    def _nodes(self) -> tuple[tuple[Codes, Codes, Floats, Codes], Positions]:
        """The arrays of rust/src/tables/trees.rs, and each node's row of the `leaves`."""
        roots, is_split = offsets_of(self.sizes)[:-1].astype(np.int32), self.features >= 0
        splits, values = offsets_of(is_split)[:-1], np.zeros(len(is_split))
        values[is_split] = self.thresholds
        first = 2 * splits + (roots + 1 - 2 * splits[roots]).repeat(self.sizes)
        children = np.add.outer(first, [0, 1]).astype(np.int32).ravel()
        leaf = np.arange(len(self.leaves))[np.cumsum(~is_split).clip(1) - 1]
        return (roots, self.features.astype(np.int32), values, children), leaf


def _ranked(table: Floats) -> tuple[NDArray[np.float32], Floats]:
    """Each cell's place among its column's distinct values, and those values, padded."""
    ranks, values = np.empty(table.shape, np.float32), np.zeros(table.shape)
    for at, column in enumerate(table.T.astype(np.float32)):
        distinct, ranks[:, at] = np.unique(column, return_inverse=True)
        values[: len(distinct), at] = distinct
    return ranks, values
