"""A matrix of scores: labelled rows and columns of numbers, in which NaN is a gap."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from precede._runtime.arrays import Flags, Floats, Positions
from precede.errors import DataError, listed
from precede.tables.cells import as_numbers
from precede.tables.frames import Table, as_frame
from precede.tables.labels import as_labels, with_row_labels

LARGEST = 1e100  # far past any score, and its square is still finite


@dataclass(frozen=True)
class Matrix:
    """What a matrix method's hooks are given. Its arrays are read-only."""

    values: Floats
    """The scores, with NaN in each gap."""
    row_features: Floats
    """Numbers that describe each row, from its attributes and similarities. They are centred, and
    there are none unless those were given."""
    column_features: Floats
    """The same for each column."""

    def __post_init__(self) -> None:
        for name, array in vars(self).items():
            vars(self)[name] = view = array.view()
            view.flags.writeable = False

    @property
    def blank(self) -> Flags:
        """Which rows have no known cell."""
        return np.asarray(np.isnan(self.values).all(axis=1))

    def part(
        self, rows: Positions | Flags | slice, columns: Positions | Flags | slice = slice(None)
    ) -> Self:
        """Some of its rows and columns."""
        values = self.values[rows][:, columns]
        return type(self)(values, self.row_features[rows], self.column_features[columns])

    def holding(self, values: Floats) -> Self:
        """The same rows and columns with other values."""
        return type(self)(values, self.row_features, self.column_features)


def as_matrix(table: Table, *, columns: Container[object] = ()) -> pd.DataFrame:
    """`table` as a new frame of floats with checked labels. A dict or a Series is one row.

    Row labels are the pandas index, or else a first column of text that is not one of `columns`.

    >>> as_matrix({"model": ["small", "large"], "maths": [31, None]}).to_dict()
    {'maths': {'small': 31.0, 'large': nan}}
    """
    axes: list[pd.Index] = []
    if type(table) is np.ndarray and table.ndim == 2 and table.dtype.kind in "biuf":
        values = np.array(table, float, order="C")  # it has no labels to check
    else:
        values, axes = _taken_apart(as_frame(as_rows(table), "the matrix"), columns)
    matrix = pd.DataFrame(values, *axes, copy=False)
    if (huge := np.abs(values) > LARGEST).any():
        row, column = np.argwhere(huge)[0]
        raise _bad_cell(matrix.iloc[:, column], row, f"a number within ±{LARGEST}")
    return matrix


def as_rows(table: Table) -> Table:
    """A Series, or a dict of single values, as a frame of one row. Any other table as it is."""
    if isinstance(table, pd.Series):
        return table.to_frame().T.infer_objects()
    if isinstance(table, Mapping) and all(map(pd.api.types.is_scalar, table.values())):
        return pd.DataFrame([table])
    return table


def _taken_apart(frame: pd.DataFrame, columns: Container[object]) -> tuple[Floats, list[pd.Index]]:
    """A copy of the frame's numbers, and its checked row and column labels."""
    frame = with_row_labels(frame) if frame.shape[1] and frame.columns[0] not in columns else frame
    if all(kind.kind in "biuf" for kind in set(frame.dtypes)):
        values = np.array(frame.to_numpy(float, na_value=np.nan), order="C")
    else:
        values = np.column_stack([_numbers(column) for _, column in frame.items()])
    sides = zip(frame.axes, ("row", "column"), strict=True)
    return values, [as_labels(axis, side).rename(axis.name) for axis, side in sides]


def _numbers(column: pd.Series) -> Floats:
    numbers, words = as_numbers(column)
    if words.any():
        raise _bad_cell(column, int(words.argmax()), "a number")
    return numbers


def _bad_cell(column: pd.Series, at: int, wanted: str) -> DataError:
    return DataError(
        f"the cell in row {listed([column.index[at]])} and column {listed([column.name])} holds "
        f"{listed([column.iloc[at]])}: replace it with {wanted}, or leave it blank"
    )
