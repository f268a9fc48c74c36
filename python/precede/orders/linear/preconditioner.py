"""A cheap approximation of the Hessian, which preconditions L-BFGS and counts degrees of freedom.

Suppose that every item meets a random opponent. The Hessian in the main effects is then that of a
weighted regression with an intercept: dense among the attributes and diagonal among the items, so
a Schur complement inverts it in time linear in the items. All other cells keep only their diagonal.
Where the schedule is not random, its slow modes are corrected for, as on a coarse grid.
An item's knots are tridiagonal, and are eliminated before its level.
"""

import math
from functools import partial

import numpy as np

from precede._runtime.arrays import Floats, Positions, sums_by
from precede.orders.linear.design import ModelMatrix
from precede.orders.linear.drift import Smoother
from precede.orders.linear.penalty import Penalty
from precede.tables.csr import Csr, cross, gram_of

_DEAR = 20_000
_MOST_DENSE = 500
_MOST_CELLS = 20_000_000


class Blocks:
    """Which main effects are in the dense block and which are the items, with their columns."""

    def __init__(self, columns: ModelMatrix, knot: Positions | None = None) -> None:
        self.columns, self.knot, features = columns, knot, columns.design.items
        self.item = features.columns_of("label")
        room = min(_MOST_DENSE, _MOST_CELLS // max(1, len(self.item)))
        sizes = np.where([term.kind == "label" for term in features.terms], np.inf, features.sizes)
        fits = [sizes[sizes <= size].sum() <= room for size in sizes]
        self.dense = np.flatnonzero(np.array(fits, bool)[features.term])

        x, rows = columns.x, columns.x.shape[0]
        self.x: Csr | Floats = x.take_columns(self.dense).with_ones()
        if rows * (len(self.dense) + 1) <= max(4 * len(x.cells), 50_000):
            self.x = self.x.toarray()
        self.items = x.take_columns(self.item)
        # With fixed attributes an item is one row, and most of the algebra is not needed.
        self.own, self.own_x = None, self.x
        if len(self.items.cells) == len(self.item):
            self.own = self.items.rows[np.argsort(self.items.columns)]
            self.own_x = self.x.take(self.own) if isinstance(self.x, Csr) else self.x[self.own]
        self._grams: dict[str, tuple[Floats, Floats]] = {}

    def sums_by_item(self, weights: Floats) -> Floats:
        """For each item, the weighted sum of its rows of the dense block."""
        if isinstance(self.x, Csr):
            return cross(self.items, Csr.diagonal(weights), self.x)
        return self.items.scaled(weights).transposed_times(self.x)

    def gram(self, name: str, x: Csr | Floats, weights: Floats) -> Floats:
        """`gram_of`; or the last one rescaled, if it is dear and the weights kept their ratios."""
        shares = weights / (total := weights.sum() + 1e-300)
        last = self._grams.get(name)
        if last is None or math.prod(x.shape) < _DEAR or np.abs(shares - last[0]).sum() > 0.2:
            last = self._grams[name] = shares, gram_of(x, shares)
        return total * last[1]


class Preconditioner:
    """The approximation at one point, with a penalty on its diagonal."""

    def __init__(self, blocks: Blocks, by_profile: Floats, penalty: Penalty) -> None:
        self.blocks, columns, item = blocks, blocks.columns, blocks.item
        unpenalised = columns.diagonal(by_profile)
        self.ridge = floored(penalty.diagonal, unpenalised, item)
        self.diagonal, own = unpenalised + self.ridge, self.ridge[item, 0]
        own = own if penalty.draws is None else own + penalty.draws.diagonal

        weights = sums_by(columns.row, by_profile, columns.x.shape[0]) + 1e-100
        rivals = weights if not len(item) else blocks.items @ (weights @ blocks.items)
        # What the intercept takes back.
        weights *= (gains := 1 / np.maximum(0.5, 1 - rivals / weights.sum()))
        ridge = np.append(self.ridge[blocks.dense, 0], 0) + 1e-13 * weights.sum()
        totals = left = weights @ blocks.items
        self.smoother = None
        if penalty.drift is not None and blocks.knot is not None:
            information = sums_by(blocks.knot, by_profile * gains[columns.row])
            self.smoother = Smoother(penalty.drift, information)
            left = self.smoother.effective.clip(1e-100)
        self.diagonal[item, 0] = left + own
        # An item's cells of the Hessian, over its diagonal, are its share of its mean attributes.
        self._shares = left / self.diagonal[item, 0]
        if blocks.own is None:
            self._means: Csr | Floats = blocks.sums_by_item(weights) / totals[:, None]
            schur = gram_of(blocks.x, weights) - gram_of(self._means, totals - own * self._shares)
        else:
            self._means = blocks.own_x
            weights[blocks.own] = own * self._shares
            schur = blocks.gram("rows", blocks.x, weights)
        self.inverse = np.linalg.inv(schur + np.diag(ridge))

        self._modes = None if penalty.modes is None else penalty.modes.vectors
        if penalty.modes is not None:
            # The games hold a slow mode only by its eigenvalue times what the diagonal says.
            whole, mixed, held = np.array([totals, left, own]) @ penalty.modes.vectors**2
            self.information = 1 / (1 / mixed + (1 / penalty.modes.eigenvalues - 1) / whole)
            alone = self.ridge[item[0], 0]
            held = alone + (held - alone) * penalty.modes.eigenvalues
            self.coarse = 1 / (self.information + held - penalty.relief) - 1 / (mixed + held)

    def solve(self, point: Floats) -> Floats:
        """Its inverse, times a gradient."""
        dense, item, size = self.blocks.dense, self.blocks.item, self.diagonal.size
        gradient = point[:size].reshape(self.diagonal.shape)
        step, of_dense = gradient / self.diagonal, np.append(gradient[dense, 0], 0)
        of_items = passed = gradient[item, 0]
        if smoother := self.smoother:
            passed = of_items - smoother.knots.totals(smoother.shares * point[size:])
        solved = self.inverse @ (of_dense - (of_items - passed * (1 - self._shares)) @ self._means)
        step[dense, 0], predicted = solved[:-1], self._means @ solved
        own = passed / self.diagonal[item, 0] - self._shares * predicted
        if self._modes is not None:
            own += self._modes @ (self.coarse * (passed @ self._modes))
        step[item, 0] = own
        if not smoother:
            return step.ravel()
        taken_back = smoother.shares * (own + predicted)[smoother.knots.item]
        return np.append(step, smoother.solve(point[size:]) - taken_back)

    def loadings(self) -> Floats:
        """How each main effect moves with each of the dense block's, and with the intercept."""
        blocks, loadings = self.blocks, np.zeros((len(self.diagonal), len(self.inverse)))
        loadings[blocks.dense, np.arange(len(blocks.dense))] = 1
        loadings[blocks.item] = -self._shares[:, None] * _dense(self._means)
        return loadings

    def variances(self) -> Floats:
        """The diagonal of its inverse, but for slow modes. Items share the dense block's part."""
        variances, item = 1 / self.diagonal, self.blocks.item
        variances[self.blocks.dense, 0] = self.inverse.diagonal()[:-1]
        square = gram_of if self.blocks.own is None else partial(self.blocks.gram, "items")
        shared = np.vdot(self.inverse, square(self._means, self._shares**2))
        variances[item, 0] += shared / max(1, len(item))
        return variances


def floored(ridge: Floats, unpenalised: Floats, items: Positions) -> Floats:
    """A ridge that makes a Hessian with this diagonal invertible.

    Without a penalty, attributes and items can explain the same thing. The larger floor on the
    items then leaves it to the attributes.
    """
    floors = np.full((len(ridge), 1), 1e-10)
    floors[items] = 1e-6
    return np.maximum(ridge, floors * (unpenalised[:, 0].mean() + 1e-100))


def _dense(matrix: Csr | Floats) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
