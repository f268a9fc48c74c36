"""Which columns of a table label its rows, which hold its scores, and whether it is long."""

from dataclasses import dataclass, field

import numpy as np

from precede.errors import Advice, AmbiguousError, ReadError, listed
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
_ERRORS = {
    *vocabulary("std stdev stddev sd stderr se sem err ci lower upper n count samples timestamp")
}
_COUNTERS = ("", "rank", "no", "nr", "index", "unnamed0")


@dataclass(frozen=True)
class Shape:
    """Columns by their part. In a long table, the one in `across` labels the matrix's columns."""

    labels: list[int]
    values: list[int]
    across: int | None = None
    runs: list[int] = field(default_factory=list)
    """Those that only tell one run from another."""
    texts: list[int] = field(default_factory=list)
    """Those that are kept though they hold no scores."""

    def others(self, grid: Grid) -> list[int]:
        """The columns that have no part."""
        taken = {*self.labels, *self.values, self.across, *self.runs, *self.texts}
        return [at for at in grid.own if at not in taken]


def shape_of(
    grid: Grid, numbers: list[int], labels: list[int], chosen: list[int], is_matrix: bool
) -> Shape:
    """From the columns of `numbers`, and any `labels` and values that the user has `chosen`."""
    free = [at for at in grid.own if at not in labels + chosen]
    runs = [at for at in free if key(grid.headings[at].name) in _RUNS]
    if sum(at not in numbers and at not in runs for at in free) < 2:  # the first then labels rows
        runs = [at for at in runs if at != grid.own[0]]
    texts = labels or _labels(grid, [at for at in free if at not in runs], numbers, is_matrix)
    if not texts:
        raise ReadError(f"{grid.source.name} has no column left to label its rows")
    values = chosen or [
        at for at in numbers if at not in texts and not _is_counter(grid, at, is_matrix)
    ]
    if _is_unique(grid, labels or texts[:1]):
        return Shape(labels or texts[:1], values)
    values = [at for at in values if at not in runs]
    if labels:
        return Shape(labels, values, None, runs)

    # A number such as a size labels too, if the words before it leave most rows alike.
    while len(values) > 1 and not chosen and _is_level(grid, values[0], texts + runs):
        texts.append(values.pop(0))
    keys = _needed(grid, texts)
    measured = [at for at in values if not _ERRORS & {*grid.words(at)}]
    if len(keys) > 1 and len(measured) == 1:
        return _long(grid, keys, measured[0], runs)
    if len(keys) > 1 and not chosen and any(key(name) in _VALUES for name in grid.names(values)):
        readings = [_as_long(grid, keys, keys[-1], at) for at in values[:4]]
        readings.append(Advice("a column for each of them", {"row_labels": grid.names(keys)}))
        raise AmbiguousError(f"the scores may be any of {listed(grid.names(values))}", readings)
    return Shape(keys, values, None, runs)


def is_remark(grid: Grid, at: int) -> bool:
    """Whether a column of text only comments: by its heading, or as it says little."""
    cells = grid[at]
    is_named = not _REMARKS.isdisjoint(grid.words(at))
    is_constant = len(cells) > 1 and cells.nunique(dropna=False) == 1
    return bool(is_named or is_constant or 2 * cells.count() < len(cells))


def _labels(grid: Grid, free: list[int], numbers: list[int], is_matrix: bool) -> list[int]:
    """The columns of words, after a first column of numbers if that labels the rows too."""
    texts = [at for at in free if at not in numbers and (at == free[0] or not is_remark(grid, at))]
    if not free or free[0] in texts:
        return texts
    first, name = free[0], grid.headings[free[0]].name
    values = as_numbers(grid[first], EITHER).numbers
    if not texts:
        is_label = True
    elif _is_counter(grid, first, is_matrix):
        is_label = len(texts) == 1 and not _is_unique(grid, texts)
    elif key(name) in _VALUES or (values % 1 > 0).any():
        is_label = False
    else:
        is_id = "id" in words_in(name) or (np.diff(values) >= 0).all() or texts[0] == first + 1
        is_label = (is_id and _is_unique(grid, [first])) or not _is_unique(grid, texts)
    return [first, *texts] if is_label else texts


def _count(grid: Grid, columns: list[int]) -> int:
    """How many distinct rows some columns have."""
    return int(group_rows(grid.cells[columns]).max()) + 1


def _is_unique(grid: Grid, columns: list[int]) -> bool:
    return _count(grid, columns) == len(grid.cells)


def _is_counter(grid: Grid, at: int, is_matrix: bool) -> bool:
    """Whether a first column only numbers the rows. In a table of attributes, ids may do so too."""
    if at != grid.own[0]:
        return False
    if key(grid.headings[at].name) in _COUNTERS:
        return True
    values = as_numbers(grid[at], EITHER).numbers
    return bool(is_matrix and values[0] in (0, 1) and (np.diff(values) == 1).all())


def _is_level(grid: Grid, at: int, keys: list[int]) -> bool:
    """Whether a column of numbers is a factor with a few levels, which the `keys` leave open."""
    group = group_rows(grid.cells[keys])
    alike = np.bincount(group)[group] > 1
    levels, rows = grid[at].nunique(), len(grid.cells)
    is_few = 2 * levels <= rows + 1 or (len(grid.own) == 3 and levels < rows)
    return bool(alike.mean() >= 0.5 and is_few and not grid[at].hasnans and at <= max(keys) + 1)


def _needed(grid: Grid, texts: list[int]) -> list[int]:
    """The first columns, as far as they tell rows apart, less those that others imply."""
    keys = texts[:1]
    for at in texts[1:]:
        is_stamp = len(keys) > 1 and (grid[at].is_unique or is_date(grid[at].iloc[0]))
        if _count(grid, [*keys, at]) > _count(grid, keys) and not is_stamp:
            keys.append(at)
    return keys


def _long(grid: Grid, keys: list[int], value: int, runs: list[int]) -> Shape:
    """The shape of a long table, without the keys that another implies."""
    for at in keys[::-1]:  # such as a task's category, which stands before the task
        others = [other for other in keys if other != at]
        if len(keys) > 2 and any(_count(grid, [o]) == _count(grid, [o, at]) for o in others):
            keys = others
    if len(keys) > 2:
        readings = [_as_long(grid, keys, at, value) for at in keys[:0:-1]]
        raise AmbiguousError(f"any of {listed(grid.names(keys))} may label the columns", readings)
    return Shape(keys[:1], [value], keys[1], runs)


def _as_long(grid: Grid, keys: list[int], across: int, value: int) -> Advice:
    rows = grid.names(at for at in keys if at != across)
    column, scores = grid.names([across, value])
    meaning = f"{scores!r} by {listed(rows)} and {column!r}"
    return Advice(meaning, {"row": rows, "column": column, "value": scores})
