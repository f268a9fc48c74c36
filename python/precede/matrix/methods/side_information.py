"""Kernel ridge regressions on the features of rows and of columns, for `two-step` and `blend`."""

from dataclasses import replace

import numpy as np

from precede._runtime.arrays import Floats, Positions
from precede.matrix.dataset import Matrix
from precede.matrix.models.kernel_ridge import PENALTIES, Kernel, KernelRidge, Smoother, tune
from precede.matrix.sampling import MOST_ROWS, canonical

NUGGET = 0.1
"""The share of a column's variance that its features are not expected to explain."""


def across_rows(
    matrix: Matrix, filled: Floats, folds: Positions | None = None
) -> tuple[KernelRidge, Floats]:
    """The regression from a row's features to its scores; and those of each row, held out.

    Its results are smoothed across similar columns as far as that lowers their errors.
    """
    measured = ~np.isnan(matrix.values)
    if not matrix.row_features.size:
        return _constant(filled.mean(axis=0)), filled.mean(axis=0)
    smoother, penalty = tune(matrix.row_features, filled, measured)
    ridge, held_out = smoother.fit(filled, penalty), smoother.held_out(filled, penalty, folds)
    if matrix.column_features.size:
        columns, _ = _tune_columns(matrix, filled)

        def smoothed(table: Floats, penalty: float) -> Floats:
            return columns.fitted(table.T, penalty).T if penalty else table

        penalty = min(
            (0, *PENALTIES),
            key=lambda each: np.sum((smoothed(held_out, each) - filled) ** 2, where=measured),
        )
        held_out = smoothed(held_out, penalty)
        ridge = replace(
            ridge,
            coefficients=smoothed(ridge.coefficients, penalty),
            intercept=smoothed(ridge.intercept[None], penalty)[0],
        )
    return ridge, held_out


def across_columns(matrix: Matrix, filled: Floats) -> KernelRidge:
    """The regression from a new column's features to its weight on each training column."""
    width = filled.shape[1]
    if not matrix.column_features.size:
        return _constant(np.full(width, 1 / width))
    smoother, penalty = _tune_columns(matrix, filled)
    return smoother.fit(np.eye(width), penalty)


def column_kernel(matrix: Matrix) -> Floats | None:
    """The correlations between columns that their features suggest, if they have any."""
    features = matrix.column_features
    if not features.size:
        return None
    return (1 - NUGGET) * Kernel.exponential(features)(features) + NUGGET * np.eye(len(features))


def _tune_columns(matrix: Matrix, filled: Floats) -> tuple[Smoother, float]:
    rows = canonical(matrix.values).rows[:MOST_ROWS]
    return tune(matrix.column_features, filled[rows].T, ~np.isnan(matrix.values[rows].T))


def _constant(values: Floats) -> KernelRidge:
    return KernelRidge(np.zeros((0, 0)), 0.0, np.zeros((0, len(values))), values)
