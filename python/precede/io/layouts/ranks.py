"""Telling columns of ranks from ratings, ids and other small numbers."""

import numpy as np
import pandas as pd

from precede._runtime.arrays import Floats
from precede.errors import ReadError, listed
from precede.io.headers import Grid, key
from precede.tables.cells import EITHER, as_ranks

ORDER_NAMES = (
    "order", "ranking", "ballot", "respondent", "response", "voter", "judge", "rater", "user",
    "person", "participant", "subject", "race", "query", "qid", "chid", "case", "id",
)  # fmt: skip

_NOT_ITEMS = {*ORDER_NAMES, *(f"{name}id" for name in ORDER_NAMES), "", "no", "row", "index"}
COUNT_NAMES = {"weight", "weights", "count", "frequency", "votes"}
_NOT_ITEMS |= COUNT_NAMES
_SAMPLE = 2000


def share(column: pd.Series, most: float) -> float:
    """The share of a column's answers that are ranks up to `most`, or NaN if it has none."""
    ranks, words = as_ranks(column.iloc[:_SAMPLE], EITHER)
    answers = (words | ~np.isnan(ranks)).sum()
    fitting = (ranks >= 1) & (ranks <= most) & (ranks % 0.5 == 0)
    return float(fitting.sum() / answers) if answers else np.nan


def look_like_rankings(table: Floats) -> bool:
    """Whether half of the answers have no tie, or nearly all rank their ties in a usual way."""
    table = np.sort(table[~np.isnan(table).all(axis=1)][:_SAMPLE], axis=1)
    place = np.arange(1, table.shape[1] + 1)
    blank = np.isnan(table)
    steps = np.diff(table, prepend=0)
    untied = (blank | (steps > 0)).all(axis=1)
    dense = (blank | (steps <= 1)).all(axis=1)
    competition = (blank | (steps == 0) | (table == place)).all(axis=1)
    in_range = (blank | ((table >= 1) & (table <= table.shape[1]))).all(axis=1)
    middle = (np.nansum(table, axis=1) == (place * ~blank).sum(axis=1)) & (table % 1 > 0).any(
        axis=1
    )
    usual = in_range & (untied | dense | competition | middle)
    return bool((~blank[:, 1]).any() and ((in_range & untied).mean() >= 0.5 or usual.mean() >= 0.9))


def item_columns(grid: Grid, columns: list[int], stated: bool) -> list[int]:
    """Which of a plain table's columns are items: those that hold ranks, and any between them."""
    columns = [at for at in columns if key(grid.headings[at].name) not in _NOT_ITEMS]
    shares = {at: share(grid[at], len(columns)) for at in columns}
    ranked = [
        at for at in columns if shares[at] >= 0.5 and not _counts_rows(grid[at], len(columns))
    ]
    if len(ranked) < 2:
        return []
    found = [
        at for at in columns if at in ranked or (ranked[0] < at < ranked[-1] and shares[at] != 0)
    ]
    # A column that no one filled is an item too, if the ranks run high enough to need it.
    highest = max(np.nanmax(as_ranks(grid[at], EITHER).numbers) for at in ranked)
    for end, step in ((-1, 1), (0, -1)):
        while len(found) < highest and np.isnan(shares.get(found[end] + step, 0)):
            found = sorted([*found, found[end] + step])
    if not stated:
        _check_unambiguous(grid, found)
    return found


def _counts_rows(column: pd.Series, most: int) -> bool:
    ranks = as_ranks(column.iloc[:_SAMPLE], EITHER)[0]
    return len(ranks) > most and bool((np.diff(ranks) == 1).all())


def _check_unambiguous(grid: Grid, columns: list[int]) -> None:
    names = [grid.headings[at].name for at in columns]
    table = np.column_stack([as_ranks(grid[at].iloc[:_SAMPLE], EITHER)[0] for at in columns])
    table[table < 1] = np.nan
    if all(name.isdecimal() and 1 <= int(name[:9]) <= len(names) for name in names):
        raise ReadError(
            "the cells may be the ranks of numbered items, or the items in each position: "
            "set `layout` to ranks or positions, or to lines if the first row is an order too"
        )
    # A small code beside the ranks, such as 1 or 2 for sex, looks like one more item with ties.
    whole = _share_of_permutations(table)
    parts = [(start, len(columns) - cut) for start in range(4) for cut in range(4) if start + cut]
    for start, end in sorted(parts, key=lambda part: part[0] - part[1]):
        if 2 * (end - start) >= max(4, len(columns)) and len(table) > 2:
            part = _share_of_permutations(table[:, start:end])
            if part >= max(0.9, whole + 0.3) and np.nanmax(table[:, start:end]) > 1:
                raise ReadError(
                    f"{listed(names[:start] + names[end:])} may be items or other answers: list "
                    "the items with `columns`, or name the others with `context`"
                )


def _share_of_permutations(table: Floats) -> float:
    """The share of the rows that use each rank once, as far as they go."""
    table = np.sort(table[~np.isnan(table).all(axis=1)], axis=1)
    exact = (np.isnan(table) | (table == np.arange(1, table.shape[1] + 1))).all(axis=1)
    return float(exact.mean()) if len(table) else 0.0
