"""What the training rows nearest to a new row say about it."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from precede import _core
from precede._runtime.arrays import Flags, Floats
from precede.tables.sparse import of_rows

COUNT = 32
Metric: TypeAlias = Literal["euclidean", "cityblock"] | Floats


@dataclass(frozen=True)
class Neighbours:
    """For each new row, its nearest training rows, and their weights in a Gaussian process."""

    positions: NDArray[np.uint32]
    weights: Floats
    closeness: Floats
    """The kernel between the new row and each neighbour: 1 if their known cells are equal."""

    def combine(self, weights: Floats, table: Floats) -> Floats:
        """For each new row, the weighted sum of its neighbours' rows of `table`."""
        return of_rows(self.positions, weights, len(table)) @ table


class Neighbourhood:
    """Training rows with their gaps filled, ready to be searched.

    `metric` names a distance, or is the covariance of a Mahalanobis distance.
    """

    def __init__(self, filled: Floats, measured: Flags, metric: Metric = "euclidean"):
        self._measured, self._metric = np.ascontiguousarray(measured), metric
        self._columns = filled.T.astype(np.float32, order="C")

    def near(self, rows: Floats, noise: float, count: int = COUNT) -> Neighbours:
        """The neighbours of `rows` by their known cells. `noise` is a share of the signal."""
        count, rows = min(count, len(self._measured)), np.ascontiguousarray(rows)
        found = _core.krige(self._columns, self._measured, self._metric, rows, count, noise)
        parts: list[Any] = [each.reshape(-1, count) for each in found]
        return Neighbours(*parts)


def squared_differences(left: Floats, right: Floats) -> tuple[Floats, Floats]:
    """For each pair of rows: the sum of their squared differences, and the cells that both have."""
    a, has_a = np.nan_to_num(left), (~np.isnan(left)).astype(float)
    b, has_b = np.nan_to_num(right), (~np.isnan(right)).astype(float)
    # a² + b² - 2ab over the shared cells, as one product.
    sums = np.hstack([a**2, has_a, -2 * a]) @ np.hstack([has_b, b**2, b]).T
    return sums, has_a @ has_b.T
