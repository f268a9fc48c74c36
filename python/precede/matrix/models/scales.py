"""The units in which a matrix is modelled: standard scores of its values, logs or logits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from precede._runtime.arrays import Floats, Positions, batches
from precede.matrix.models.known import Known

KINDS = ("plain", "logs", "logits")
PLAIN, LOGS, LOGITS = range(3)
# Standard deviations within this factor of the usual one are taken to share its unit.
SAME_UNIT = 4


def moments(values: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation over its known cells. A constant's is exactly 0."""
    runs = [Known.of(values[batch]) for batch in batches(*values.shape)]
    return moments_of(runs, values.shape[1])


def moments_of(runs: Sequence[tuple[Known, Floats]], width: int) -> tuple[Floats, Floats]:
    """The same, from the known cells of each run of rows."""
    counts, zeros = np.maximum(sum(known.by_column for known, _ in runs), 1), np.zeros(width)
    mean = sum((known.column_sums(cells) for known, cells in runs), zeros) / counts
    squares = (known.column_sums((cells - mean[known.columns]) ** 2) for known, cells in runs)
    sd = np.sqrt(sum(squares, zeros) / counts)
    return mean, np.where(sd > 1e-12 * np.abs(mean), sd, 0)


def reciprocal(sd: Floats) -> Floats:
    """One over each standard deviation, so that a constant column counts for nothing."""
    return 1 / np.where(sd > 0, sd, np.inf)


def relative_sds(sd: Floats) -> Floats:
    """Each as a multiple of the usual one, or 1 if its column has a unit of its own."""
    ratios = sd / (np.median(sd) or 1)
    return np.where((ratios < SAME_UNIT) & (ratios > 1 / SAME_UNIT), ratios, 1)


@dataclass(frozen=True)
class Scale:
    """A map from each column's values to standard scores, and back.

    With y = value + shift, and C = ceiling + 2 shift, a curved column is first taken to
    log(y / (1 - y / C)). That is its logit, or with no ceiling its log. Past the ceiling the logit
    goes on in a straight line, so a ceiling is a bend and no bound.
    """

    floors: Floats
    """What stands in for a y that is not positive, or 0 if the column is plain."""
    shifts: Floats
    ceilings: Floats
    mean: Floats
    sd: Floats

    @classmethod
    def plain(cls, mean: Floats, sd: Floats) -> Self:
        """The scale that only standardises."""
        zeros = np.zeros(len(mean))
        return cls(zeros, zeros, zeros + np.inf, mean, sd)

    @classmethod
    def of(cls, values: Floats) -> Self:
        """The plain scale under which `values` have mean 0 and variance 1."""
        return cls.plain(*moments(values))

    @property
    def kinds(self) -> Positions:
        """Each column's place in `KINDS`."""
        return (self.floors > 0).astype(int) + np.isfinite(self.ceilings)

    @property
    def units(self) -> Floats:
        """Each column's standard deviation over the usual one, as far as the two share a unit."""
        units, varied = np.ones(len(self.sd)), self.sd > 0
        if (plain := varied & (self.floors == 0)).any():
            units[plain] = relative_sds(self.sd[plain])
        if (curved := varied & (self.floors > 0)).any():
            units[curved] = self.sd[curved] / np.median(self.sd[curved])
        return units

    def part(self, columns: Positions) -> Self:
        """The scale of these columns, which may be those of a list of cells."""
        return type(self)(*(each[columns] for each in vars(self).values()))

    def scores(self, values: Floats) -> Floats:
        """The standard scores of `values`."""
        if (curved := self.floors > 0).any():
            logits = -np.log(1 / self._shifted(values) - self._inverse_top)
            logits += np.maximum(values - self.ceilings, 0) / self._last_step
            values = np.where(curved, logits, values)
        return (values - self.mean) * reciprocal(self.sd)

    def values(self, scores: Floats) -> Floats:
        """The values that have these standard `scores`."""
        values = scores * self.sd + self.mean
        if (curved := self.floors > 0).any():
            shifted = 1 / (np.exp(-np.clip(values, -700, 250)) + self._inverse_top)
            past = np.maximum(values - self._last_logit, 0) * self._last_step
            np.copyto(values, np.clip(shifted - self.shifts, 0, self.ceilings) + past, where=curved)
        return values

    def log_slopes(self, values: Floats) -> Floats:
        """The log of the derivative of `scores`."""
        shifted = self._shifted(values)
        inverse_slopes = np.where(self.floors > 0, shifted * (1 - shifted * self._inverse_top), 1)
        return -np.log(inverse_slopes * np.where(self.sd > 0, self.sd, 1))

    @property
    def _inverse_top(self) -> Floats:
        return 1 / (self.ceilings + 2 * self.shifts)

    @property
    def _last_logit(self) -> Floats:
        """That at the ceiling."""
        return 2 * np.log(self.ceilings + self.shifts) - np.log(self._last_step)

    @property
    def _last_step(self) -> Floats:
        """How far a unit of the logit moves a value there."""
        return np.where(
            np.isinf(self.ceilings), 1, self.shifts * (1 - self.shifts * self._inverse_top)
        )

    def _shifted(self, values: Floats) -> Floats:
        shifted = np.minimum(values, self.ceilings) + self.shifts
        return np.where(shifted <= 0, np.where(self.floors > 0, self.floors, 1), shifted)
