"""Refusing rows of a table, in a way that lets a reader skip them."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from precede._runtime.arrays import Flags
from precede.errors import InvalidRowsError, listed
from precede.tables.cells import as_flags


def refuse(table: Any, invalid: Flags, fault: Callable[[int], str]) -> None:
    """Refuse the flagged rows of a table. `fault` says what is wrong with the row at a position."""
    if invalid.any():
        at = int(invalid.argmax())
        raise InvalidRowsError(f"row {listed([table.index[at]])} {fault(at)}", table.index[invalid])


def flags(column: pd.Series) -> Flags:
    """The rows that have a 1, or a yes, in a column of 0 and 1. A blank is 0."""
    numbers, words = as_flags(column)
    invalid = words | ~np.isin(np.nan_to_num(numbers), (0, 1))
    refuse(column, invalid, lambda _: f"has neither 0 nor 1 in {column.name!r}")
    return numbers == 1
