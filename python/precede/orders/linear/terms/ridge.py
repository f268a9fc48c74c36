"""A term whose coefficients have independent normal priors, which is a ridge penalty.

Their variances are learned as in MacKay, "Bayesian Interpolation" (1992). Each set of coefficients,
such as one attribute's, has its own: that of its group, times a factor that is held near 1. A
group's standard deviation has a half-t prior with 4 degrees of freedom, which lets the data take it
to zero or far up.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from precede._runtime.arrays import Floats, Positions, sums_by
from precede.orders.linear.terms.columns import Columns
from precede.orders.linear.terms.term import Block, Estimate, Information, Term

WIDEST = 1e4
"""No prior variance is larger."""
_FACTOR_FREEDOM = 1.5


class Variances:
    """The prior variance of each set. Sets whose half-t priors have one scale are a group."""

    def __init__(self, scales: Floats) -> None:
        self._scales, self._group = np.unique(scales, return_inverse=True)
        self._shared, self._factor = self._scales**2, np.ones(len(scales))

    @property
    def values(self) -> Floats:
        """The variances."""
        return np.minimum(self._shared[self._group] * self._factor, WIDEST)

    def update(self, squares: Floats, freedom: Floats) -> float:
        """From each set's sum of squared estimates, and how many of those the data determine.

        Returns the largest move in the log of a variance.
        """
        group, shared, before = self._group, self._shared, self.values
        pooled = sums_by(group, squares / self._factor) + shared
        prior = 5 * shared / (shared + 4 * self._scales**2)
        self._shared = shared = pooled / (sums_by(group, freedom) + prior)
        self._factor = (squares / shared[group] + _FACTOR_FREEDOM) / (freedom + _FACTOR_FREEDOM)
        return float(np.abs(np.log(self.values / before)).max(initial=0))


class Ridge(Term):
    """A subclass gives its `columns` and its `sets`."""

    floors: Floats | float = 1.0
    """The least ridge, as a multiple of what is next to nothing."""

    def __init__(self, columns: Columns, earlier: Mapping[str, Any], ridge: float | None) -> None:
        self._set, scales = self.sets(columns)
        self.prior, self.design_effects = Variances(scales), np.ones(len(scales))
        self.is_learned, self.is_proper = ridge is None, ridge != 0
        self.ridge = np.full(columns.size, ridge or 0.0)

    def sets(self, columns: Columns) -> tuple[Positions, Floats]:
        """Each coefficient's set, and the scale of each set's prior in log odds."""
        return np.zeros(columns.size, np.int64), np.ones(1)

    def least_variances(self, columns: Columns) -> Floats:
        """That of each set, in estimates that describe. With 0 it stays as it was learned."""
        return np.zeros(len(self.design_effects))

    def times(self, step: Floats) -> Floats:
        return self.ridge * step

    def precision(self, columns: Columns, dispersion: float, floor: float) -> Floats:
        return np.diag(self.floored(floor))

    def floored(self, floor: float) -> Floats:
        """A ridge that makes the Hessian invertible."""
        return np.maximum(self.ridge, self.floors * floor)

    def scale(self, dispersion: float) -> None:
        self.dispersions = dispersion * self.design_effects[self._set]
        if self.is_learned:
            self.ridge = self.dispersions / self.prior.values[self._set]

    def allow_for_units(self, whole: Floats, apart: Floats) -> None:
        """A respondent's orders say less than as many people's would."""
        whole, apart = (sums_by(self._set, each) + 1e-100 for each in (whole, apart))
        self.design_effects = np.maximum(whole / apart, 1)

    def learn(self, own: Estimate, estimates: Mapping[str, Estimate]) -> float:
        return self.prior.update(*self.sums(own))

    def sums(self, own: Estimate) -> tuple[Floats, Floats]:
        """The arguments of `Variances.update`."""
        determined = (1 - self.ridge * own.block.variances()).clip(0)
        self.freedom = float(determined.sum())
        return sums_by(self._set, own.coefficients**2), sums_by(self._set, determined)

    def widen(self, own: Estimate, estimates: Mapping[str, Estimate], dispersion: float) -> None:
        least = self.least_variances(own.columns)[self._set] + 1e-100
        self.ridge = np.minimum(self.ridge, self.dispersions / least)

    def block(self, columns: Any, information: Information) -> Block:
        return Block(columns.diagonal(information.curvature) + self.floored(information.floor))
