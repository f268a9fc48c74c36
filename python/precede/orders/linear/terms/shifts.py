"""Shifts: how the effect of each attribute, and of each item, moves with the order's context."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from precede._runtime.arrays import Floats, Positions
from precede.orders.linear.design import Design
from precede.orders.linear.profiles import Profiles
from precede.orders.linear.terms.attributes import widths
from precede.orders.linear.terms.columns import Columns
from precede.orders.linear.terms.items import Items
from precede.orders.linear.terms.ridge import Ridge
from precede.tables.sparse import Cells, Sparse, of_rows

SCALE = 0.03
"""Of the prior on a shift's standard deviation, in log odds."""


class Shifts(Ridge):
    """A copy of the main effects for each feature of the context.

    Each encoding of the context has a variance with each encoding of the items.
    """

    def __init__(self, columns: Columns, earlier: Mapping[str, Any], ridge: float | None) -> None:
        super().__init__(columns, earlier, ridge)
        context, main = columns.axes
        floors = np.where(main.are("label"), Items.floors, 1)
        self.floors = np.tile(floors[main.encoding], context.size)

    @staticmethod
    def columns(design: Design, profiles: Profiles) -> Columns | None:
        context, main = axes = design.context, design.items
        if not context.size * main.size:
            return None
        x, rows = main.cells(profiles.attributes), len(profiles.attributes)
        z = _take(context.cells(profiles.context), profiles.source)
        # Each profile weighs its row's shifted scores. Where the context is so wide that most of
        # those would go unused, it weighs the shifts themselves.
        if rows * context.size > z[1].size:
            factors = [_row_kron(z, context.size, _take(x, profiles.row), main.size)]
        else:
            feature, row = np.divmod(np.arange(context.size * rows), rows)
            factors = [
                _row_kron(z, context.size, _one_hot(profiles.row), rows),
                _row_kron(_one_hot(feature), context.size, _take(x, row), main.size),
            ]
        return Columns(design, profiles, factors, axes)

    def sets(self, columns: Columns) -> tuple[Positions, Floats]:
        context, main = columns.axes
        sets = np.add.outer(context.encoding * len(main.sizes), main.encoding)
        return sets.ravel(), np.full(len(context.sizes) * len(main.sizes), SCALE)

    def least_variances(self, columns: Columns) -> Floats:
        """An attribute's shifts share a variance as large as its own, and an item's a quarter."""
        context, main = columns.axes
        is_plain = ~context.are("spline")
        own = widths(main, columns.profiles) / np.where(main.are("label"), 4, 1)
        return np.outer(is_plain / is_plain.sum(), own).ravel()


def _take(cells: Cells, rows: Positions) -> Cells:
    return cells[0][rows], cells[1][rows]


def _one_hot(column: Positions) -> Cells:
    return column[:, None], np.ones((len(column), 1))


def _row_kron(left: Cells, left_width: int, right: Cells, width: int) -> Sparse:
    """The Kronecker product of each row with the same row of `right`, which has that `width`."""
    shape = len(left[1]), left[1].shape[1] * right[1].shape[1]
    columns = left[0][:, :, None] * np.int32(width) + right[0][:, None]
    cells = left[1][:, :, None] * right[1][:, None]
    return of_rows(columns.reshape(shape), cells.reshape(shape), left_width * width)
