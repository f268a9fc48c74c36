"""The simplest model of a matrix: a cell is its row's effect plus its column's.

The columns' effects are fixed and the rows' are random, as in a two-way analysis of variance.
"""

import numpy as np

from precede._runtime.arrays import Floats, sums_by
from precede.matrix.models.known import Known
from precede.matrix.models.low_rank import LEAST_VARIANCE, LowRank, Normals

MOST_SWEEPS, TOLERANCE = 30, 1e-4


def additive_model(known: Known, scores: Floats, units: Floats) -> LowRank:
    """Fit the effects by backfitting, and give them as a model of rank 1.

    Its one factor moves all columns alike once `scores` are multiplied by `units`.
    """
    cells, (height, width) = scores * units[known.columns], known.shape
    by_row, by_column = np.maximum(known.by_row, 1), np.maximum(known.by_column, 1)
    rows = np.zeros(height)
    for _ in range(MOST_SWEEPS):
        columns = known.column_sums(cells - rows[known.rows]) / by_column
        before, rows = rows, sums_by(known.rows, cells - columns[known.columns], height) / by_row
        if np.abs(rows - before).max() < TOLERANCE:
            break
    errors = cells - rows[known.rows] - columns[known.columns]
    noise = errors @ errors / max(len(cells) - height - width + 1, 1) + LEAST_VARIANCE
    variance = max(rows.var(ddof=min(height - 1, 1)) - noise * np.mean(1 / by_row), noise / height)
    loadings = np.column_stack([columns + rows.mean(), np.full(width, np.sqrt(variance))])
    return LowRank(Normals(loadings / units[:, None], np.zeros((width, 2, 2))), units**2 / noise)
