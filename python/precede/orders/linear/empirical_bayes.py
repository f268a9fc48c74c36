"""Penalties chosen from the data, by maximising the evidence (MacKay, 1992).

A penalty is the dispersion over a prior variance. Each block of W, which is one term of x by one
term of z, has its own variance: that of its group, times a factor that is held near 1. Each
group's spread has a half-Cauchy prior, which lets the data take it to zero or far up. Unlike
cross-validation this needs no folds, so it is steady on a handful of orders and has no seed.
"""

import numpy as np

from precede._runtime.arrays import Floats, Positions, sums_by
from precede.orders.linear.design import Design
from precede.orders.linear.lbfgs import Descent

# The prior scale of each group, in log odds: attributes, curves, what items have beyond their
# attributes, and the shifts of attributes and of items with context.
_SCALES = np.array([1.5, 0.08, 0.15, 0.03, 0.03])
_GROUP_OF = {"number": 0, "category": 0, "curve": 1, "label": 2}
_FACTOR_FREEDOM = 1.5
_LARGEST_VARIANCE = 1e4
_ROUNDS = 15


def tuned(descent: Descent) -> Floats:
    """A penalty for each cell of W. The descent ends near the minimum for them."""
    block, group = _blocks(descent.columns.design)
    shared, factor = _SCALES**2, np.ones(len(group))
    freedom = np.zeros(len(group))

    def penalties() -> Floats:
        variances = np.minimum(shared[group] * factor, _LARGEST_VARIANCE)
        return (descent.loss.dispersion(descent.here, freedom.sum()) / variances)[block]

    for _ in range(_ROUNDS):
        current = penalties()
        descent.run(current, tolerance=1e-3 * descent.loss.dispersion(descent.here), most_steps=3)
        determined = (1 - current * descent.curvature.variances()).clip(0)
        freedom = sums_by(block.ravel(), determined.ravel())
        squares = np.bincount(block.ravel(), descent.coefficients.ravel() ** 2)

        before = shared[group] * factor
        pooled = np.bincount(group, squares / factor, len(shared)) + shared
        prior = 2 * shared / (shared + _SCALES**2)
        shared = pooled / (np.bincount(group, freedom, len(shared)) + prior)
        factor = (squares / shared[group] + _FACTOR_FREEDOM) / (freedom + _FACTOR_FREEDOM)
        if np.abs(np.log(shared[group] * factor / before)).max() < 0.05:
            break
    return penalties()


def _blocks(design: Design) -> tuple[Positions, Positions]:
    """Each cell's block, and each block's group."""
    width = 1 + len(design.context.terms)
    block = design.items.term[:, None] * width + np.append(0, design.context.term + 1)
    main = np.array([_GROUP_OF[term.kind] for term in design.items.terms])
    group = np.repeat(np.where(main == _GROUP_OF["label"], 4, 3)[:, None], width, axis=1)
    group[:, 0] = main if len(main) > 1 else 0  # with no attributes, the items take their place
    return block, group.ravel()
