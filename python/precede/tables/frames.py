"""Any table as a pandas frame."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from precede import _core
from precede._runtime.arrays import Flags, Positions, batches, first_rows
from precede._runtime.threads import in_threads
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


def with_text_names(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame, with the names of its columns as text."""
    return frame if frame.columns.dtype == "str" else frame.rename(columns=str)


def has_default_index(frame: pd.DataFrame) -> bool:
    """Whether the frame's index only counts its rows."""
    return frame.index.name is None and frame.index.equals(pd.RangeIndex(len(frame)))


def counts_rows(index: pd.Index) -> bool:
    """Whether an index is the default one, perhaps shuffled."""
    is_numbers = index.name is None and index.dtype.kind == "i"
    return is_numbers and np.array_equal(np.sort(index), np.arange(len(index)))


def is_text(column: pd.Series) -> bool:
    """Whether a column holds any string."""
    values = column.array.categories if column.dtype == "category" else column
    return values.dtype.kind in "OU" and any(isinstance(value, str) for value in values)


def names_columns(given: Any) -> bool:
    """Whether an argument names columns, rather than being a table."""
    if isinstance(given, list | tuple | pd.Index):
        return all(isinstance(name, str | int) for name in given)
    return isinstance(given, str | int)


class Groups(NamedTuple):
    """Each row's group, numbered as they first appear; and each group's first row."""

    group: Positions
    first: Positions

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Self:
        """The groups of rows that are alike. Gaps equal each other."""
        keys, size = np.zeros(len(frame), np.int64), 1
        for _, column in frame.items():
            codes, count = _keys(column)
            if size * count > _room(len(frame)):
                keys, first = cls.by(keys, size)  # renumbered, the keys stay small
                size = len(first)
            keys = keys * np.int64(count) + codes if size > 1 else codes
            size *= count
        return cls.by(keys, size)

    @classmethod
    def by(cls, keys: Positions, size: int) -> Self:
        """The groups of equal keys, which are whole numbers from 0 and below `size`."""
        if size <= _room(len(keys)):
            return cls(*_core.number_keys(np.require(keys, np.int64, ["C", "A"]), size))
        group = pd.factorize(keys)[0]
        return cls(group, first_rows(group))

    def changes(self, column: pd.Series) -> Flags:
        """The rows whose cell is not that of their group's first row."""
        is_plain = column.dtype.kind in "iuf" and isinstance(column.dtype, np.dtype)
        cells = column.to_numpy() if is_plain and not column.hasnans else _keys(column)[0]
        return cells != cells.take(self.first).take(self.group)

    def have_one(self, column: pd.Series) -> bool:
        """Whether each group has just one value in a column. If not, the first rows mostly tell."""
        count = len(column) // 32
        start = Groups(self.group[:count], self.first[self.first < count])
        return not (start.changes(column.iloc[:count]).any() or self.changes(column).any())


def group_rows(frame: pd.DataFrame) -> Positions:
    """Number the distinct rows of a frame as they first appear. Gaps equal each other."""
    return Groups.of(frame).group


def used_codes(codes: Any, size: int) -> Flags:
    """Which of `size` codes stand in an array, where -1 is none.

    It looks at ever longer stretches, since all codes mostly turn up near the start.
    """
    used = np.zeros(size + 1, bool)
    start = 0
    while start < len(codes) and not used[:-1].all():
        end = 2 * start + 8 * size
        used[codes[start:end]] = True
        start = end
    return used[:-1]


def looked_up(
    columns: Sequence[NDArray[Any]], tables: Sequence[NDArray[Any]], sort: bool = False
) -> NDArray[Any]:
    """Columns of codes side by side, each as the values in its own table, where -1 is the last.

    With `sort`, each row is then sorted.

    >>> looked_up([np.array([0, -1]), np.array([0, 0])], [np.array([7, 3]), np.array([5])], True)
    array([[5, 7],
           [3, 5]])
    """
    cells = np.empty((len(columns[0]), len(columns)), tables[0].dtype)

    def fill(rows: slice) -> None:
        for out, codes, table in zip(cells[rows].T, columns, tables, strict=True):
            out[:] = table.take(codes[rows])
        if sort:
            cells[rows].sort()

    in_threads(fill, batches(len(cells), min(len(columns), 16)), cells.size // 4)
    return cells


def column_names(columns: Columns) -> list[Any]:
    """One name or several, as a list."""
    if columns is None:
        return []
    return [columns] if isinstance(columns, str | int) else list(dict.fromkeys(columns))


def check_columns(frame: pd.DataFrame, names: Iterable[Hashable], what: str) -> None:
    """Refuse names that are not columns of the frame."""
    missing = [name for name in names if not (isinstance(name, Hashable) and name in frame.columns)]
    if missing:
        raise DataError(
            f"{what} has no column {listed(missing)}; its columns are {listed(frame.columns, 20)}"
        )


def _room(rows: int) -> int:
    """How many keys are few enough to look up in a table, with no hashing."""
    return 4 * rows + 1024


def _keys(column: pd.Series) -> tuple[NDArray[np.signedinteger], int]:
    """A number from 0 for each cell, the same where cells are equal; and a bound on those."""
    if column.dtype == "category":
        codes = column.array.codes
        return codes + 1 if column.hasnans else codes, len(column.array.categories) + 1
    if column.dtype == np.int64 and len(column):
        highest = int(column.to_numpy().view(np.uint64).max())  # vast if any is negative
        if highest < _room(len(column)):
            return column.to_numpy(), highest + 1
    codes, values = pd.factorize(column, use_na_sentinel=False)
    return codes, len(values)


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
