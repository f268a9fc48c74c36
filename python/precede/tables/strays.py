"""Stray numbers: a code such as -999 for "unknown", or a slip of the pen, far from all the rest."""

import re
from itertools import product
from typing import NamedTuple

import numpy as np

from precede._runtime.arrays import Flags, Floats, sums_by

_MOST_VALUES = 3
"""On each side. More than this are a second group, and no accident."""
_FEWEST_ROWS = 8


class Fences(NamedTuple):
    """What a column's true values are like: their range, and the bounds that strays lay beyond."""

    least: float
    most: float
    low: float = -np.inf
    high: float = np.inf

    def strays(self, numbers: Floats) -> Flags:
        """Which numbers are beyond the bounds, or are far codes that training did not meet.

        >>> Fences(1, 5).strays(np.array([3, 120, -999.0])).tolist()
        [False, False, True]
        """
        reach = 10 * (self.most - self.least) or np.inf
        floor = max(self.least - reach, -90) if 0 <= self.least < self.most else self.least - reach
        stray = (numbers < max(floor, self.low)) | (numbers > min(self.most + reach, self.high))
        far = np.unique(numbers[stray])
        kept = [each for each in far if self.low <= each <= self.high and not _is_code(each)]
        return stray & ~np.isin(numbers, kept) if kept else stray


def fences(numbers: Floats, weights: Floats) -> Fences:
    """The fences of a column in training.

    >>> fences(np.array([*range(1, 21), -999.0]), np.ones(21))
    Fences(least=1.0, most=20.0, low=-499.5, high=inf)
    """
    if not (seen := (weights > 0) & ~np.isnan(numbers)).all():
        numbers, weights = numbers[seen], weights[seen]
    if weights.sum() < _FEWEST_ROWS:
        return Fences(0.0, 0.0)
    whole = Fences(float(numbers.min()), float(numbers.max()))
    codes = np.unique(numbers[numbers < 0]) if _is_negative_code(whole.least) else np.zeros(0)
    if 0 < len(codes) <= _MOST_VALUES and all(map(_is_negative_code, codes)) and whole.most > 0:
        rest = fences(numbers[numbers >= 0], weights[numbers >= 0])
        return Fences(rest.least, rest.most, float(codes[-1] / 2), rest.high)
    if not _has_wide_gap(numbers, whole.least, whole.most):
        return whole
    values, value = np.unique(numbers, return_inverse=True)
    shares = sums_by(value, weights) / weights.sum()
    # How many of the lowest and the highest values to take for strays, from the most down to one.
    trims = sorted(product(range(_MOST_VALUES + 1), repeat=2), key=sum, reverse=True)[:-1]
    for low, high in trims:
        core = slice(low, max(low, len(values) - high))
        ends = [(slice(low), 0), (slice(len(values) - high, None), -1)]
        if len(values[core]) > 1 and all(
            _are_stray(values[end], shares[end].sum(), values[core], shares[core], edge)
            for end, edge in ends
            if len(values[end])
        ):
            below = values[low - 1 : low + 1].mean() if low else -np.inf
            above = values[-high - 1 :][:2].mean() if high else np.inf
            return Fences(*map(float, (values[core][0], values[core][-1], below, above)))
    return whole


def _has_wide_gap(numbers: Floats, least: float, most: float) -> bool:
    """A quick test that clears most columns: a stray leaves most of the range empty."""
    if most - least <= 1e-9 * max(-least, most):
        return False
    samples = numbers[:: 1 + len(numbers) // 10_000], numbers
    return all((np.histogram(each, 12, (least, most))[0] == 0).sum() >= 6 for each in samples)


def _is_negative_code(number: float) -> bool:
    """Whether it is a code such as -99, whose sign gives it away if no true value is negative."""
    return number < -90 and _is_code(number)


def _is_code(number: float) -> bool:
    """Codes are all nines, or nearly."""
    return bool(re.fullmatch(r"-9+[789]?|9+[789]", f"{number:.10g}"))


def _are_stray(far: Floats, share: float, core: Floats, shares: Floats, edge: int) -> bool:
    """Whether some `far` values, with a `share` of the weight, lie apart from the `core`'s edge."""
    gap = np.abs(far - core[edge]).min()
    width = core[-1] - core[0]
    if all(map(_is_code, far)) and np.mean(core % 10 == 9) < 0.5:  # not among prices that end in 9
        return bool(gap > 2 * width and shares.sum() > 0.4)
    if share > 0.1 or gap < 5 * width or len(core) < 3:
        return False
    # A long tail, as of incomes, leaves no such gap in logs.
    sizes, positive = np.abs(core), core * np.sign(far[0]) > 0
    if (core * np.sign(far[0]) < 0).any() or positive.sum() < 2:
        return True
    logs, shares = np.log(sizes[positive]), shares[positive]
    quartiles = np.quantile(logs, [0.25, 0.75], weights=shares, method="inverted_cdf")
    return bool(np.log(np.abs(far).min() / sizes.max()) > 1.5 * np.ptp(quartiles))
