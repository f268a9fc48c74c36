"""Penalties by empirical Bayes with a Laplace approximation.

MacKay, "Bayesian Interpolation" (1992). A penalty is the dispersion over a prior variance. Each
block of W, which is one term of x by one term of z, has its own variance: that of its group, times
a factor that is held near 1. Each group's standard deviation has a half-Cauchy prior, which lets
the data take it to zero or far up. Unlike cross-validation this needs no folds, so it is steady on
a handful of orders and has no seed.
"""

import numpy as np

from precede._runtime.arrays import Positions, sums_by
from precede.orders.linear.design import Design
from precede.orders.linear.lbfgs import LBFGS
from precede.orders.linear.penalty import Penalty

# The prior scale of each group, in log odds: attributes, splines, the random effects of
# items, and the shifts of attributes and of items with context.
_SCALES = np.array([1.5, 0.08, 0.15, 0.03, 0.03])
_GROUP_OF = {"number": 0, "category": 0, "spline": 1, "label": 2}
_FACTOR_FREEDOM = 1.5
_LARGEST_VARIANCE = 1e4
_ROUNDS = 15


def tuned(search: LBFGS) -> Penalty:
    """The penalty that the data suggest. The search ends near the minimum for it."""
    block, group = _blocks(search.columns.design)
    shared, factor = _SCALES**2, np.ones(len(group))
    freedom = np.zeros(len(group))

    def penalty() -> Penalty:
        variances = np.minimum(shared[group] * factor, _LARGEST_VARIANCE)
        return Penalty((search.loss.dispersion(search.here, freedom.sum()) / variances)[block])

    for _ in range(_ROUNDS):
        current = penalty()
        search.run(current, tolerance=1e-3 * search.loss.dispersion(search.here), most_steps=3)
        determined = (1 - current.diagonal * search.preconditioner.variances()).clip(0)
        freedom = sums_by(block.ravel(), determined.ravel())
        squares = np.bincount(block.ravel(), search.coefficients.ravel() ** 2)

        before = shared[group] * factor
        pooled = np.bincount(group, squares / factor, len(shared)) + shared
        prior = 2 * shared / (shared + _SCALES**2)
        shared = pooled / (np.bincount(group, freedom, len(shared)) + prior)
        factor = (squares / shared[group] + _FACTOR_FREEDOM) / (freedom + _FACTOR_FREEDOM)
        if np.abs(np.log(shared[group] * factor / before)).max() < 0.05:
            break
    return penalty()


def _blocks(design: Design) -> tuple[Positions, Positions]:
    """Each cell's block, and each block's group."""
    width = 1 + len(design.context.terms)
    block = design.items.term[:, None] * width + np.append(0, design.context.term + 1)
    main = np.array([_GROUP_OF[term.kind] for term in design.items.terms])
    group = np.repeat(np.where(main == _GROUP_OF["label"], 4, 3)[:, None], width, axis=1)
    group[:, 0] = main if len(main) > 1 else 0  # with no attributes, the items take their place
    return block, group.ravel()
