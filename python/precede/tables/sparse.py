"""SciPy's compressed sparse rows: how they are built here, and products that come out dense."""

from typing import Any, TypeAlias

import numpy as np
import scipy

from precede._runtime.arrays import Floats, batches
from precede._runtime.threads import SMALL

Sparse: TypeAlias = Any
"""A `csr_array`."""
Cells: TypeAlias = tuple[Any, Floats]
"""For each row, the same number of columns, and their values."""


def of_spans(offsets: Any, columns: Any, cells: Floats, width: int) -> Sparse:
    """With a row for each span of the cells."""
    offsets = offsets.astype(np.int32) if len(cells) < 2**31 else offsets
    return scipy.sparse.csr_array((cells, columns, offsets), (len(offsets) - 1, width))


def of_rows(columns: Any, cells: Floats, width: int) -> Sparse:
    """From `Cells`.

    >>> of_rows(np.array([[0, 2]]), np.array([[1.0, 2]]), 3).toarray()
    array([[1., 0., 2.]])
    """
    offsets = np.arange(len(cells) + 1) * cells.shape[1]
    return of_spans(offsets, columns.astype(np.int32, "C").ravel(), cells.ravel(), width)


def one_hot(column: Any, width: int) -> Sparse:
    """A 1 in each row's column, unless that is -1."""
    return of_rows(np.maximum(column, 0), (column >= 0).astype(float)[:, None], width)


def squared(matrix: Sparse) -> Sparse:
    """The square of each cell. SciPy's `power` would sort the matrix in place."""
    return of_spans(matrix.indptr, matrix.indices, matrix.data**2, matrix.shape[1])


def dense(matrix: Sparse | Floats) -> Floats:
    """Either kind of matrix as an array."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def is_compact(shape: tuple[int, ...], cells: int) -> bool:
    """Whether an array takes little more room than so many cells of a sparse matrix."""
    return shape[0] * shape[1] <= max(8 * cells, SMALL)


def compact(matrix: Sparse | Floats) -> Sparse | Floats:
    """The matrix as an array, if so."""
    return dense(matrix) if is_compact(matrix.shape, matrix.size) else matrix


def cross(left: Sparse | Floats, right: Sparse | Floats) -> Floats:
    """left' right."""
    first: Any = compact(left).T
    right = compact(right)
    are_sparse = scipy.sparse.issparse(first) and scipy.sparse.issparse(right)
    return dense((first.tocsr() if are_sparse else first) @ right)  # or SciPy converts the larger


def gram(x: Sparse | Floats, weights: Floats) -> Floats:
    """x' diag(weights) x. In batches, a dense one stays in the cache."""
    if not isinstance(x, np.ndarray):
        cells = x.data * weights.repeat(np.diff(x.indptr))
        return dense(x.T @ of_spans(x.indptr, x.indices, cells, x.shape[1]))
    total = np.zeros((x.shape[1],) * 2)
    for rows in batches(*x.shape):
        part = x[rows] * np.sqrt(weights[rows, None])
        total += part.T @ part
    return total
