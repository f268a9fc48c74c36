"""What the training rows nearest to a new row say about it."""

from dataclasses import dataclass

import numpy as np
import scipy

from precede import _core
from precede.arrays import Floats, Positions
from precede.gaps.gaussian import Gaussian

COUNT = 32
# Keeps the Mahalanobis distance from stretching directions that hold only noise.
METRIC_RIDGE = 0.1


@dataclass(frozen=True)
class Neighbours:
    """For each new row, its nearest training rows, and their weights in a Gaussian process."""

    positions: Positions
    weights: Floats
    """Indexed by level of noise, new row and neighbour."""
    closeness: Floats
    """The kernel between the new row and each neighbour: 1 if their known cells are equal."""

    def combine(self, weights: Floats, table: Floats) -> Floats:
        """For each new row, the weighted sum of its neighbours' rows of `table`."""
        height, count = self.positions.shape
        parts = (weights.ravel(), self.positions.ravel(), np.arange(height + 1) * count)
        return scipy.sparse.csr_array(parts, shape=(height, len(table))) @ table


class Neighbourhood:
    """Training rows as standard scores, with their gaps filled, ready to be searched."""

    def __init__(self, scores: Floats, gaussian: Gaussian):
        self._measured = ~np.isnan(scores, order="C")
        self.filled = scores if self._measured.all() else gaussian.fill(scores)
        self._columns = self.filled.T.astype(np.float32, order="C")
        self._metric = gaussian.ridged(METRIC_RIDGE).covariance

    def near(self, rows: Floats, noises: list[float]) -> Neighbours:
        """The neighbours of `rows` by their known cells, weighed at each level of noise."""
        count, rows = min(COUNT, len(self.filled)), np.ascontiguousarray(rows)
        positions, weights, closeness = _core.krige(
            self._columns, self._measured, self._metric, rows, count, noises
        )
        return Neighbours(
            positions.astype(np.int64).reshape(-1, count),
            weights.reshape(len(rows), len(noises), count).swapaxes(0, 1),
            closeness.reshape(-1, count),
        )
