"""How far a fit's scores could be off: a Laplace approximation, with the preconditioner's Hessian.

The covariance of the main effects is then a diagonal plus a few factors, which is small enough to
keep in a model. Shifts with the context are left out.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from precede._runtime.arrays import Floats, Positions
from precede.orders.linear.design import LinearModel
from precede.orders.linear.drift import Bridge
from precede.orders.linear.fitting import Fit
from precede.orders.linear.preconditioner import Preconditioner
from precede.orders.linear.profiles import Profiles

_MOST_FACTORS = 64


class Errors(NamedTuple):
    """Those of some scores: the variance of each one's own, and its loadings on shared ones."""

    own: Floats
    loadings: Floats

    def covariance(self) -> Floats:
        """In full."""
        return np.diag(self.own) + self.loadings @ self.loadings.T


@dataclass(frozen=True)
class Posterior:
    """Of the centred main effects, and of any knots."""

    levels: Floats
    """Each item's own variance, and last that of an item that training never saw."""
    factors: Floats
    """A row for each column of x."""
    knots: Floats | None = None
    """Three rows: the smoother's shares, each knot's variance, and its covariance with the next."""

    @classmethod
    def of(cls, fit: Fit) -> Self:
        """At a fit's estimates."""
        preconditioner, items = fit.preconditioner(), fit.penalty.items
        dispersion = fit.dispersions[items[0] if len(items) else 0, 0]
        held = np.append(preconditioner.diagonal[items, 0], preconditioner.ridge[items[:1], 0])
        factors = shared_errors(fit, preconditioner) * np.sqrt(dispersion)
        if factors.shape[1] > _MOST_FACTORS:
            factors = factors @ np.linalg.eigh(factors.T @ factors)[1][:, -_MOST_FACTORS:]
        levels = dispersion / held if len(items) else np.zeros(1)
        if (smoother := preconditioner.smoother) is None:
            return cls(levels, factors)
        variances = dispersion * np.array(smoother.inverse())
        return cls(levels, factors, np.vstack([smoother.shares, variances]))

    def errors(self, model: LinearModel, profiles: Profiles) -> Errors:
        """Those of the scores of some profiles."""
        item, bridge = model.design.item_of(profiles), None
        if model.paths is not None and profiles.time is not None:
            bridge = model.paths.drift.bridge(item, profiles.time)
        loadings = model.design.items.rows(profiles.attributes) @ self.factors
        return Errors(self.own(item, bridge), loadings[profiles.row])

    def own(self, item: Positions, bridge: Bridge | None) -> Floats:
        """The variances of some items' strengths, at the times of a `bridge`."""
        if bridge is None or self.knots is None:
            return self.levels[item]
        shares, variances, covariances = self.knots
        of_knots = (bridge.weights**2 * variances[bridge.knots]).sum(axis=0)
        of_knots += 2 * bridge.weights.prod(axis=0) * covariances[bridge.knots[0]]
        return self.levels[item] * (1 - bridge.mean(shares)) ** 2 + of_knots + bridge.variance


def shared_errors(fit: Fit, preconditioner: Preconditioner) -> Floats:
    """The factors, over the root of the dispersion: of the attributes, and of the slow modes."""
    variances, axes = np.linalg.eigh(preconditioner.inverse)
    factors = fit.design.items.centre(preconditioner.loadings()) @ (axes * variances.clip(0) ** 0.5)
    if (modes := fit.penalty.modes) is None:
        return factors
    slow = np.zeros((len(factors), len(modes.eigenvalues)))
    slow[fit.penalty.items] = modes.vectors * preconditioner.coarse.clip(0) ** 0.5
    return np.hstack([factors, slow])
