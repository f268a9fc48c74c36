"""How far the coefficients could be off, with a whole order, or a cluster of them, as the unit.

The covariance is the sandwich M⁻¹ (J + φ Λ) M⁻¹. M is the Hessian with the penalties Λ, and J
sums the outer product of each unit's gradient. The prior's part, φ Λ, is what keeps an interval
wide where shrinkage, not data, holds an estimate in place.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from precede._runtime.arrays import Floats, Positions
from precede.orders.dataset import Orders
from precede.orders.linear.design import Design, ModelMatrix
from precede.orders.linear.losses import Loss, pair_count
from precede.orders.linear.penalty import Penalty
from precede.orders.linear.preconditioner import Blocks, Preconditioner
from precede.orders.linear.profiles import Profiles
from precede.tables.encoding import Features
from precede.tables.folds import effective_size

MOST_EXACT = 2500
_MOST_PAIRS = 300_000_000
_MODEL_UNITS = 2.0
"""The model's own variance, φ times the Hessian, counts for as much as this many units."""


@dataclass(frozen=True)
class Uncertainty:
    """The covariance of the centred effects, flattened: in full for some, else the diagonal."""

    exact: Positions
    covariance: Floats
    variances: Floats
    """Zero where the covariance is exact."""

    def of(self, contrasts: Any) -> Floats:
        """The variance of each row of a sparse matrix times the effects."""
        rows = contrasts[:, self.exact]
        touched = np.flatnonzero(np.diff(rows.indptr))
        variances = contrasts.power(2) @ self.variances
        variances[touched] += (rows[touched] * (rows[touched] @ self.covariance)).sum(axis=1)
        return variances.clip(0)


def uncertainty(
    orders: Orders,
    loss_type: Callable[[Orders], Loss],
    design: Design,
    coefficients: Floats,
    penalty: Penalty,
    clusters: Positions | None = None,
    robust: bool = True,
) -> Uncertainty:
    """Past `MOST_EXACT` cells only the main effects are exact, and past as many of those, none."""
    affordable = pair_count(orders) <= _MOST_PAIRS and design.shape[0] <= MOST_EXACT
    profiles = Profiles.of(orders.completed() if affordable else orders)
    columns, loss = ModelMatrix(design, profiles), loss_type(profiles.orders)
    scores = columns.scores(coefficients)
    here = loss(scores)
    dispersion = loss.dispersion(here)
    preconditioner = Preconditioner(Blocks(columns), here.curvature, penalty)
    variances = dispersion * preconditioner.variances().ravel()
    if not affordable:
        if clusters is not None:  # no worse than if each cluster were copies of one order
            sizes = np.bincount(clusters, orders.weights)
            variances *= max(1.0, sizes @ sizes / sizes.sum())
        return Uncertainty(np.zeros(0, np.int64), np.zeros((0, 0)), variances)

    whole = coefficients.size <= MOST_EXACT
    exact = np.arange(0, coefficients.size, 1 if whole else design.shape[1])
    kept = design if whole else Design(design.items, Features([]))
    matrix = ModelMatrix(kept, profiles).matrix()

    def both_sides(operator: Any, square: Floats) -> Floats:
        for _ in range(2):
            square = operator(square.reshape(*kept.shape, -1)).reshape(square.shape).T
        return square

    hessian = (matrix.T @ (loss.hessian(scores) @ matrix)).toarray()
    meat = dispersion * hessian
    if robust:
        gradients = _unit_gradients(profiles.orders, loss.residuals(scores), clusters) @ matrix
        count = effective_size(orders.weights, clusters)
        measured = (gradients.T @ gradients).toarray()
        meat = (count * measured + _MODEL_UNITS * meat) / (count - 1 + _MODEL_UNITS)
    hessian, meat = (both_sides(kept.effects_gradient, each) for each in (hessian, meat))
    inverse = np.linalg.inv(hessian + np.diag(preconditioner.ridge.ravel()[exact]))
    meat += np.diag(dispersion * penalty.diagonal.ravel()[exact])
    variances[exact] = 0
    return Uncertainty(exact, both_sides(kept.effects, inverse @ meat @ inverse), variances)


def _unit_gradients(orders: Orders, residuals: Floats, clusters: Positions | None) -> Any:
    """Rows whose outer products sum to J."""
    scale = np.sqrt(orders.weights) if clusters is None else orders.weights
    unit = np.arange(len(orders)) if clusters is None else clusters
    cells = residuals * orders.per_entry(scale), (orders.per_entry(unit), orders.item)
    return scipy.sparse.csr_array(cells, (unit.max() + 1, len(orders.labels)))
