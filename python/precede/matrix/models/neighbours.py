"""What the training rows nearest to a new row say about it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from precede import _core
from precede._runtime.arrays import Flags, Floats
from precede.matrix.models.gaussian import Gaussian

COUNT = 32
# Keeps the Mahalanobis distance from stretching directions that hold only noise.
METRIC_RIDGE = 0.1


@dataclass(frozen=True)
class Neighbours:
    """For each new row, its nearest training rows, and their weights in a Gaussian process."""

    positions: NDArray[np.uint32]
    weights: Floats
    """Indexed by level of noise, new row and neighbour."""
    closeness: Floats
    """The kernel between the new row and each neighbour: 1 if their known cells are equal."""

    def combine(self, weights: Floats, table: Floats) -> Floats:
        """For each new row, the weighted sum of its neighbours' rows of `table`."""
        arrays = self.positions, np.ascontiguousarray(weights), np.ascontiguousarray(table)
        return _core.weighted_rows(*arrays).reshape(len(weights), -1)


class Neighbourhood:
    """Training rows with their gaps filled, ready to be searched.

    Distances are Mahalanobis distances under `metric`, or Euclidean without one.
    """

    def __init__(self, filled: Floats, measured: Flags, metric: Floats | None = None):
        self.filled, self.measured, self._metric = filled, measured, metric
        self._columns = filled.T.astype(np.float32, order="C")

    @classmethod
    def of(cls, scores: Floats, gaussian: Gaussian) -> Self:
        """The neighbourhood of rows of standard `scores` that have this distribution."""
        measured = ~np.isnan(scores, order="C")
        filled = scores if measured.all() else gaussian.fill(scores)
        return cls(filled, measured, gaussian.ridged(METRIC_RIDGE).covariance)

    def near(self, rows: Floats, noises: list[float]) -> Neighbours:
        """The neighbours of `rows` by their known cells, weighed at each level of noise."""
        count, rows = min(COUNT, len(self.filled)), np.ascontiguousarray(rows)
        positions, weights, closeness = _core.krige(
            self._columns, self.measured, self._metric, rows, count, noises
        )
        return Neighbours(
            positions.reshape(-1, count),
            weights.reshape(len(rows), len(noises), count).swapaxes(0, 1),
            closeness.reshape(-1, count),
        )


class Ranks:
    """The same rows, near or far by their ranks in each column, which long tails don't distort."""

    def __init__(self, neighbourhood: Neighbourhood):
        filled = neighbourhood.filled
        # One sorted array holds all columns, each squeezed into its own stretch of the line.
        self._starts = np.pi * np.arange(filled.shape[1])
        points = np.arctan(filled) + self._starts
        self._line, places, ties = np.unique(points, return_inverse=True, return_counts=True)
        # Mid-ranks, scaled to a variance of about 2. Each column's are raised by a constant.
        self._ranks = (np.cumsum(ties) - ties / 2) * (np.sqrt(24) / len(filled))
        self._offsets = np.sqrt(24) * np.arange(filled.shape[1])
        self._neighbourhood = Neighbourhood(
            self._ranks[places] - self._offsets, neighbourhood.measured
        )

    def near(self, rows: Floats, noises: list[float]) -> Neighbours:
        """The neighbours of `rows` by the ranks of their known cells."""
        # A column at a time, which keeps the search in the cache.
        ranks = np.interp((np.arctan(rows) + self._starts).T, self._line, self._ranks).T
        return self._neighbourhood.near(ranks - self._offsets, noises)
