"""Bounds that the user states: on a column's values, or on one cell, such as ">5000"."""

import re
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from precede._runtime.arrays import Floats
from precede.errors import DataError, ParameterError, listed
from precede.tables.labels import require

Bounds: TypeAlias = Sequence[float | None] | Mapping[Any, Sequence[float | None]] | None

_OUT_OF = re.compile(
    r"(?i)%|(?<![a-z])(pct|percent(age)?)(?![a-z])|((?<![a-z])of[ _]?|/ ?)(?P<top>5|10|100)\)?$"
)
_SIGN = re.compile(r"^\s*([<>≤≥])=?\s*(?=[-+\u2212]?[.,]?[0-9])")


def stated_bounds(bounds: Bounds, columns: pd.Index) -> Floats:
    """Each column's low bound, and then each one's high bound, with NaN where none is stated.

    >>> stated_bounds({"b": (0, None)}, pd.Index(["a", "b"])).tolist()
    [[nan, 0.0], [nan, nan]]
    """
    stated = np.full((2, len(columns)), np.nan)
    if isinstance(bounds, Mapping):
        # By spelling, since a model file's keys are text.
        names = pd.Index([str(name) for name in bounds], dtype=str)
        positions = require(names, columns.astype(str), "the matrix", ", which `bounds` names")
        for at, pair in zip(positions, bounds.values(), strict=True):
            stated[:, at] = _pair(pair)
    elif bounds is not None:
        stated[:] = _pair(bounds)[:, None]
    return stated


def headed_ceilings(frame: pd.DataFrame) -> Floats:
    """What each column's heading says that it is out of, if its cells agree; and else NaN.

    >>> headed_ceilings(pd.DataFrame({"acc %": [7], "judge_of_10": [7], "load %": [170]})).tolist()
    [100.0, 10.0, nan]
    """
    found = [_OUT_OF.search(str(name)) for name in frame.columns]
    ceilings = np.array([float(each["top"] or 100) if each else np.nan for each in found])
    at = np.flatnonzero(~np.isnan(ceilings))
    values = frame.to_numpy()[:, at]
    # A column under "%" may hold shares all the same.
    fits = ~((values < 0) | (values > ceilings[at])).any(axis=0) & (values > 1).any(axis=0)
    ceilings[at[~fits]] = np.nan
    return ceilings


def check_within(frame: pd.DataFrame, stated: Floats) -> None:
    """Refuse a known cell that lies outside its column's `stated` bounds."""
    values = frame.to_numpy()
    if (outside := (values < stated[0]) | (values > stated[1])).any():
        row, column = np.argwhere(outside)[0]
        raise DataError(
            f"{cell_name(frame, row, column)} holds {values[row, column]:g}, which is outside "
            "`bounds`: mend the cell, or state bounds column by column"
        )


def cell_name(frame: pd.DataFrame, row: int, column: int) -> str:
    """A cell as a message names it."""
    return (
        f"the cell in row {listed([frame.index[row]])} and column {listed([frame.columns[column]])}"
    )


def without_signs(column: pd.Series) -> tuple[pd.Series, Floats]:
    """The column with 5000 in place of ">5000"; and 1 for each such cell, -1 for "<", or else 0.

    >>> [each.tolist() for each in without_signs(pd.Series([2.5, ">5000", "<= 0.1"]))]
    [[2.5, '5000', '0.1'], [0.0, 1.0, -1.0]]
    """
    signs = np.zeros(len(column))
    if column.dtype.kind != "O":
        return column, signs
    cells = column.to_numpy(object, copy=True)
    for at, cell in enumerate(cells):
        if isinstance(cell, str) and (sign := _SIGN.match(cell)):
            cells[at] = cell[sign.end() :]
            signs[at] = 1 if sign[1] in ">≥" else -1
    return pd.Series(cells, column.index, object, column.name), signs


def _pair(pair: Any) -> Floats:
    is_pair = isinstance(pair, Sequence | np.ndarray) and len(pair) == 2
    if is_pair and all(each is None or isinstance(each, Real) for each in pair):
        low, high = ends = np.array(pair, float)
        if not (low >= high or low == np.inf or high == -np.inf):
            return ends
    raise ParameterError(
        f"bounds must be (low, high) with low below high, or a dict of those, not {pair!r}"
    )
