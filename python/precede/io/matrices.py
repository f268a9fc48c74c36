"""`read_table`: a matrix of scores, or a table of attributes."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from precede._runtime.arguments import check_choice
from precede._runtime.arrays import Positions
from precede.errors import Advice, AmbiguousError, LimitError, ReadError, listed
from precede.io.formats import Files, open_source
from precede.io.grid import Grid
from precede.io.headers import Heading
from precede.io.layouts.preflib import is_preflib
from precede.io.scores import RUNS, combined, read_scores, score_columns
from precede.io.shapes import Shape, is_remark, shape_of
from precede.io.sources import MOST_CELLS, Text, clean, naming_files
from precede.tables.cells import GAPS, Missing, missing_codes
from precede.tables.frames import Columns, column_names
from precede.tables.words import key, vocabulary

_SUMMARIES: dict[str, Any] = {name: name for name in ("sum", "mean", "median", "min", "max")}
_SUMMARIES |= dict.fromkeys(vocabulary("total totals grandtotal summe gesamt totale totaal"), "sum")
_SUMMARIES |= dict.fromkeys(vocabulary("average avg mittelwert moyenne media promedio"), "mean")
_SUMMARIES["geomean"] = lambda column: np.exp(np.log(column[column > 0]).mean())


def read_table(
    path: Files,
    *,
    row_labels: Columns = None,
    value_columns: Columns = None,
    row: Columns = None,
    column: str | None = None,
    value: str | None = None,
    runs: str | None = None,
    words: Mapping[str, Any] | None = None,
    text: str | None = None,
    missing: Missing = (),
    categorical: Columns = (),
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
) -> pd.DataFrame:
    """Read a table with labelled rows, wide or long, as docs/input.md describes.

    Columns that are mostly numbers become numbers, in which a bound stays as text such as ">5000".
    The result's `attrs["source"]` says what the file was taken for.

    Args:
        path: A file, a list of files, or "-" for standard input.
        row_labels: The columns that label the rows together. By default the first that can.
        value_columns: The columns to keep.
        row, column, value: The columns of a long table, where its headings leave them open.
        runs: How a cell's repeated runs become one: "median", "mean", "min" or "max".
        words: What words among the numbers stand for: {"timeout": ">5000", "crash": "gap"}.
        text: "drop" leaves out every column of text, and "keep" none. By default only remarks are
            left out, since the others may be attributes.
        missing: Cell values that mean a gap, such as -1.
        categorical: Columns to keep as text.
        decimal, sheet, encoding, delimiter: Where the file leaves them open.
    """
    check_choice("decimal", decimal or ".", (".", ","))
    check_choice("runs", runs or "median", RUNS)
    check_choice("text", text or "keep", ("keep", "drop"))
    source = open_source(path, sheet, encoding, delimiter)
    if is_preflib(source.parts[0]):
        raise ReadError(f"{source.name} is a PrefLib file, which holds orders and no table")
    grid, long = Grid(source, decimal, missing_codes(missing)), (row, column, value)
    is_plain = not any(
        [*long, row_labels, value_columns, categorical, grid.missing, decimal == ","]
    )
    table, notes, layout = _all_numbers(grid) if is_plain else None, [], "a wide table"
    with naming_files(source):
        if table is None:
            if grid.cells.empty:
                raise ReadError(f"{source.name} has a header but no rows")
            grid.check_width()
            codes = [grid.find(name) for name in column_names(categorical)]
            numbers = score_columns(grid, [at for at in grid.own if at not in codes], words or {})
            shape = _shape(grid, numbers, row_labels, value_columns, long, text)
            table, notes = _read(
                grid, shape, runs, words or {}, text, [] if value_columns else codes
            )
            layout = layout if shape.across is None else "a long table"
    table, summary = without_summary(table)
    size = f"{len(table):,} rows and {table.shape[1]:,} columns"
    account = (
        f"{source.account} as {layout} of {size}, with {table.isna().to_numpy().sum():,} gaps."
    )
    table.attrs["source"] = " ".join([account, *notes, *summary])
    return table


def as_table(grid: Grid, labels: int, codes: Collection[Any]) -> pd.DataFrame:
    """A grid's columns, typed, and indexed by one of them."""
    grid.check_width()
    others = [at for at in grid.own if at != labels]
    table = grid.typed(dict(zip(names_of(grid, others), others, strict=True)), codes)
    group, index = _rows(grid, [labels])
    if len(index) < len(group):
        raise ReadError(_repeat(grid, group, index))
    return table.set_axis(index)


def names_of(grid: Grid, columns: Collection[int]) -> list[str]:
    """The headings of some columns, which must differ."""
    return _distinct(_headings(grid, [grid.headings[at] for at in columns]))


def without_summary(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """A table less the last rows that only sum up the others, and a note on those."""
    count = sum(1 for _ in takewhile(lambda label: key(label) in _SUMMARIES, table.index[:1:-1]))
    numbers = table.select_dtypes("number")
    for label, row in numbers.iloc[len(table) - count :].iterrows():
        expected = numbers.iloc[:-count].agg(_SUMMARIES[key(label)])
        if not (row.isna() | np.isclose(row, expected, 0.01)).all():
            return table, []
    notes = [f"Left out {listed(table.index[-count:])} as a summary."] * bool(count)
    return table.iloc[: len(table) - count], notes


def _all_numbers(grid: Grid) -> pd.DataFrame | None:
    """A wide table of plain numbers, which pandas parses without making a string of each."""
    names, source = _headings(grid, grid.header.headings), grid.source
    if (
        not isinstance(source, Text)
        or len(names) <= 3
        or not all(names[1:])
        or source.delimiter == ";"
    ):
        return None
    gaps = dict.fromkeys(range(1, len(names)), (*GAPS, *map(str.upper, GAPS), "NaN"))
    table = source.parse(grid.header.end, dtype={0: str}, keep_default_na=False, na_values=gaps)
    labels, values = table[0].map(clean, na_action="ignore"), table.iloc[:, 1 : len(names)]
    if table.shape[1] > len(names) or any(kind.kind not in "if" for kind in values.dtypes):
        return None
    labels = labels.where(labels != "")[
        filled := (labels.fillna("") != "") | values.notna().any(axis=1)
    ]
    if labels.empty or labels.hasnans or not labels.is_unique:
        return None
    index = pd.Index(labels.astype(str)).rename(names[0] or None)
    return pd.DataFrame(values.to_numpy(float)[filled], index, _distinct(names[1:]), copy=False)


def _shape(
    grid: Grid,
    numbers: list[int],
    row_labels: Columns,
    value_columns: Columns,
    long: tuple[Columns, ...],
    text: str | None,
) -> Shape:
    labels, values, *named = (
        list(map(grid.find, column_names(each))) for each in (row_labels, value_columns, *long)
    )
    if any(named):
        if not all(named) or labels or values:
            raise ReadError("name all of row, column and value for a long table, and nothing else")
        return Shape(named[0], named[2], named[1][0])
    if text == "keep" and not (labels or values) and grid[grid.own[0]].is_unique:
        labels = grid.own[:1]
    shape = shape_of(grid, numbers, labels, text == "drop")
    if values and shape.across is not None and values != shape.values:
        return (
            replace(shape, values=values)
            if len(values) == 1
            else Shape([*shape.labels, shape.across], values, None, shape.runs)
        )
    return replace(shape, values=values, is_chosen=True) if values else shape


def _read(
    grid: Grid,
    shape: Shape,
    runs: str | None,
    words: Mapping[str, Any],
    text: str | None,
    codes: list[int],
) -> tuple[pd.DataFrame, list[str]]:
    """The table in a shape, and notes on what was done to it."""
    group, index = _rows(grid, shape.labels)
    taken = [*shape.labels, *shape.values, *shape.runs, shape.across]
    others = [at for at in grid.own if at not in taken]
    may_keep = shape.across is None and len(index) == len(group) and not shape.is_chosen
    kept = [
        at
        for at in others
        if may_keep
        and (
            at in codes
            or text == "keep"
            or (text is None and not is_remark(grid, at) and grid.headings[at].name)
        )
    ]
    if text == "drop" and may_keep and len(others) > len(shape.values):
        readings = [Advice("the numbers alone", {"value_columns": grid.names(shape.values)})]
        cause = f"column {grid.headings[others[0]].name!r} holds text, as most columns do"
        raise AmbiguousError(
            f"{cause}, so this may be no table of scores", readings[: len(shape.values)]
        )
    columns = shape.values if shape.is_chosen else sorted(shape.values + kept)
    names = dict(zip(columns, names_of(grid, columns), strict=True))
    scored = {names[at]: at for at in shape.values if text != "keep"}
    table, notes = read_scores(grid, scored, words, text == "drop" or not may_keep)
    plain = {name: at for at, name in names.items() if name not in scored}
    table = table.join(grid.typed(plain, [names[at] for at in codes if at in names]))[
        list(names.values())
    ]
    notes += [f"Rows are labelled by {listed(grid.names(shape.labels))} together."] * (
        len(shape.labels) > 1
    )
    if left_out := [at for at in others if at not in kept]:
        notes.append(f"Left out the columns {listed(grid.names(left_out))}.")

    cell = group
    if shape.across is not None:
        column, headings = _rows(grid, [shape.across])
        if len(index) * len(headings) > MOST_CELLS:
            size = f"{len(index):,} by {len(headings):,}"
            raise LimitError(f"{size} is past the limit of {MOST_CELLS:,} cells")
        cell = group * len(headings) + column
    run, cells = pd.factorize(cell)
    if len(cells) < len(run):
        if not (
            runs
            or shape.runs
            or shape.across is not None
            or np.bincount(run).min() > 1 < len(cells)
        ):
            readings = [Advice("the median of such rows", {"runs": "median"})]
            raise AmbiguousError(_repeat(grid, group, index), readings)
        runs = runs or "median"
        table = pd.DataFrame({name: combined(each, run, runs) for name, each in table.items()})
        notes.append(
            f"A cell is the {runs} of its runs, of which it has up to {np.bincount(run).max():,}."
        )
    if shape.across is None:
        return table.set_axis(index), grid.notes + notes
    wide = np.full(
        len(index) * len(headings), np.nan, float if table.dtypes.iloc[0].kind in "iuf" else object
    )
    wide[cells] = table.iloc[:, 0]
    wide_table = pd.DataFrame(
        wide.reshape(len(index), -1), index, headings.rename(None), wide.dtype
    )
    is_numbers = (
        [not any(isinstance(cell, str) for cell in each) for _, each in wide_table.items()]
        if wide.dtype == object
        else []
    )
    return wide_table.astype(
        dict.fromkeys(headings[: len(is_numbers)][is_numbers], float)
    ), grid.notes + notes


def _rows(grid: Grid, columns: list[int]) -> tuple[Positions, pd.Index]:
    """Each row's position among the distinct labels, which join the text of some columns."""
    labels = grid[columns[0]]
    if labels.hasnans:
        raise ReadError(f"row {labels.isna().idxmax()} has no label in column {labels.name!r}")
    for at in columns[1:]:
        labels = labels.astype(str) + (" / " + grid[at].astype(str)).where(grid[at].notna(), "")
    group, found = pd.factorize(labels)
    return group, pd.Index(found.astype(str), name=" / ".join(grid.names(columns)) or None)


def _repeat(grid: Grid, group: Positions, index: pd.Index) -> str:
    at = pd.Index(group).duplicated().argmax()
    return f"row {grid.cells.index[at]} repeats the label {index[group[at]]!r}"


def _headings(grid: Grid, headings: list[Heading]) -> list[str]:
    """Under a header of two rows, the lower alone if that tells the columns apart."""
    lower = [heading.item or heading.name for heading in headings]
    enough = grid.header.kind != "a table" and len(set(lower)) == len(lower)
    return lower if enough else [heading.name for heading in headings]


def _distinct(names: list[str]) -> list[str]:
    if (twice := pd.Index(names).duplicated()).any():
        raise ReadError(f"more than one column is headed {listed(pd.Index(names)[twice].unique())}")
    return names
