"""Any table as a pandas frame."""

import re
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from precede.errors import DataError, listed

Table: TypeAlias = Any
"""A pandas or polars frame, a dict of columns, or a 2-D array."""

Columns: TypeAlias = str | int | Iterable[str | int] | None
"""The name of a column, or several names."""


def as_frame(table: Table, what: str) -> pd.DataFrame:
    """`table` as a frame that may share its memory. Errors call it `what`."""
    try:
        frame = _convert(table)
    except (TypeError, ValueError) as error:
        raise DataError(
            f"{what} must be a pandas or polars frame, a dict of columns or a 2-D array ({error})"
        ) from error
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()].unique()
        raise DataError(f"{what} has more than one column called {listed(twice)}: rename them")
    return frame


def has_default_index(frame: pd.DataFrame) -> bool:
    """Whether the frame's index only counts its rows."""
    return frame.index.name is None and frame.index.equals(pd.RangeIndex(len(frame)))


def column_names(columns: Columns) -> list[Any]:
    """One name or several, as a list."""
    if columns is None:
        return []
    return [columns] if isinstance(columns, str | int) else list(dict.fromkeys(columns))


def check_columns(frame: pd.DataFrame, names: Iterable[Hashable], what: str) -> None:
    """Refuse names that are not columns of the frame."""
    if missing := [
        name for name in names if not isinstance(name, Hashable) or name not in frame.columns
    ]:
        raise DataError(
            f"{what} has no column {listed(missing)}; its columns are {listed(frame.columns, 20)}"
        )


def matching(wanted: str, names: Iterable[tuple[int, str]]) -> list[int]:
    """Those with this name; or else with it in another case; or else with it as a part."""
    names, folded = list(names), " ".join(str(wanted).casefold().split())
    found = (
        [at for at, name in names if name == wanted]
        or [at for at, name in names if name.casefold() == folded]
        or [
            at
            for at, name in names
            if re.search(rf"(?<![^\W_]){re.escape(folded)}", name.casefold())
        ]
    )
    return list(dict.fromkeys(found))


def meant(wanted: str, names: Mapping[int, str], what: str) -> int:
    """The one column that `wanted` matches."""
    found = matching(wanted, names.items())
    if len(found) > 1:
        raise DataError(
            f"{wanted!r} could be any of the columns {listed(names[at] for at in found)}"
        )
    if not found:
        raise DataError(f"{what} has no column {wanted!r}, only {listed(names.values(), 12)}")
    return found[0]


def _convert(table: Table) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        return table
    if isinstance(table, Mapping):
        return pd.DataFrame(dict(table))
    if isinstance(table, np.ndarray | list | tuple):
        if np.ndim(table) != 2:
            raise ValueError(f"its shape is {np.shape(table)}")
        return pd.DataFrame(table, copy=False)

    import narwhals

    # Through NumPy, a column at a time: this needs no pyarrow, and makes null and NaN alike.
    columns = narwhals.from_native(table, eager_only=True).iter_columns()
    kinds: dict[type, str] = {narwhals.Categorical: "category", narwhals.Enum: "category"}
    return pd.DataFrame(
        {c.name: pd.Series(c.to_numpy(), dtype=kinds.get(type(c.dtype))) for c in columns}
    )
