"""`read_table`: a matrix of scores, or a table of attributes."""

from collections.abc import Collection
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from precede._runtime.arguments import check_choice
from precede._runtime.atomic import PathLike
from precede.errors import LimitError, ReadError, listed
from precede.io.headers import Grid, Heading, key
from precede.io.sources import MOST_CELLS, Source, Text, clean, open_source
from precede.tables.cells import EITHER, GAPS, as_numbers
from precede.tables.frames import Columns, column_names

_SUMMARIES: dict[str, Any] = {name: name for name in ("sum", "mean", "median", "min", "max")}
_SUMMARIES |= {"total": "sum", "totals": "sum", "average": "mean"}
_SUMMARIES["geomean"] = lambda column: np.exp(np.log(column[column > 0]).mean())


def read_table(
    path: PathLike | Source,
    *,
    row: str | None = None,
    column: str | None = None,
    value: str | None = None,
    categorical: Columns = (),
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
) -> pd.DataFrame:
    """Read a table whose first column holds the row labels, whatever they look like.

    Columns that are mostly numbers become numbers: a blank, NA, n/a or - is a gap, and a % sign is
    dropped. The result's `attrs["source"]` says what the file was taken for.

    Args:
        path: Text, a workbook or Parquet; or "-" for standard input.
        row, column, value: The columns of a long table. They can be left out if it has only
            those three, in that order.
        categorical: Columns to keep as text.
        decimal: "." or ",", where the cells leave that open.
        sheet, encoding, delimiter: Where the file leaves them open.
    """
    check_choice("decimal", decimal or ".", (".", ","))
    source = path if isinstance(path, Source) else open_source(path, sheet, encoding, delimiter)
    grid, codes = Grid.of(source), column_names(categorical)
    plain = not (row or column or value or codes) and (decimal or ".") == "."
    table, layout = _all_numbers(grid) if plain else None, "a wide table"
    if table is None and (long := _long_columns(grid, [row, column, value])):
        table, layout = _pivoted(grid, long, decimal), "a long table"
    if table is None:
        table = as_table(grid, next(iter(grid.headings)), codes, decimal)
    if not len(table):
        raise ReadError(f"{source.name} has a header but no rows")
    table, summary = _without_summary(table)
    gaps = table.isna().to_numpy().sum()
    table.attrs["source"] = (
        f"{source.account} as {layout} of {len(table):,} rows and "
        f"{table.shape[1]:,} columns, with {gaps:,} gaps.{summary}"
    )
    return table


def as_table(grid: Grid, labels: int, codes: Collection[Any], decimal: str | None) -> pd.DataFrame:
    """A grid's columns, typed, and indexed by one of them."""
    grid.check_width()
    others = [at for at in grid.headings if at != labels]
    table = grid.typed(dict(zip(names_of(grid, others), others, strict=True)), codes, decimal)
    return table.set_axis(_labels(grid[labels]))


def _all_numbers(grid: Grid) -> pd.DataFrame | None:
    """A wide table of plain numbers, which pandas parses without making a string of each."""
    names = _headings(grid, range(len(grid.header.headings)))
    if (
        not isinstance(grid.source, Text)
        or len(names) <= 3
        or not all(names[1:])
        or grid.source.delimiter == ";"
    ):
        return None
    gaps = dict.fromkeys(range(1, len(names)), (*GAPS, *map(str.upper, GAPS), "NaN"))
    parsing = {"dtype": {0: str}, "keep_default_na": False, "na_values": gaps}
    table = grid.source.parse(grid.header.end, **parsing)
    labels, values = table[0].map(clean, na_action="ignore"), table.iloc[:, 1 : len(names)]
    if table.shape[1] > len(names) or any(kind.kind not in "if" for kind in values.dtypes):
        return None
    labels = labels.where(labels != "").rename(names[0])
    filled = labels.notna() | values.notna().any(axis=1)
    _check_distinct(names[1:])
    return pd.DataFrame(
        values.to_numpy(float)[filled], _labels(labels[filled]), names[1:], copy=False
    )


def _long_columns(grid: Grid, named: list[str | None]) -> list[int] | None:
    if any(named):
        if not all(named):
            raise ReadError("for a long table, name all of row, column and value")
        return [grid.find(name) for name in named if name]
    columns = list(grid.headings)
    if len(columns) != 3 or grid[columns[0]].is_unique:
        return None
    second, third = (as_numbers(grid.cells[at], EITHER).mostly_numbers for at in columns[1:])
    return columns if third and not (second and grid[columns[1]].is_unique) else None


def _pivoted(grid: Grid, columns: list[int], decimal: str | None) -> pd.DataFrame:
    grid.check_width()
    (row, rows), (column, names) = (pd.factorize(_filled(grid[at])) for at in columns[:2])
    if (twice := pd.Index(row * len(names) + column).duplicated()).any():
        at = twice.argmax()
        cell = listed([rows[row[at]], names[column[at]]])
        raise ReadError(f"row {grid.cells.index[at]} gives a second value for {cell}: keep one")
    if len(rows) * len(names) > MOST_CELLS:
        raise LimitError(
            f"{len(rows):,} by {len(names):,} is past the limit of {MOST_CELLS:,} cells"
        )
    values = grid.typed({grid.headings[columns[2]].name: columns[2]}, (), decimal).iloc[:, 0]
    kind = float if values.dtype.kind in "iuf" else object
    table = np.full((len(rows), len(names)), np.nan, kind)
    table[row, column] = values
    return pd.DataFrame(
        table, pd.Index(rows.astype(str), name=grid.headings[columns[0]].name), names.astype(str)
    )


def names_of(grid: Grid, columns: Collection[int]) -> list[str]:
    """The headings of some columns, which must differ."""
    names = _headings(grid, columns)
    _check_distinct(names)
    return names


def _headings(grid: Grid, columns: Collection[int]) -> list[str]:
    """Under a header of two rows, the lower alone if that tells the columns apart."""
    given = dict(enumerate(grid.header.headings))
    headings = [given.get(at, Heading("")) for at in columns]
    lower = [heading.item or heading.name for heading in headings]
    enough = grid.header.kind != "a table" and len(set(lower)) == len(lower)
    return lower if enough else [heading.name for heading in headings]


def _without_summary(table: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """Last rows that only sum up the others are no rows of scores."""
    count = sum(1 for _ in takewhile(lambda label: key(label) in _SUMMARIES, table.index[:1:-1]))
    numbers = table.select_dtypes("number")
    for label, row in numbers.iloc[len(table) - count :].iterrows():
        expected = numbers.iloc[:-count].agg(_SUMMARIES[key(label)])
        if not (row.isna() | np.isclose(row, expected, 0.01)).all():
            return table, ""
    left_out = f" Left out {listed(table.index[-count:])} as a summary." if count else ""
    return table.iloc[: len(table) - count], left_out


def _check_distinct(names: list[str]) -> None:
    if (twice := pd.Index(names).duplicated()).any():
        raise ReadError(f"more than one column is headed {listed(pd.Index(names)[twice].unique())}")


def _filled(column: pd.Series) -> pd.Series:
    if column.hasnans:
        raise ReadError(f"row {column.isna().idxmax()} has no label in column {column.name!r}")
    return column


def _labels(column: pd.Series) -> pd.Index:
    if (twice := _filled(column).duplicated()).any():
        raise ReadError(f"row {twice.idxmax()} repeats the label {column[twice.idxmax()]!r}")
    return pd.Index(column.astype(str)).rename(column.name or None)
