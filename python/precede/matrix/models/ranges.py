"""What a column's known cells say of the values that it can take, and the scales that suit them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from precede._runtime.arrays import Flags, Floats, Positions
from precede.matrix.models.known import Known
from precede.matrix.models.scales import LOGITS, LOGS, PLAIN, SAME_UNIT, Scale

MARGIN = 0.02
"""Logits are taken this far, as a share of the ceiling, outside 0 and the ceiling."""
POOLING = 0.65
"""How far, in logs, a standard deviation moves towards the usual one."""
ENOUGH = 8
"""The cells that a column needs to show a bound on its own. Half as many may show a ceiling."""
NEAR, CROWDED = 0.75, 0.9
"""A column is near its ceiling, or crowds it, if its greatest value is past this share of it."""
MANY = 0.25
"""This share of the columns is too many to come near a ceiling by chance."""


@dataclass(frozen=True)
class Ranges:
    """The columns' extremes, and the bounds that were stated for them, with NaN for none."""

    counts: Positions
    least: Floats
    most: Floats
    least_positive: Floats
    mean: Floats
    at_least: Flags
    """Whether cells pile up at the least value, as they do at a detection limit."""
    at_most: Flags
    """The same for the greatest, as at a time limit."""
    stated: Floats

    @classmethod
    def of(cls, known: Known, values: Floats, stated: Floats) -> Self:
        """Those of the cells that hold `values`."""
        least, most = known.column_ranges(values)
        positive, _ = known.column_ranges(np.where(values > 0, values, np.nan))
        # Rows that repeat each other are one piece of evidence.
        row_hashes = np.bincount(known.rows, values * (known.columns + np.pi))
        _, first = np.unique(row_hashes, return_index=True)
        distinct = np.bincount(first, minlength=known.shape[0])[known.rows]
        piled = []
        for ends, end in ((least, np.nanmin(least)), (most, np.nanmax(most))):
            counts = known.column_sums(distinct * (values == ends[known.columns]))
            # A few ties may be chance, unless they are at the table's end, and that is round.
            is_limit = counts[ends == end].sum() >= 3 and (end % 10 == 0 or end == 1)
            piled.append((counts >= ENOUGH) | (is_limit & (ends == end)))
        mean = known.column_sums(values) / np.maximum(known.by_column, 1)
        return cls(known.by_column, least, most, positive, mean, piled[0], piled[1], stated)

    @cached_property
    def ceilings(self) -> Floats:
        """What each column would be out of, if it held marks: a power of ten, unless stated."""
        powers = 10 ** np.ceil(np.log10(np.maximum(self.most, 1)))
        # Low percentages look like marks out of 10, but for lying in the lower half.
        powers[(powers == 10) & (self.mean < 5)] = 100
        return np.where(np.isnan(self.stated[1]), powers, self.stated[1])

    @property
    def near_ceiling(self) -> Flags:
        """Which columns show a sign of their ceiling: they come near it, or it was stated."""
        is_near = (self.counts >= ENOUGH / 2) & (self.most > NEAR * self.ceilings)
        return (self.least >= 0) & (is_near | np.isfinite(self.stated[1]) | self._are_all_marks)

    @property
    def bounds(self) -> Floats:
        """The least and the greatest value of each column: stated, or where cells pile up, or 0."""
        positive = (self.least >= 0) & ((self.counts >= ENOUGH) | (self.least >= 0).all())
        low = np.where(positive, 0, -np.inf)
        high = np.full(len(positive), 1 if self._are_shares else np.inf)
        evident = np.where([self.at_least, self.at_most], [self.least, self.most], [low, high])
        return np.where(np.isnan(self.stated), evident, self.stated)

    def guessed_ceilings(self, kinds: Positions) -> Floats:
        """1, 10 or 100 for each column that seems to be out of that, on these `kinds` of scale.

        Runtimes come near a power of ten by chance, so a column in logs must crowd under it, or be
        one of several that are near different powers.
        """
        ceilings = self.ceilings
        is_high = (self.most > NEAR * ceilings) & (self.mean > ceilings / 2) & (ceilings <= 100)
        are_several = len(np.unique(ceilings[is_high])) > 1
        crowded = is_high & ((self.most > CROWDED * ceilings) | are_several)
        likely = (kinds != LOGS) | (crowded & (crowded.mean() >= MANY)) | self._are_shares
        guessed = likely & self.near_ceiling & (ceilings <= 100) & np.isnan(self.stated[1])
        return np.where(guessed, ceilings, np.inf)

    @property
    def _are_shares(self) -> bool:
        return self._are_all_marks and bool(self.ceilings[0] == 1)

    @property
    def _are_all_marks(self) -> bool:
        """Whether the cells fill the room under one ceiling, as percentages do."""
        top = self.ceilings.max()
        alike = top <= 100 and (self.least >= 0).all() and (self.ceilings == top).all()
        filled = self.most.max() > NEAR * top and self.mean.mean() > top / 4
        return bool(alike and filled and self.counts.sum() >= 3 * ENOUGH)

    def scale(self, kinds: Positions | int, known: Known, values: Floats) -> Scale:
        """The scale of these `kinds` that standardises the cells. A negative column stays plain."""
        curved = (kinds != PLAIN) & (self.least >= 0) & (self.most > 0) & ~(self.stated[0] < 0)
        ceilings = np.where(curved & (kinds == LOGITS), self.ceilings, np.inf)
        marks = np.isfinite(ceilings)
        log_shifts = np.where(curved & (self.least == 0), self.least_positive, 0)
        shifts = np.where(marks, MARGIN * ceilings, log_shifts)
        floors = np.where(marks, shifts, np.where(curved, self.least_positive / 10, 0))
        scale = Scale(floors, shifts, ceilings, np.zeros_like(shifts), np.ones_like(shifts))

        cells, counts = scale.part(known.columns).scores(values), np.maximum(known.by_column, 1)
        mean = known.column_sums(cells) / counts
        sd = np.sqrt(known.column_sums((cells - mean[known.columns]) ** 2) / counts)
        sd[self.least >= self.most] = 0
        sd = _pooled(sd, known.by_column, curved)
        # Runs that all but reach a time limit would put a quick one thousands of deviations out.
        if (varied := curved & (sd > 0)).any():
            np.maximum(sd, np.median(sd[varied]) / SAME_UNIT, out=sd, where=varied & self.at_most)
        return replace(scale, mean=mean, sd=sd)


def _pooled(sd: Floats, counts: Positions, curved: Flags) -> Floats:
    """Each standard deviation, moved towards the usual one if the two may share a unit.

    A column's own depends on which rows it happened to measure. Logs have no unit, so there a
    column with a cell or two takes the usual one outright.
    """
    pooled = sd.copy()
    for family in (curved, ~curved):
        if (varied := family & (sd > 0)).any():
            usual = np.exp(np.median(np.log(sd[varied])))
            share = POOLING * ((sd < usual * SAME_UNIT) & (sd > usual / SAME_UNIT))
            has_few = counts < np.where(sd > 0, 5, 3)
            share = np.maximum(share, curved & has_few)
            pooled[family] = (sd ** (1 - share) * usual**share)[family]
    return pooled
