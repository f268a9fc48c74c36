"""A cheap approximation of the Hessian, which preconditions L-BFGS and counts degrees of freedom.

Suppose that every item meets a random opponent. The terms then meet only in the items' levels, so
they can be eliminated one after another, each leaving less information on those levels to the next.
"""

from itertools import pairwise

import numpy as np

from precede._runtime.arrays import Floats, sums_by
from precede.orders.linear.sum_of_terms import Terms, floor_of
from precede.orders.linear.terms.term import Information
from precede.tables.covariance import LowRank


class Preconditioner:
    """The approximation at one point, with the priors that are in force."""

    def __init__(self, terms: Terms, curvature: Floats) -> None:
        item, weights = terms.profiles.item, curvature + 1e-100
        totals = sums_by(item, weights)
        corrections = 1 / np.maximum(0.5, 1 - totals / totals.sum())
        totals *= corrections
        floor = floor_of(totals.sum() / max(1, terms.size))
        information = Information(curvature, weights * corrections[item], totals, totals, floor)
        self.blocks = {}
        for name, (term, columns, span) in reversed(terms.parts.items()):
            self.blocks[name] = term.block(columns, information)
            self.blocks[name].span = span
        for inner, outer in pairwise(self.blocks.values()):
            inner.outer = outer
        self._innermost = next(iter(self.blocks.values()))

    def solve(self, gradient: Floats) -> Floats:
        """Its inverse, times a gradient."""
        self._innermost.solve(step := gradient.copy(), 0.0)
        return step

    def covariance(self) -> LowRank:
        """About its inverse. Only the main effects, which come first, have loadings."""
        own = [block.own_variances() for block in reversed(self.blocks.values())]
        return LowRank(np.concatenate(own), self._innermost.loadings()[0])
