"""A composite score for each row: the weighted mean of its standard scores."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from precede._runtime.arrays import Flags, Floats, Positions, batches
from precede.errors import listed
from precede.matrix.models.scales import SAME_UNIT, moments, reciprocal

ROOM = 1.4
"""A column's ninth decile is seldom this many times its median if it has a ceiling."""
WIDE, VAST = 10, 100
"""Ratios of the ninth decile to the first: one that votes for logs, and one that decides alone."""
SUITE = 8
"""This many columns in logs, or fewer if all point one way, likely measure one kind of thing."""
DECIMALS = 10
"""A score's further digits depend on the order of its sum."""


@dataclass(frozen=True)
class Composite:
    """How the columns of a table with no gaps are combined."""

    floors: Floats
    """What stands in for 0 in a column in logs, a little under its cells; or 0 if it is plain."""
    mean: Floats
    sd: Floats
    shares: Floats
    """The columns' shares of the weight, which are negative where low is best."""
    is_pooled: Flags
    """The columns in logs that share one standard deviation, as in a geometric mean."""

    @classmethod
    def fit(cls, filled: Floats, given: Floats, weights: Floats, logs: bool | None) -> Self:
        """Learn from the `filled` table, so that no mean depends on which cells were `given`.

        `weights` are negative where low is best. A column of weight 0 may still have gaps.
        """
        in_logs = (weights != 0) & ~(given < 0).any(axis=0)
        in_logs &= _suit_logs(filled, given, in_logs, weights != 0) if logs is None else logs
        least = np.min(filled, axis=0, where=filled > 0, initial=np.inf)
        floors = least / np.where((filled <= 0).any(axis=0), 2, 10)
        floors = np.where(in_logs & np.isfinite(least), floors, 0)
        mean, sd = moments(_logged(filled, floors))
        is_pooled = in_logs.copy()
        if in_logs.any():
            usual = np.median(sd[in_logs])
            # Accuracy varies little in proportion, and pooled with runtimes would hardly count.
            is_suite = in_logs.sum() >= SUITE
            is_one_way = np.ptp(np.sign(weights[in_logs])) == 0
            if not (logs or (is_suite and is_one_way)):
                is_near = (sd < SAME_UNIT * usual) & (SAME_UNIT * sd > usual)
                is_pooled &= is_near & (is_suite or is_one_way)
            sd[is_pooled] = usual
        shares = weights / (np.abs(weights).sum() or 1)
        return cls(floors, mean, sd, shares, is_pooled)

    def part(self, columns: Positions) -> Self:
        """The composite of some columns."""
        return type(self)(*(each[columns] for each in vars(self).values()))

    def standard(self, values: Floats) -> Floats:
        """Each cell's standard score, or 0 in a column that doesn't count."""
        centred = np.where(self.shares != 0, _logged(values, self.floors) - self.mean, 0)
        return centred * reciprocal(self.sd)

    def terms(self, values: Floats) -> Floats:
        """What each cell adds to its row's score."""
        return self.standard(values) * self.shares

    def scores(self, values: Floats) -> Floats:
        """Each row's score."""
        sums = [self.terms(values[batch]).sum(axis=1) for batch in batches(*values.shape)]
        return np.concatenate(sums).round(DECIMALS) + 0.0  # adding 0 turns -0.0 into 0.0

    def sd_errors(self, filled: Floats, unknown: Flags, variance: float) -> Floats:
        """How far off, in proportion, each standard deviation may be, if the `unknown` cells'
        standard scores err with this `variance`.

        It has two parts: imputed values vary less than true ones, and in a finite table they are
        correlated with their errors by chance.
        """
        chance = np.sqrt(variance * np.sum(self.standard(filled) ** 2, axis=0, where=unknown))
        errors = np.hypot(variance * unknown.sum(axis=0) / 2, chance) / len(filled)
        if self.is_pooled.any():
            errors[self.is_pooled] = np.median(errors[self.is_pooled])
        return errors

    def describe(self, columns: pd.Index) -> list[str]:
        """The rule, in sentences."""
        counted, in_logs = self.shares != 0, self.floors > 0
        sizes = np.abs(self.shares[counted])
        weighted = "weighted " if (sizes != sizes[:1]).any() else ""
        if counted.any() and self.is_pooled[counted].all():
            rule = [
                f"A score is the log of the {weighted}geometric mean of a row's columns, centred, "
                "and in units of the usual column's standard deviation."
            ]
        else:
            rule = [
                f"A score is the {weighted}mean of a row's standard scores (z-scores) by column."
            ]
            if in_logs.any():
                rule.append(f"Taken in logs first: {listed(columns[in_logs])}.")
            if self.is_pooled.sum() > 1:
                shared = listed(columns[self.is_pooled])
                rule.append(f"With one standard deviation, as in a geometric mean: {shared}.")
        if (is_low := self.shares < 0).any():
            names = "every column" if is_low[counted].all() else listed(columns[is_low])
            rule.append(f"Low is best in {names}, and a higher score is always better.")
        return rule


def _logged(values: Floats, floors: Floats) -> Floats:
    return np.log(np.maximum(values, floors), out=values.copy(), where=floors > 0)


def _suit_logs(filled: Floats, given: Floats, positive: Flags, counted: Flags) -> Flags:
    """All columns, if most vary in proportion and have no ceiling. Else those of `VAST` range."""
    low, middle, high = np.quantile(filled, [0.1, 0.5, 0.9], axis=0)
    is_open = positive & (low > 0) & ((high > ROOM * middle) | (high > WIDE * low))
    is_vast = (high > VAST * low) & (low > 0) & ~(given == 0).any(axis=0)
    return np.asarray(is_vast | (2 * is_open.sum() > counted.sum()))
