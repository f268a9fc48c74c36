"""A row per person and a column per item, with ratings in the cells. It is read only when asked."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from precede.io.grid import SAMPLE, Grid
from precede.io.layouts.batteries import batteries, items_of
from precede.io.layouts.evidence import Found, Hints
from precede.io.layouts.ranks import has_ranks
from precede.io.layouts.reading import Reading
from precede.io.layouts.wording import says_rank
from precede.tables.cells import EITHER, as_numbers, decimal_mark

OPTIONS = ("question", "columns", "outcomes")

_LABELLED = r"^(-?[0-9]+) *[-=(:.)]? *[^\W\d].*"
"""A point of a scale with its wording, such as "5 - very good"."""


def find(grid: Grid, hints: Hints, free: list[int]) -> Iterator[Found]:
    """Any columns of numbers on one scale. No cell can show that higher is better."""
    if not hints.guesses:
        return
    for columns, question, wording in batteries(grid, hints, free):
        asks_rank = says_rank(f"{question} {wording}") and has_ranks(grid, columns)
        if asks_rank and not (hints.question or hints.columns):
            continue
        points = {at: _points(grid, at, hints.outcomes or {}) for at in columns}
        if not hints.columns:
            columns = _on_one_scale(points, is_one_question=bool(question))
        if len(columns) > 1:
            is_sure = hints.layout == "ratings" and not has_ranks(grid, columns)
            options = {} if question or hints.columns else {"columns": grid.names(columns)}
            read = partial(_read, grid, {at: points[at] for at in columns})
            meaning = "ratings, where higher is better"
            yield Found(meaning, read, is_sure, columns, options, question, wording)


def _points(grid: Grid, at: int, outcomes: Mapping[Any, Any]) -> pd.Series:
    """A column with the number for each point of the scale. `outcomes` has those of words."""
    column = grid.answer(at)
    stated = {str(word).casefold(): n for word, n in outcomes.items()}
    if not grid.sample(at).words.any() and column.array.categories.str.isdecimal().all():
        return column
    bare = column.array.categories.str.replace(_LABELLED, r"\1", regex=True)
    numbers = (str(stated.get(text.casefold(), text)) for text in bare)
    cells = np.array([*numbers, None], object)[column.array.codes]
    return pd.Series(cells, column.index, object, column.name)


def _on_one_scale(points: dict[int, pd.Series], is_one_question: bool) -> list[int]:
    """In a plain table, a column such as age or sex is told by its range."""
    cells = {at: as_numbers(column.iloc[:SAMPLE], EITHER) for at, column in points.items()}
    numbers = {at: each.numbers for at, each in cells.items() if each.mostly_numbers}
    given = np.concatenate([[], *numbers.values()])
    if len(np.unique(given[~np.isnan(given)])) < 2:
        return []
    if is_one_question:
        return list(points)
    tops = {at: np.fmax.reduce(abs(each)) for at, each in numbers.items()}
    usual = np.median(list(tops.values()))
    scale = next(top for top in (10, 100, np.inf) if usual <= top)
    is_binary = {at: top <= 2 and usual > 3 for at, top in tops.items()}
    is_long = len(given) >= 20 * len(numbers)
    return [at for at, top in tops.items() if top <= scale and not (is_long and is_binary[at])]


def _read(grid: Grid, given: dict[int, pd.Series]) -> Reading:
    columns, cells = list(given), list(given.values())
    names = items_of(grid, columns)
    decimal = grid.decimal or decimal_mark(cells, grid.source.delimiter)
    parsed = (as_numbers(column, decimal) for column in cells)
    points, words = map(np.column_stack, zip(*parsed, strict=True))
    row, item = np.nonzero(~np.isnan(points))
    what = f"{grid.header.kind} with ratings of {len(names):,} items, where higher is better"
    rows = grid.cells.index.to_numpy()
    items = pd.Categorical.from_codes(item, names)
    reading = Reading.of_entries(what, rows[row], items, -points[row, item])
    reading.used = columns
    reading.arguments["items"] = pd.DataFrame(index=names)
    reading.blank = int((np.isnan(points) & ~words).all(axis=1).sum())
    said = {(rows[at], str(cells[column].iloc[at])) for at, column in np.argwhere(words)}
    reading.faults = {at: f"holds {word!r} and not a rating" for at, word in sorted(said)}
    reading.offer_as_missing(sorted({word for _, word in said}), grid.missing)
    return reading
