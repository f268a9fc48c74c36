"""Sparse matrices, with the few products that the linear model needs.

rust/src/orders/csr.rs says why these are not SciPy's.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np

from precede import _core
from precede._runtime.arrays import Codes, Floats, Positions, batches, offsets_of, ranges, sums_by

Cells: TypeAlias = tuple[Any, Floats]
"""For each row, the same number of columns, and their values."""


@dataclass(frozen=True)
class Csr:
    """Compressed sparse rows. A row may list a column twice, and its cells then add up.

    >>> matrix = Csr.of_rows(np.array([[0, 2], [1, 1]]), np.array([[1.0, 2], [3, 4]]), 3)
    >>> matrix @ np.ones(3), np.ones(2) @ matrix
    (array([3., 7.]), array([1., 7., 2.]))
    """

    offsets: Positions
    columns: Codes
    cells: Floats
    width: int

    __array_ufunc__ = None  # so that an array on the left of @ leaves it to this class

    @classmethod
    def of_rows(cls, columns: Any, cells: Floats, width: int) -> Self:
        """From `Cells`."""
        offsets = np.arange(len(cells) + 1) * cells.shape[1]
        return cls(offsets, columns.astype(np.int32, "C").ravel(), cells.ravel(), width)

    @classmethod
    def diagonal(cls, values: Floats) -> Self:
        """A square matrix."""
        return cls.of_rows(np.arange(len(values)), values[:, None], len(values))

    @classmethod
    def block_diagonal(cls, blocks: list["Csr"]) -> Self:
        """Some matrices, each below and to the right of the last."""
        starts = offsets_of(np.array([each.width for each in blocks]))
        lengths = np.concatenate([np.diff(each.offsets) for each in blocks])
        columns = [each.columns + start for each, start in zip(blocks, starts, strict=False)]
        cells = np.concatenate([each.cells for each in blocks])
        return cls(offsets_of(lengths), np.concatenate(columns, dtype=np.int32), cells, starts[-1])

    @classmethod
    def of_scipy(cls, matrix: Any) -> Self:
        """The inverse of `to_scipy`."""
        rows = matrix.tocsr()
        offsets, columns = rows.indptr.astype(np.int64), rows.indices.astype(np.int32)
        return cls(offsets, columns, rows.data, rows.shape[1])

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns."""
        return len(self.offsets) - 1, self.width

    @property
    def rows(self) -> Positions:
        """Each cell's row."""
        return np.repeat(np.arange(self.shape[0]), np.diff(self.offsets))

    def __matmul__(self, dense: Floats) -> Floats:
        product = _core.csr_times(self, *_flat(dense))
        return product.reshape(self.shape[0], *dense.shape[1:])

    def __rmatmul__(self, vector: Floats) -> Floats:
        return self.transposed_times(vector)

    def transposed_times(self, dense: Floats) -> Floats:
        """For a vector, the same as `dense @ self`."""
        product = _core.csr_transposed_times(self, *_flat(dense))
        return product.reshape(self.width, *dense.shape[1:])

    def transposed_times_wide(self, dense: Floats) -> Floats:
        """The same for hundreds of columns. BLAS takes those of ours that are not nearly empty."""
        is_full = np.bincount(self.columns, minlength=self.width) > self.shape[0] / 32
        cells = self.of_rows(self.rows, self.cells[:, None], self.shape[0])
        sparse = cells.take(kept := np.flatnonzero(~is_full[self.columns]))
        product = sparse.summed_by(self.columns[kept].astype(np.int64), self.width) @ dense
        product[is_full] = self.take_columns(np.flatnonzero(is_full)).toarray().T @ dense
        return product

    def squared(self) -> Self:
        """With the square of each cell."""
        return replace(self, cells=self.cells**2)

    def scaled(self, factors: Floats) -> Self:
        """With each row times its factor."""
        return replace(self, cells=self.cells * factors.repeat(np.diff(self.offsets)))

    def with_ones(self) -> Self:
        """With a last column of ones."""
        ends = self.offsets[1:]
        columns, cells = np.insert(self.columns, ends, self.width), np.insert(self.cells, ends, 1)
        return type(self)(self.offsets + np.arange(len(ends) + 1), columns, cells, self.width + 1)

    def take(self, rows: Positions, groups: Positions | None = None) -> Self:
        """Some rows; or, with the offsets of `groups` among those, each group's sum."""
        lengths = np.diff(self.offsets)[rows]
        kept, offsets = ranges(self.offsets[rows], lengths), offsets_of(lengths)
        offsets = offsets if groups is None else offsets[groups]
        return type(self)(offsets, self.columns[kept], self.cells[kept], self.width)

    def summed_by(self, group: Positions | None, count: int = 0) -> Self:
        """A row for each of at least `count` groups of rows, if they are in any."""
        if group is None:
            return self
        sizes = np.bincount(group, minlength=count)
        return self.take(np.argsort(group, kind="stable"), offsets_of(sizes))

    def take_columns(self, kept: Positions) -> Self:
        """Some columns, with no cell that is 0."""
        position = np.full(self.width, -1, np.int32)
        position[kept] = np.arange(len(kept))
        stays = ((columns := position[self.columns]) >= 0) & (self.cells != 0)
        offsets = offsets_of(stays)[self.offsets]
        return type(self)(offsets, columns[stays], self.cells[stays], len(kept))

    def toarray(self) -> Floats:
        """The same as a dense matrix."""
        at = self.rows * self.width + self.columns
        return sums_by(at, self.cells, math.prod(self.shape)).reshape(self.shape)

    def to_scipy(self) -> Any:
        """The same as SciPy's `csr_array`, for its other operations."""
        from scipy.sparse import csr_array

        kind = np.int32 if len(self.cells) < 2**31 else np.int64
        return csr_array((self.cells, self.columns, self.offsets.astype(kind)), self.shape)


def row_kron(left: Cells, right: Cells, width: int) -> Cells:
    """The Kronecker product of each row with the same row of `right`, which has that `width`."""
    shape = len(left[1]), left[1].shape[1] * right[1].shape[1]
    columns = left[0][:, :, None] * np.int32(width) + right[0][:, None]
    return columns.reshape(shape), (left[1][:, :, None] * right[1][:, None]).reshape(shape)


def kron(left: Csr, right: Csr) -> Csr:
    """The Kronecker product."""
    rows = np.add.outer(left.rows * right.shape[0], right.rows).ravel()
    columns = np.add.outer(left.columns * np.int32(right.width), right.columns).ravel()
    cells = np.outer(left.cells, right.cells).reshape(-1, 1)
    height, width = np.multiply(left.shape, right.shape)
    return Csr.of_rows(columns, cells, width).summed_by(rows, height)


def gram(left: Csr, right: Csr) -> Floats:
    """(left @ right).T @ (left @ right), as a dense matrix."""
    half = _core.csr_cross((left, right), None).reshape(right.width, right.width)
    return half + half.T


def gram_of(x: Csr | Floats, weights: Floats) -> Floats:
    """X' diag(weights) X. In batches, a dense one stays in the cache."""
    if isinstance(x, Csr):
        return gram(Csr.diagonal(np.sqrt(weights)), x)
    total = np.zeros((x.shape[1],) * 2)
    for rows in batches(*x.shape):
        part = x[rows] * np.sqrt(weights[rows, None])
        total += part.T @ part
    return total


def cross(first: Csr, middle: Csr, last: Csr) -> Floats:
    """first.T @ middle @ last, as a dense matrix."""
    product = _core.csr_cross((Csr.diagonal(np.ones(first.shape[0])), first), (middle, last))
    return product.reshape(first.width, last.width)


def column_squares(left: Csr, right: Csr) -> Floats:
    """The diagonal of `gram`."""
    return _core.csr_column_squares((left, right))


def _flat(dense: Floats) -> tuple[Floats, int]:
    return dense.ravel(), math.prod(dense.shape[1:])
