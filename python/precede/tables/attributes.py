"""Attributes and context: tables in which every column is either numbers or categories."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from precede._runtime.arrays import Floats
from precede.errors import DataError, DataWarning, listed, warn
from precede.tables.frames import check_columns


def typed(frame: pd.DataFrame, categorical: Collection[object] = ()) -> pd.DataFrame:
    """A copy of `frame` with text for names, and only float and categorical columns.

    Text, booleans and the columns named in `categorical` become categories, in sorted order.
    Dates become days since 1970. Blank text is missing.

    >>> typed(pd.DataFrame({"kind": ["roll", ""], "price": [3, 4]})).dtypes.astype(str).tolist()
    ['category', 'float64']
    """
    codes = {str(name) for name in categorical}
    columns = {str(name): _column(frame[name], str(name) in codes) for name in frame.columns}
    return pd.DataFrame(columns, index=frame.index, copy=False)


def is_category(column: pd.Series) -> bool:
    """Whether a typed column holds categories rather than numbers."""
    return isinstance(column.dtype, pd.CategoricalDtype)


def parse_numbers(column: pd.Series) -> tuple[Floats, pd.Series]:
    """A column's numbers, with NaN elsewhere, and its words, indexed by position."""
    if column.dtype.kind == "m":
        column = column / pd.Timedelta(days=1)
    if column.dtype.kind in "biuf":
        return column.to_numpy(float, na_value=np.nan), pd.Series([], dtype=object)
    codes, values = pd.factorize(column)
    texts = pd.Series(np.append(values.astype(str), "")).str.strip()  # the last stands for code -1
    numbers = pd.to_numeric(texts, errors="coerce").to_numpy(float, na_value=np.nan)
    at = np.flatnonzero((np.isnan(numbers) & (texts != "").to_numpy())[codes])
    return numbers[codes], texts.take(codes[at]).set_axis(at)


@dataclass(frozen=True)
class Schema:
    """The columns that training saw: for each, its categories, or None if it holds numbers."""

    columns: dict[str, list[Any] | None]

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Self:
        """The schema of a typed frame."""
        return cls(
            {
                name: column.array.categories.tolist() if is_category(column) else None
                for name, column in frame.items()
            }
        )

    def conform(self, frame: pd.DataFrame, what: str) -> pd.DataFrame:
        """`frame` with training's columns and categories. A new category becomes missing."""
        frame = frame.rename(columns=str)
        check_columns(frame, self.columns, what)
        columns, new = {}, []
        for name, known in self.columns.items():
            if known is None:
                columns[name] = _numbers(frame[name])
                continue
            given = _categories(frame[name])
            # By spelling, so that a code read from a file as "7" is the 7 that training saw.
            code_of = {str(value): code for code, value in enumerate(known)}
            codes = np.array([*(code_of.get(str(value), -1) for value in given.categories), -1])
            columns[name] = pd.Categorical.from_codes(codes[given.codes], known, validate=False)
            if (codes[:-1] < 0).any():
                new.append(f"{name} {listed(given.categories[codes[:-1] < 0])}")
        if new:
            warn(f"training never saw {'; '.join(new)}, which counts for nothing", DataWarning)
        return pd.DataFrame(columns, index=frame.index, copy=False)

    def to_state(self) -> list[Any]:
        """The schema as JSON values."""
        return list(self.columns.items())

    @classmethod
    def from_state(cls, state: list[Any]) -> Self:
        """Take back what `to_state` gave."""
        return cls(dict(state))


def _column(column: pd.Series, as_codes: bool) -> Floats | pd.Categorical:
    if column.dtype == object:
        column = column.infer_objects()
    is_id = column.dtype.kind in "iu" and (column.abs() > 2**53).any()  # as floats, ids would merge
    if as_codes or is_id or is_category(column) or column.dtype.kind == "b":
        return _categories(column)
    if column.dtype.kind in "iufMm":
        return _numbers(column)
    categories = _categories(column)
    numbers, words = parse_numbers(categories.categories.to_series())
    counts = np.bincount(categories.codes[categories.codes >= 0], minlength=len(numbers))
    if len(words) and 2 * counts[words.index].sum() < counts.sum():
        raise DataError(
            f"column {column.name!r} is mostly numbers, but also holds {listed(words)}: replace "
            f"those with numbers or blanks, or name {column.name!r} with `categorical`"
        )
    if not len(words) and any(
        type(value) in (int, float) for value in categories.categories.tolist()
    ):
        return _numbers(column) if np.isfinite(numbers).all() else categories
    return categories


def _numbers(column: pd.Series) -> Floats:
    if column.dtype.kind == "M":
        column = column - pd.Timestamp(0, tz=column.dt.tz)
    numbers, words = parse_numbers(column)
    if len(bad := words.index if len(words) else np.flatnonzero(np.isinf(numbers))):
        raise DataError(
            f"column {column.name!r} must hold finite numbers or blanks, but has "
            f"{listed(column.iloc[bad[:1]])} in row {listed(column.index[bad[:1]])}"
        )
    return np.array(numbers)


def _categories(column: pd.Series) -> pd.Categorical:
    try:
        codes, values = pd.factorize(column)
    except TypeError as error:
        raise DataError(f"column {column.name!r} must hold plain values ({error})") from error
    given = [plain(value) for value in values.tolist()]
    spelled = {str(value): value for value in given if value != ""}
    ordered = sorted(spelled.values(), key=lambda value: (isinstance(value, str), value))
    code_of = {str(value): code for code, value in enumerate(ordered)}
    recoded = np.array([*(code_of.get(str(value), -1) for value in given), -1])
    return pd.Categorical.from_codes(recoded[codes], ordered, validate=False)


def plain(value: Any) -> str | int | float:
    """A category as a JSON value. pandas turns whole numbers into floats around gaps."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if isinstance(value, int | float) else str(value).strip()
