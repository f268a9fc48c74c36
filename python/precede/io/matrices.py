"""`read_table`: a matrix of scores, or a table of attributes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from precede._runtime.arguments import check_choice
from precede.errors import Advice, AmbiguousError, LimitError, ReadError, listed
from precede.io.formats import Files, open_source
from precede.io.grid import Grid
from precede.io.labelled import first_repeat, labels_of, names_of, without_summary
from precede.io.layouts.preflib import is_preflib
from precede.io.scores import FEW_WORDS, RUNS, ScoreColumns, Scores
from precede.io.shapes import Shape, is_remark, shape_of
from precede.io.sources import MOST_CELLS, Text, naming_files
from precede.tables.cells import Missing, missing_codes
from precede.tables.frames import Columns, column_names

_MOST_WORDS = {"keep": 0, None: FEW_WORDS, "drop": np.inf}
"""For each value of `text`, how many kinds of word a column of scores may hold."""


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
    grid = Grid(source, decimal, missing_codes(missing))
    named = [column_names(each) for each in (row_labels, value_columns, row, column, value)]
    is_plain = not (any(named) or categorical or grid.missing or decimal == ",")
    table = _all_numbers(grid) if is_plain else None
    layout = "a wide table"
    notes: list[str] = []
    if table is None:
        with naming_files(source):
            if grid.cells.empty:
                raise ReadError(f"{source.name} has a header but no rows")
            grid.check_width()
            columns = ScoreColumns(grid, words or {})
            codes = grid.find_all(categorical)
            numbers = [at for at in columns.likely(_MOST_WORDS[text]) if at not in codes]
            shape = _shape(grid, numbers, named, text, codes)
            table, notes = _read(grid, columns, shape, runs, codes)
        if shape.across is not None:
            layout = "a long table"
    table, summary = without_summary(table)
    size = f"{len(table):,} rows and {table.shape[1]:,} columns"
    gaps = f"{table.isna().to_numpy().sum():,} gaps"
    account = f"{source.account} as {layout} of {size}, with {gaps}."
    table.attrs["source"] = " ".join([account, *notes, *summary])
    return table


def _all_numbers(grid: Grid) -> pd.DataFrame | None:
    """A wide table of plain numbers, which is parsed without making a string of each."""
    source = grid.source
    first, *others = (each.name for each in grid.header.headings)
    if not isinstance(source, Text) or source.delimiter == ";":  # which goes with decimal commas
        return None
    if len(others) < 3 or not all(others):
        return None
    if (table := source.matrix(grid.header.end)) is None or table.shape[1] != len(others):
        return None
    table = table[(table.index != "") | table.notna().any(axis=1)]
    if table.empty or "" in table.index or not table.index.is_unique:
        return None
    index, columns = pd.Index(table.index, str), names_of(grid, range(1, len(others) + 1))
    return pd.DataFrame(table.to_numpy(float), index.rename(first or None), columns)


def _shape(
    grid: Grid, numbers: list[int], named: list[list[str]], text: str | None, codes: list[int]
) -> Shape:
    """The shape that the user named, or else that the table has; and the text to keep in it."""
    labels, values, row, column, value = (list(map(grid.find, names)) for names in named)
    if row or column or value:
        if not (row and column and value) or labels or values:
            raise ReadError("name all of row, column and value for a long table, and nothing else")
        return Shape(row, value, column[0])
    shape = shape_of(grid, numbers, labels, values, text == "drop")
    others = [] if values or shape.across is not None else shape.others(grid)
    if text == "drop" and len(others) > len(shape.values):
        readings = [Advice("the numbers alone", {"value_columns": grid.names(shape.values)})]
        cause = f"column {grid.headings[others[0]].name!r} holds text, as most columns do"
        raise AmbiguousError(f"{cause}: this may be no matrix", readings if shape.values else [])
    described = (at for at in others if at not in numbers and not is_remark(grid, at))
    kept = others if text == "keep" else [*codes, *(described if text is None else ())]
    return replace(shape, texts=[at for at in others if at in kept])


def _read(
    grid: Grid, columns: ScoreColumns, shape: Shape, runs: str | None, codes: list[int]
) -> tuple[pd.DataFrame, list[str]]:
    """The table in a shape, and notes on what was done to it."""
    scores, notes = columns.read(shape.values)
    cell, index = labels_of(grid, shape.labels)
    if shape.across is not None:
        column, headings = labels_of(grid, [shape.across])
        cell = cell * len(headings) + column
    run, cells = pd.factorize(cell)
    if (counts := np.bincount(run)).max() > 1:
        all_repeat = len(cells) > 1 and counts.min() > 1
        if not (runs or shape.runs or shape.across is not None or all_repeat):
            readings = [Advice("the median of such rows", {"runs": "median"})]
            raise AmbiguousError(first_repeat(grid, cell, index), readings)
        scores = scores.combined(run, runs or "median")
        shape = replace(shape, texts=[])
        notes.append(f"A cell is the {runs or 'median'} of its runs, up to {counts.max():,}.")
    if len(shape.labels) > 1:
        notes.append(f"Rows are labelled by {listed(grid.names(shape.labels))} together.")
    if left_out := shape.others(grid):
        notes.append(f"Left out the columns {listed(grid.names(left_out))}.")
    if shape.across is not None:
        return _pivoted(scores, cells, index, headings.rename(None)), grid.notes + notes

    kept = sorted(shape.values + shape.texts) if shape.texts else shape.values
    names = dict(zip(kept, names_of(grid, kept), strict=True))
    table = scores.frame(index, pd.Index([names[at] for at in shape.values], str))
    if shape.texts:
        texts = grid.typed({names[at]: at for at in shape.texts}, [names.get(at) for at in codes])
        table = pd.concat([table, texts.set_axis(index)], axis=1)[list(names.values())]
    return table, grid.notes + notes


def _pivoted(scores: Scores, cells: Any, rows: pd.Index, columns: pd.Index) -> pd.DataFrame:
    """A column of scores as a matrix. `cells` gives the place of each, counting row by row."""
    if len(rows) * len(columns) > MOST_CELLS:
        size = f"{len(rows):,} by {len(columns):,}"
        raise LimitError(f"{size} is past the limit of {MOST_CELLS:,} cells")
    numbers = np.full((len(rows), len(columns)), np.nan)
    signs = np.zeros(numbers.shape, np.int8)
    numbers.flat[cells], signs.flat[cells] = scores.numbers[:, 0], scores.signs[:, 0]
    return Scores(numbers, signs).frame(rows, columns)
