"""A cheap stand-in for the Hessian, which guides the descent and counts degrees of freedom.

Suppose that every item meets a random opponent. The Hessian in the main effects is then that of a
weighted regression with an intercept: dense among the attributes and diagonal among the items, so
a Schur complement inverts it in time linear in the items. All other cells keep only their diagonal.
"""

from typing import Any

import numpy as np
import scipy

from precede._runtime.arrays import Floats
from precede.orders.linear.design import Columns

_MOST_DENSE = 500
_MOST_CELLS = 20_000_000


class Blocks:
    """Which main effects are in the dense block and which are the items, with their columns."""

    def __init__(self, columns: Columns) -> None:
        self.columns, features = columns, columns.design.items
        is_item = np.array([term.kind == "label" for term in features.terms])
        self.item = np.flatnonzero(is_item[features.term])
        room = min(_MOST_DENSE, _MOST_CELLS // max(1, len(self.item)))
        sizes = np.where(is_item, np.inf, features.sizes)
        fits = [sizes[sizes <= size].sum() <= room for size in sizes]
        self.dense = np.flatnonzero(np.array(fits)[features.term])

        x = columns.x
        if x.shape[0] * (len(self.dense) + 1) <= max(4 * x.nnz, 200_000):
            self.x = np.column_stack([x[:, self.dense].toarray(), np.ones(x.shape[0])])
        else:
            self.x = scipy.sparse.hstack([x[:, self.dense], np.ones((x.shape[0], 1))], "csr")
        self.by_item = x[:, self.item].T.tocsr()


class Curvature:
    """The stand-in at one point, with penalties on its diagonal."""

    def __init__(self, blocks: Blocks, by_unit: Floats, penalties: Floats) -> None:
        self.blocks, columns = blocks, blocks.columns
        self.unpenalised = columns.diagonal(by_unit)
        # Without a penalty, attributes and items can explain the same thing. The larger floor on
        # the items then leaves it to the attributes.
        floors = np.full((len(penalties), 1), 1e-10)
        floors[blocks.item] = 1e-6
        self.penalties = np.maximum(penalties, floors * (self.unpenalised[:, 0].mean() + 1e-100))
        self.diagonal = self.unpenalised + self.penalties

        weights = np.bincount(columns.row, by_unit, columns.x.shape[0]) + 1e-100
        weights /= np.maximum(0.5, 1 - weights / weights.sum())  # what the intercept takes back
        weighted = blocks.x * weights[:, None]
        self.diagonal[blocks.item, 0] = blocks.by_item @ weights + self.penalties[blocks.item, 0]
        across = _dense(blocks.by_item @ weighted)
        self.pull = across / self.diagonal[blocks.item, :1]
        schur = _dense(blocks.x.T @ weighted) - across.T @ self.pull
        ridge = np.append(self.penalties[blocks.dense, 0], 0) + 1e-13 * weights.sum()
        self.inverse = np.linalg.inv(schur + np.diag(ridge))

    def solve(self, gradient: Floats) -> Floats:
        """The inverse of the stand-in, times a gradient."""
        dense, item, step = self.blocks.dense, self.blocks.item, gradient / self.diagonal
        solved = self.inverse @ (np.append(gradient[dense, 0], 0) - gradient[item, 0] @ self.pull)
        step[dense, 0] = solved[:-1]
        step[item, 0] -= self.pull @ solved
        return step

    def variances(self) -> Floats:
        """The diagonal of the inverse."""
        variances = 1 / self.diagonal
        variances[self.blocks.dense, 0] = self.inverse.diagonal()[:-1]
        variances[self.blocks.item, 0] += (self.pull @ self.inverse * self.pull).sum(axis=1)
        return variances


def _dense(matrix: Any) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
