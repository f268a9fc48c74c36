"""A row per order and item."""

from itertools import combinations

import pandas as pd

from precede._runtime.arrays import Floats, Positions
from precede.errors import ReadError, listed
from precede.io.headers import Grid
from precede.io.layouts.ranks import ORDER_NAMES
from precede.io.layouts.reading import Reading
from precede.orders.reshaping import NonNumeric
from precede.tables.cells import EITHER, as_numbers, as_ranks
from precede.tables.frames import group_rows

SCORE_NAMES = ("score", "rating", "points")
_ITEM_NAMES = ("item", "itemid", "label", "option", "alternative", "candidate", "product", "model")


def read(
    grid: Grid,
    order: list[int],
    item: int | None,
    value: int,
    is_rank: bool,
    taken: list[int],
    non_numeric: NonNumeric,
    decimal: str | None,
) -> Reading:
    """Columns that are not given are found by their names, or else by what they hold."""
    name, free = grid.headings[value].name, [at for at in grid.headings if at not in (value, item)]
    order = order or _order_columns(grid, free, value if is_rank else None)
    if item is None:
        free = [at for at in free if at not in order + taken]
        item = _item_column(grid, free, group_rows(grid.cells[order]))
    frame, keys = grid.frame([*order, item]), [grid.headings[at].name for at in order]
    frame[name] = grid.typed({name: value}, (), decimal)[name]
    arguments = {"order": keys, "item": grid[item].name, "rank" if is_rank else "score": name}
    what = (
        f"a long table with the order in {listed(keys)}, the item in {grid[item].name!r} and "
        f"{'its rank' if is_rank else 'a score, higher being better,'} in {name!r}"
    )
    # A part of a longer key, such as a year, can still be named as a segment.
    used = [item, value, *order] if len(order) == 1 else [item, value]
    labels = grid[item].array.categories
    return Reading(what, "from_long", frame, arguments | {"non_numeric": non_numeric}, labels, used)


def _order_columns(grid: Grid, free: list[int], rank: int | None) -> list[int]:
    """The columns within whose values the ranks start at the top, and seldom repeat."""
    named = grid.named(*(name + suffix for name in ORDER_NAMES for suffix in ("", "id")))
    if named in free and named is not None and _has_repeats(grid[named]):
        return [named]
    free = [at for at in free if _has_repeats(grid[at]) and grid[at].notna().all()]
    ranks = None if rank is None else as_ranks(grid.cells[rank], EITHER).numbers
    for size in (1, 2) if ranks is not None else ():
        candidates = combinations(free[:30], size)
        groups = {keys: group_rows(grid.cells[list(keys)]) for keys in candidates}
        fitting = [keys for keys, group in groups.items() if _ranks_fit(group, ranks)]
        if len({groups[keys].tobytes() for keys in fitting}) == 1:
            return list(fitting[0])
        if fitting:
            free = sorted({at for keys in fitting for at in keys})
            break
    raise _unnamed("the columns that tell one order from another with `order`", grid, free)


def _unnamed(what: str, grid: Grid, likely: list[int]) -> ReadError:
    names = listed(grid.headings[at].name for at in likely)
    return ReadError(f"name {what}: " + (f"see {names}" if names else "the file seems to lack it"))


def _has_repeats(column: pd.Series) -> bool:
    return bool(len(column.array.categories) < len(column))


def _ranks_fit(group: Positions, ranks: Floats | None) -> bool:
    table = pd.DataFrame({"group": group, "rank": ranks}).dropna()
    tops = table.groupby("group")["rank"].min()
    return bool(
        len(table) > len(tops) and (tops <= 1).mean() >= 0.9 and table.duplicated().mean() <= 0.25
    )


def _item_column(grid: Grid, free: list[int], group: Positions) -> int:
    """The column of words in which no order repeats a value."""
    if (named := grid.named(*_ITEM_NAMES)) in free and named is not None:
        return named
    filled = [at for at in free if len(grid[at].array.categories) > 1]
    repeats = {
        at: pd.Index(group * (len(group) + 1) + grid[at].array.codes).duplicated().mean()
        for at in filled
    }
    fitting = [at for at in filled if repeats[at] == min(repeats.values()) < 0.25]
    words = [at for at in fitting if grid[at].array.categories.str.contains(r"[^\W\d]").any()]
    words = [at for at in words if not as_numbers(grid[at], EITHER).mostly_numbers]
    fitting = words or fitting
    if len({pd.factorize(grid[at])[0].tobytes() for at in fitting}) == 1:
        return fitting[0]
    raise _unnamed("the column that holds the items with `item`", grid, fitting or free)
