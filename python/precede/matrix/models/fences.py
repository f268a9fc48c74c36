"""Outlier fences, which tell a mistyped cell from one that is only surprising.

A cell's ratio is its absolute studentised residual: the error with which the other cells predict
it, in standard deviations.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from precede._runtime.arrays import Flags, Floats, Positions
from precede.matrix.models.known import Known
from precede.matrix.models.ranges import Ranges

APART = 3
"""A mistyped cell is this many times as far out as the cells before it."""
RATIO_OUTSIDE, RATIO_INSIDE = 5, 10
"""The least ratios of a mistyped cell, outside its column's fences and inside them."""
SLIP = 10
"""What a slipped decimal point does."""
FEWEST_CELLS = 3


@dataclass(frozen=True)
class Fences:
    """Limits on each column's values and on their size, and one on any cell's ratio."""

    limits: Floats
    """Three rows: the low fences, the high ones, and each positive column's least value."""
    ratio: float
    """At most three training cells come near it, so it is high where large errors are common."""

    @classmethod
    def of(cls, ranges: Ranges, ratios: Floats) -> Self:
        """Those of the training cells."""
        place = min(3, len(ratios) - 1)
        fourth_largest = -np.partition(-ratios, place)[place]
        ratio = max(APART * fourth_largest, RATIO_INSIDE)
        return cls(_limits(ranges.least, ranges.most, ranges.counts), float(ratio))

    def part(self, columns: Positions) -> Self:
        """Those of some columns."""
        return replace(self, limits=self.limits[:, columns])

    def suspects(self, known: Known, cells: Floats, ratios: Floats) -> Flags:
        """The cells past the fences."""
        # Between two cells that disagree, only the fences can tell which is wrong.
        _, high, smallest = self.limits
        judged = (known.by_row > 2)[known.rows] & np.isfinite(high)[known.columns]
        outside, far = _outside(known, cells, self.limits), judged & (ratios > self.ratio)
        # A very low cell may be a failed run, so it is judged by how common large errors are.
        least = np.where(cells < smallest[known.columns], self.ratio / 2, RATIO_OUTSIDE)
        return _alone(known, outside | far) & (ratios > least)


def outliers(known: Known, cells: Floats, ranges: Ranges) -> Flags:
    """The extremes that lie outside the fences of the rest of their column."""
    low = (cells == ranges.least[known.columns]) & ~ranges.at_least[known.columns]
    high = (cells == ranges.most[known.columns]) & ~ranges.at_most[known.columns]
    least, _ = known.column_ranges(np.where(low, np.nan, cells))
    _, most = known.column_ranges(np.where(high, np.nan, cells))
    below = low & _outside(known, cells, _limits(least, ranges.most, ranges.counts - 1))
    above = high & _outside(known, cells, _limits(ranges.least, most, ranges.counts - 1))
    return below | above


def _limits(least: Floats, most: Floats, counts: Positions) -> Floats:
    """The rows of `Fences.limits`. A fence is far out both by difference and by ratio."""
    is_open = (counts < FEWEST_CELLS) | (least == most)
    reach = np.where(is_open, np.inf, (APART - 1) * (most - least))
    # Scores that grow by ratios leap further.
    span = 2 * np.sqrt(np.abs(most)) / np.sqrt(np.abs(least) + 1e-300)
    factor = np.where(least >= 0, np.clip(span, APART, SLIP - 2), APART)
    low = np.minimum(least - reach, np.minimum(least / APART, least * APART))
    high = np.maximum(most + reach, np.maximum(most / factor, most * factor))
    is_positive = ~is_open & (least > most / SLIP**2) & (np.mean(least > 0) > 0.5)
    return np.array([low, high, np.where(is_positive, least, np.nan)])


def _outside(known: Known, cells: Floats, limits: Floats) -> Flags:
    """In a positive column, a cell may also be far too small, or have the wrong sign."""
    low, high, least = (each[known.columns] for each in limits)
    is_tiny = (cells > 0) & (cells < least / SLIP)
    return (cells < low) | (cells > high) | is_tiny | (cells <= -least / APART)


def _alone(known: Known, flags: Flags) -> Flags:
    """The flags that the rest of their row outvotes. Several make an unusual row, not a typo."""
    counts = np.bincount(known.rows[flags], minlength=known.shape[0])
    return flags & ((known.by_row > 1) & (counts <= 1 + known.by_row // 10))[known.rows]
