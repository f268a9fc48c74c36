"""A square table of weights, as the array that the searches read."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from precede._runtime.arrays import Floats
from precede.errors import DataError, LimitError, listed
from precede.tables.cells import as_numbers
from precede.tables.frames import Table, as_frame, has_default_index
from precede.tables.labels import Label, as_labels, locate, require, with_row_labels

MOST_ITEMS = 20_000
"""The most items in a dense search. Their table takes 3.2 GB, and a search half as much again."""


def as_weights(table: Table) -> tuple[Floats, Sequence[Label]]:
    """The table as floats, with its columns in the order of its rows, and their labels.

    A cell that holds no number becomes NaN.
    """
    if isinstance(table, np.ndarray) and table.ndim == 2:
        _check_shape(*table.shape)
        return _floats(table), range(len(table))
    frame = as_frame(table, "weights")
    frame = with_row_labels(frame) if frame.shape[1] == len(frame) + 1 else frame
    _check_shape(*frame.shape)
    frame, labels = _aligned(frame)
    return _floats(frame.to_numpy()), labels


def check_finite(cells: Floats, labels: Sequence[Label]) -> None:
    """Name a cell off the diagonal that is not finite, if there is one."""
    finite = np.isfinite(cells)
    np.fill_diagonal(finite, True)
    if not finite.all():
        x, y = divmod(int(finite.argmin()), len(cells))
        raise DataError(
            f"the weight of {listed([labels[x]])} before {listed([labels[y]])} is not a finite "
            "number: use 0 where there is no evidence, and a large number for a rule"
        ) from None


def _aligned(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[Label]]:
    """The columns in the order of the rows. Rows without labels take those of the columns."""
    columns = as_labels(frame.columns, "column")
    numbered = (
        has_default_index(frame)
        and (locate(columns, frame.index, "the index of weights") < 0).any()
    )
    rows = columns if numbered else as_labels(frame.index, "row")
    remedy = ": its rows and columns need the same labels"
    return frame.iloc[:, require(rows, columns, "the header of weights", remedy)], rows.tolist()


def _check_shape(rows: int, columns: int) -> None:
    if rows != columns:
        raise DataError(
            f"weights must be square, with a row and a column per item, not {rows} by {columns}"
        )
    if rows > MOST_ITEMS:
        raise LimitError(
            f"a dense search takes up to {MOST_ITEMS:,} items, not {rows:,}: order them by a score"
        )


def _floats(cells: np.ndarray) -> Floats:
    if hasattr(cells, "mask"):
        cells = np.where(cells.mask, np.nan, cells)
    if cells.dtype.kind in "OUS":
        cells = as_numbers(pd.Series(cells.ravel(), name="weights")).numbers.reshape(cells.shape)
    if cells.dtype.kind not in "biuf":
        raise DataError(f"weights must be real numbers, not {cells.dtype}")
    return np.require(cells, np.float64, ["C", "A", "E"])
