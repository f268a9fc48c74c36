"""Which columns of a table label its rows, which hold its scores, and whether it is long."""

from dataclasses import dataclass

import numpy as np

from precede.errors import Advice, AmbiguousError, listed
from precede.io.grid import Grid
from precede.tables.cells import EITHER, as_numbers, is_date
from precede.tables.frames import group_rows
from precede.tables.words import key, vocabulary, words_in

_RUNS = vocabulary(
    "seed randomseed run runid rep repeat repetition replicate replication trial fold iteration "
    "iter attempt lauf"
)
_REMARKS = {
    *vocabulary(
        "remark remarks note notes comment comments status source url link description reference "
        "bemerkung bemerkungen anmerkung anmerkungen kommentar notiz notizen remarque remarques "
        "commentaire commentaires nota notas comentario comentarios observaciones opmerking"
    )
}
_VALUES = vocabulary("score value result wert valeur valor")
_ERRORS = {*vocabulary("std stdev stddev sd stderr se sem err ci lower upper n count samples")}
_COUNTERS = ("", "rank", "no", "nr", "index", "unnamed0")


@dataclass(frozen=True)
class Shape:
    """Columns by their part. In a long table, the one in `across` labels the matrix's columns."""

    labels: list[int]
    values: list[int]
    across: int | None = None
    runs: tuple[int, ...] = ()
    """Those that only tell one run from another."""
    is_chosen: bool = False
    """Whether the user named the values."""


def shape_of(grid: Grid, numbers: list[int], labels: list[int], is_matrix: bool) -> Shape:
    """From the columns that hold `numbers`, and any `labels` that the user named."""
    runs = [at for at in grid.own[1:] if key(grid.headings[at].name) in _RUNS and at not in labels]
    if labels:
        runs = [] if _is_unique(grid, labels) else runs
        return Shape(labels, [at for at in numbers if at not in labels + runs], None, tuple(runs))
    first = grid.own[0]
    texts = [
        at
        for at in grid.own
        if at not in numbers + runs and (at == first or not is_remark(grid, at))
    ]
    if first in numbers and _is_label(grid, first, texts, is_matrix):
        texts.insert(0, first)
    values = [
        at for at in numbers if at not in texts and (at != first or not _counts_rows(grid, at))
    ]
    if _is_unique(grid, texts[:1]) or not texts:
        return Shape(texts[:1], values)

    values = [at for at in values if at not in runs]
    # A number such as a size labels too, if the words before it leave most rows alike.
    while (
        len(values) > 1
        and values[0] < max(texts) + 2 + len(runs)
        and _is_level(grid, values[0], texts + runs)
    ):
        texts.append(values.pop(0))
    keys = _needed(grid, texts, runs)
    measured = [at for at in values if not _ERRORS & {*words_in(grid.headings[at].name)}]
    if len(keys) > 1 and len(measured) == 1:
        return _long(grid, keys, measured[0], runs)
    if len(keys) > 1 and any(key(name) in _VALUES for name in grid.names(values)):
        readings = [_as_long(grid, keys, keys[-1], at) for at in values[:4]]
        readings.append(Advice("a column for each of them", {"row_labels": grid.names(keys)}))
        raise AmbiguousError(f"the scores may be any of {listed(grid.names(values))}", readings)
    return Shape(keys, values, None, tuple(runs))


def is_remark(grid: Grid, at: int) -> bool:
    """Whether a column of text only comments: by its heading, or as it says little."""
    cells = grid[at]
    is_named = bool(_REMARKS & {*words_in(grid.headings[at].name)})
    return (
        is_named
        or 2 * cells.count() < len(cells)
        or (cells.nunique() == 1 < len(cells) and not cells.hasnans)
    )


def _is_unique(grid: Grid, columns: list[int]) -> bool:
    return bool(group_rows(grid.cells[columns]).max(initial=-1) + 1 == len(grid.cells))


def _counts_rows(grid: Grid, at: int) -> bool:
    numbers = as_numbers(grid[at], EITHER).numbers
    is_counting = numbers[0] in (0, 1) and (np.diff(numbers) == 1).all()
    return bool(is_counting or key(grid.headings[at].name) in _COUNTERS)


def _is_label(grid: Grid, first: int, texts: list[int], is_matrix: bool) -> bool:
    """Whether a first column of numbers labels the rows, though a column of words could."""
    if not texts:
        return True
    numbers, name = as_numbers(grid[first], EITHER).numbers, grid.headings[first].name
    if key(name) in _COUNTERS or (is_matrix and _counts_rows(grid, first)):
        return not (_is_unique(grid, texts[:1]) or len(texts) > 1)
    if key(name) in _VALUES or (numbers % 1 > 0).any():
        return False
    is_id = "id" in words_in(name) or bool((np.diff(numbers) >= 0).all())
    if _is_unique(grid, [first]):
        return is_id or texts[0] == first + 1 or not _is_unique(grid, texts)
    return not _is_unique(grid, texts)


def _is_level(grid: Grid, at: int, keys: list[int]) -> bool:
    alike = np.bincount(group := group_rows(grid.cells[keys]))[group] > 1
    levels, rows = grid[at].nunique(), len(grid.cells)
    is_few = 2 * levels <= rows + 1 or (len(grid.own) == 3 and levels < rows)
    return bool(alike.mean() >= 0.5 and is_few and not grid[at].hasnans)


def _needed(grid: Grid, texts: list[int], runs: list[int]) -> list[int]:
    """The first columns, as far as they tell rows apart, less those that others imply."""
    keys: list[int] = []
    for at in texts:
        count = group_rows(grid.cells[keys]).max() if keys else -1
        is_stamp = len(keys) > 1 and (grid[at].is_unique or is_date(grid[at].iloc[0]))
        if group_rows(grid.cells[[*keys, at]]).max() > count and not is_stamp:
            keys.append(at)
    return keys


def _long(grid: Grid, keys: list[int], value: int, runs: list[int]) -> Shape:
    for at in keys[::-1]:  # such as a task's category, which stands before the task
        others = [other for other in keys if other != at]
        is_implied = (
            group_rows(grid.cells[[other]]).max() == group_rows(grid.cells[[other, at]]).max()
            for other in others
        )
        keys = others if len(keys) > 2 and any(is_implied) else keys
    if len(keys) > 2:
        readings = [_as_long(grid, keys, at, value) for at in keys[:0:-1]]
        raise AmbiguousError(f"any of {listed(grid.names(keys))} may label the columns", readings)
    return Shape(keys[:1], [value], keys[1], tuple(runs))


def _as_long(grid: Grid, keys: list[int], across: int, value: int) -> Advice:
    rows, (column, scores) = (
        grid.names(at for at in keys if at != across),
        grid.names([across, value]),
    )
    meaning = f"{scores!r} by {listed(rows)} and {column!r}"
    return Advice(meaning, {"row": rows, "column": column, "value": scores})
