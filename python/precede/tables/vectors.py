"""Cells that each hold a vector, such as an embedding."""

import re
from textwrap import shorten
from typing import Any

import numpy as np
import pandas as pd

from precede._runtime.arrays import Floats
from precede.errors import DataError, listed

_WRITTEN = re.compile(r"\[\s*[-+.\d][-+.\deE]*[,\s][-+.\deE,\s]*\]")
"""As JSON writes one, or NumPy."""


class Vector(bytes):
    """The bytes of its floats. Unlike an array it can be a category."""

    def __repr__(self) -> str:
        return str(np.frombuffer(self).tolist())

    __str__ = __repr__


def holds_vectors(column: pd.Series) -> bool:
    """Whether its first cell that is not blank is a list, or is written as one of numbers."""
    if column.dtype.kind != "O":
        return False
    cells = column.array.categories if column.dtype == "category" else column.array
    cell = next((x for x in cells if (x if isinstance(x, str) else pd.isna(x) is not True)), None)
    if isinstance(cell, str):
        return bool(_WRITTEN.fullmatch(cell))
    return isinstance(cell, Vector | list | tuple | np.ndarray)


def as_vectors(column: pd.Series, length: int | None = None) -> pd.Categorical:
    """Its cells as categories. All have the same `length`, or else are blank."""
    cells: list[Vector | None] = []
    for row, cell, is_blank in zip(column.index, column, column.isna(), strict=True):
        numbers = np.zeros(0) if is_blank else _numbers(cell)
        length = length or numbers.size
        if numbers.ndim > 1 or not np.isfinite(numbers).all():
            message = f"column {column.name!r} must hold vectors of finite numbers, or blanks"
            raise DataError(f"{message}, but row {listed([row])} has {shorten(str(cell), 60)}")
        if numbers.size not in (0, length):
            message = f"column {column.name!r} must hold vectors of {length} numbers"
            raise DataError(f"{message}, but that in row {listed([row])} has {numbers.size}")
        cells.append(Vector(numbers) if numbers.size else None)
    distinct = sorted({cell for cell in cells if cell is not None})
    return pd.Categorical(cells, pd.Index(distinct, object))


def _numbers(cell: Any) -> Floats:
    if isinstance(cell, Vector):
        return np.frombuffer(cell)
    parts = cell.strip("[]").replace(",", " ").split() if isinstance(cell, str) else cell
    try:
        return np.ascontiguousarray(parts, float)
    except (TypeError, ValueError):
        return np.full(1, np.nan)
