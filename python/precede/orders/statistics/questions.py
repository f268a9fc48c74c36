"""Which pairs are most worth comparing next."""

import numpy as np
import scipy

from precede._runtime.arrays import Flags, Floats

_NOISE = 2.8
"""The variance of the normal noise on a pair's difference that stands in for the logistic."""


def best_pairs(
    means: Floats,
    covariance: Floats,
    count: int,
    stakes: Floats | None = None,
    answered: Flags | None = None,
) -> list[tuple[int, int]]:
    """The pairs whose results are expected to take the most variance from the gaps between scores.

    Each gap counts by its `stakes`, by default alike. This is Bayesian A-optimal design, done
    greedily: each pair is chosen as if the earlier ones had been compared, so that it asks
    something else. Pairs that were `answered` come last, since people who are asked again mostly
    repeat themselves.
    """
    gaps = np.subtract.outer(means, means)
    stakes = np.full(gaps.shape, 1 / len(means)) if stakes is None else stakes
    laplacian = np.diag(stakes.sum(axis=1)) - stakes
    squared, is_new = covariance @ laplacian @ covariance, True if answered is None else ~answered
    is_open, pairs = np.triu(np.ones(gaps.shape, bool), 1), []
    for _ in range(min(count, is_open.sum())):
        variances = _of_differences(covariance) + _NOISE
        z = gaps / np.sqrt(variances)
        both = scipy.special.log_ndtr(z) + scipy.special.log_ndtr(-z)
        information = np.exp(-(z**2) - both) / (2 * np.pi * variances)
        falls = np.where(is_open, information * _of_differences(squared) * is_new, -1)
        a, b = divmod(int(np.argmax((falls / (falls.max() or 1)).round(9))), len(means))
        is_open[a, b], moved = False, (covariance[a] - covariance[b]) * np.sqrt(information[a, b])
        pulled = laplacian @ moved
        crossed = np.outer(covariance @ pulled - pulled @ moved * moved / 2, moved)
        squared, covariance = squared - crossed - crossed.T, covariance - np.outer(moved, moved)
        pairs.append((a, b))
    return pairs


def stakes_in_the_order(means: Floats, covariance: Floats) -> Floats:
    """How fast the chance that each pair is the wrong way round falls with its gap's variance."""
    variances = _of_differences(covariance) + 1e-12
    densities = np.exp(-(np.subtract.outer(means, means) ** 2) / variances / 2)
    return densities / np.sqrt(variances) * ~np.eye(len(means), dtype=bool)


def _of_differences(products: Floats) -> Floats:
    return np.add.outer(products.diagonal(), products.diagonal()) - 2 * products
