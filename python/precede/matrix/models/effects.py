"""The simplest model of a matrix: a cell is its row's effect plus its column's.

The columns' effects are fixed and the rows' are random, as in a two-way analysis of variance.
"""

import numpy as np

from precede._runtime.arrays import Floats, sums_by
from precede.matrix.models.known import Known
from precede.matrix.models.low_rank import LEAST_VARIANCE, LowRank, Normals

MOST_SWEEPS, TOLERANCE = 30, 1e-4


def additive_model(known: Known, scores: Floats, units: Floats) -> LowRank:
    """The effects as a model of rank 1.

    Its one factor moves all columns alike once `scores` are multiplied by `units`.
    """
    rows, columns, _, noise = _backfitted(known, scores * units[known.columns])
    (height, width), share = known.shape, np.mean(1 / known.by_row.clip(1))
    variance = max(rows.var(ddof=min(height - 1, 1)) - noise * share, noise / height)
    loadings = np.column_stack([columns + rows.mean(), np.full(width, np.sqrt(variance))])
    return LowRank(Normals(loadings / units[:, None], np.zeros((width, 2, 2))), units**2 / noise)


def additive_errors(known: Known, scores: Floats, units: Floats) -> tuple[Floats, Floats]:
    """Under that model, each cell's leave-one-out error and its standard deviation."""
    units = units[known.columns]
    _, _, errors, noise = _backfitted(known, scores * units)
    left = (1 - 1 / known.by_row[known.rows]) * (1 - 1 / known.by_column[known.columns]) + 1e-9
    return errors / left / units, np.sqrt(noise / left) / units


def _backfitted(known: Known, cells: Floats) -> tuple[Floats, Floats, Floats, float]:
    """The effects of the rows and of the columns, the cells' errors, and their variance."""
    (height, width), rows = known.shape, np.zeros(known.shape[0])
    by_row, by_column = np.maximum(known.by_row, 1), np.maximum(known.by_column, 1)
    for _ in range(MOST_SWEEPS):
        columns = known.column_sums(cells - rows[known.rows]) / by_column
        before, rows = rows, sums_by(known.rows, cells - columns[known.columns], height) / by_row
        if np.abs(rows - before).max() < TOLERANCE:
            break
    errors = cells - rows[known.rows] - columns[known.columns]
    noise = errors @ errors / max(len(cells) - height - width + 1, 1) + LEAST_VARIANCE
    return rows, columns, errors, float(noise)
