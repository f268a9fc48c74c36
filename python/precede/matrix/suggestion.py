"""Which columns to measure in a new row."""

import numpy as np
import pandas as pd

from precede._runtime.arguments import check_count
from precede._runtime.arrays import Floats, Positions
from precede.errors import DataError, ParameterError
from precede.matrix.dataset import as_matrix
from precede.matrix.models.scales import KINDS, moments, relative_sds
from precede.matrix.models.tuning import Tuner
from precede.tables.frames import Columns, Table, column_names
from precede.tables.labels import Label, as_labels, require


def suggest(matrix: Table, k: int = 5, allowed: Columns = None, known: Columns = ()) -> list[Label]:
    """The `k` columns that are most worth measuring next in a new row, best first.

    Each is the one of `allowed` that leaves the least variance in all columns, given those that
    are `known` and those before it. A column on a scale of its own counts as a usual one.

    >>> a, b = [1, 2, 3, 4, 5, 6, 7, 8], [5, 1, 8, 2, 7, 3, 6, 4]
    >>> suggest({"a": a, "like a": [2 * x for x in a], "b": b}, k=1, known=["a"])
    ['b']
    """
    k, frame = check_count("k", k), as_matrix(matrix)
    given = _positions(known, frame.columns)
    free = np.isin(
        np.arange(frame.shape[1]),
        _positions(frame.columns if allowed is None else allowed, frame.columns),
    )
    measured = frame.notna().to_numpy()
    if not measured.any():
        raise DataError("the matrix has no known cell to learn from")
    free &= measured.any(axis=0)
    free[given] = False
    if k > free.sum():
        raise ParameterError(
            f"k is {k}, but only {free.sum()} columns are allowed, hold a value and are not "
            "already known: lower k"
        )
    values = frame.to_numpy()[measured.any(axis=1)]
    tuner = Tuner(values)
    (scale, gaussian), order = tuner.refit(tuner.best(KINDS)[0]), tuner.columns
    varies, covariance = scale.sd > 0, gaussian.covariance
    # What one column says of another counts by the rows that measured both: once as evidence, and
    # once as a sign that it is wanted.
    together = measured[:, order].T.astype(np.float32) @ measured[:, order]
    belief = together**2 * np.outer(varies * relative_sds(moments(values)[1][order]) ** 2, varies)

    for column in np.flatnonzero(np.isin(order, given) & varies).tolist():
        covariance = _given(covariance, column)
    free, chosen = free[order], []
    for _ in range(k):
        gains = (belief * covariance**2).sum(axis=0) / np.maximum(np.diag(covariance), 1e-12)
        chosen.append(int(np.argmax(np.where(free, gains, -1))))
        covariance, free[chosen[-1]] = _given(covariance, chosen[-1]), False
    return frame.columns[order[chosen]].tolist()


def _given(covariance: Floats, column: int) -> Floats:
    """The covariance that is left once `column` is known."""
    return (
        covariance - np.outer(covariance[column], covariance[column]) / covariance[column, column]
    )


def _positions(names: Columns, columns: pd.Index) -> Positions:
    return require(
        as_labels(list(dict.fromkeys(column_names(names))), "column"), columns, "the matrix"
    )
