"""Which pairs to ask a respondent about."""

import numpy as np
import scipy

from precede._runtime.arrays import Flags, Floats

_NOISE = 2.8
"""The variance of the normal noise on a pair's difference that stands in for the logistic."""


def best_pairs(
    means: Floats, covariance: Floats, answered: Flags, count: int
) -> list[tuple[int, int]]:
    """The pairs whose answers are expected to take the most variance from the centred utilities.

    This is Bayesian A-optimal design, done greedily: each pair is chosen as if the earlier ones had
    been answered, so that it asks something else. Pairs that were `answered` come last, since
    people who are asked again mostly repeat themselves.
    """
    covariance = covariance - covariance.mean(axis=0)
    covariance = covariance - covariance.mean(axis=1, keepdims=True)
    squared, gaps = covariance @ covariance, np.subtract.outer(means, means)
    is_open, pairs = np.triu(np.ones(gaps.shape, bool), 1), []
    for _ in range(min(count, is_open.sum())):
        variances = _of_differences(covariance) + _NOISE
        z = gaps / np.sqrt(variances)
        both = scipy.special.log_ndtr(z) + scipy.special.log_ndtr(-z)
        information = np.exp(-(z**2) - both) / (2 * np.pi * variances)
        falls = np.where(is_open, information * _of_differences(squared) * ~answered, -1)
        a, b = divmod(int(np.argmax(falls.round(9))), len(means))
        is_open[a, b], moved = False, (covariance[a] - covariance[b]) * np.sqrt(information[a, b])
        crossed = np.outer(covariance @ moved - moved @ moved * moved / 2, moved)
        squared, covariance = squared - crossed - crossed.T, covariance - np.outer(moved, moved)
        pairs.append((a, b))
    return pairs


def _of_differences(products: Floats) -> Floats:
    return np.add.outer(products.diagonal(), products.diagonal()) - 2 * products
