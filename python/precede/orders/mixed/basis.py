"""The directions in which tastes may differ, scaled so that their prior is spherical."""

from typing import Any

import numpy as np
import scipy

from precede._runtime.arrays import Floats, Positions, sums_by
from precede.orders.data.dataset import Orders
from precede.orders.mixed.answers import Answers
from precede.orders.statistics.places import earliness
from precede.orders.statistics.resampling import distinct
from precede.tables.encoding import KNOTS, Features
from precede.tables.sparse import Sparse, compact

MOST_ITEMS = 40
"""Up to this many items have a full covariance, and more have one of low rank."""
_MOST_ATTRIBUTES = 100
_MOST_FACTORS = 12
_PEOPLE_PER_FACTOR = 10
"""With fewer, factors would learn each person by heart, and the common order along with them."""
_SPLINE_SHARE, _ITEM_SHARE = 0.1, 0.5
"""Of the variance of one attribute, and of all attributes, at the centre of the prior."""


def basis(
    features: Features, x: Sparse, dense: Positions, answers: Answers, weights: Floats
) -> Floats:
    """Columns of effects which, times standard normals, give the utilities a variance of 1.

    They span the `dense` attributes, and the items if those are few. Attributes are whitened by how
    they vary within answers, whose entries have the `weights`. So their coding doesn't matter.
    """
    encoding, items = features.encoding[dense], features.columns_of("label")
    is_spline, has_levels = (
        features.are("spline")[encoding],
        features.sizes[encoding] < KNOTS,  # a designed attribute, whose spline may differ too
    )
    few_items = items if len(items) <= MOST_ITEMS else items[:0]
    used = np.concatenate([dense[~is_spline | has_levels], few_items])
    x = compact(x[:, used])
    products = answers.information(x, weights / weights.sum())

    def covariance(left: Floats, right: Floats) -> Floats:
        return left[used].T @ products @ right[used]

    def principal(effects: Floats) -> tuple[Floats, Floats]:
        variances, axes = np.linalg.eigh(covariance(effects, effects))
        kept = np.flatnonzero(variances > 1e-9)[::-1]
        return axes[:, kept], np.sqrt(variances[kept])

    def whitened(effects: Floats) -> Floats:
        axes, sds = principal(effects)
        return effects @ (axes / sds)

    def one_hot(columns: Positions) -> Floats:
        return np.equal.outer(np.arange(features.size), columns).astype(float)

    plain = whitened(one_hot(dense[~is_spline]))[:, :_MOST_ATTRIBUTES]
    splines = one_hot(dense[is_spline & has_levels])
    splines = whitened(splines - plain @ covariance(plain, splines))
    share = min(len(few_items), _ITEM_SHARE * plain.shape[1]) or 1
    effects = np.hstack([plain, _SPLINE_SHARE**0.5 * splines, share**0.5 * one_hot(few_items)])
    axes, sds = principal(effects)
    return effects @ axes / np.linalg.norm(sds) if len(sds) else np.zeros((features.size, 1))


def first_factors(orders: Orders, item: Any, respondent: Positions, weights: Floats) -> Floats:
    """Loadings to start from: the principal components of how early respondents put each item."""
    # Copies of one order are as easily learned by heart as that order.
    people = weights.sum() if orders.units is not None else len(distinct(orders)[0])
    count = int(min(people / _PEOPLE_PER_FACTOR, _MOST_FACTORS))
    if not count:
        return np.zeros((item.max() + 1, 0))
    item, early = item[orders.item], earliness(orders, pad=1)
    respondent = orders.per_entry(respondent)
    totals = sums_by(item, weights[respondent])
    early -= (sums_by(item, weights[respondent] * early) / totals)[item]
    cells = early * np.sqrt(weights[respondent] / totals[item])
    operator = scipy.sparse.linalg.aslinearoperator
    table = operator(scipy.sparse.csr_array((cells, (respondent, item))))
    # The ridge keeps Lanczos's method going where respondents differ in fewer ways.
    ridge = operator(1e-6 * scipy.sparse.eye_array(len(totals)))
    start = np.random.default_rng(0).standard_normal(len(totals))
    values, axes = scipy.sparse.linalg.eigsh(table.T @ table + ridge, count, v0=start)
    return axes * np.sqrt(len(totals) / _MOST_FACTORS * (values / values.max()))
