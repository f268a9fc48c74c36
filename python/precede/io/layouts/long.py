"""A row per order and item, or a row per comparison."""

from itertools import combinations

import numpy as np
import pandas as pd

from precede._runtime.arrays import Floats, Positions
from precede.errors import ReadError, listed
from precede.io.headers import Grid, key
from precede.io.layouts.ranks import ORDER_NAMES
from precede.io.layouts.reading import Ballots
from precede.orders import constructors as layouts
from precede.tables.cells import as_numbers, as_ranks, decimal_mark, is_numeric
from precede.tables.labels import encode

RANK_NAMES = ("rank", "position", "place", "pos", "placing", "finish")
SCORE_NAMES = ("score", "rating", "points")
_ITEM_NAMES = ("item", "itemid", "label", "option", "alternative", "candidate", "product", "model")
_SIDES = [
    ("left", "right"),
    ("modela", "modelb"),
    ("a", "b"),
    *((f"{n}{a}", f"{n}{b}") for n in ("item", "player", "team", "model") for a, b in ("12", "ab")),
    ("home", "away"),
    ("first", "second"),
    ("white", "black"),
    ("winner", "loser"),
]


def pair_columns(grid: Grid) -> list[int] | None:
    """The two sides and the winner, if the header has a usual set of names for them."""
    for left, right in _SIDES:
        found = [grid.named(left), grid.named(right), grid.named("winner")]
        if None not in found:
            return [at for at in found if at is not None]
    return None


def read_pairs(grid: Grid, columns: list[int]) -> Ballots:
    """A row with no winner is a comparison that was not made."""
    left, right, winner = (grid[at] for at in columns)
    rows, whole = grid.cells.index.to_numpy(), (left.notna() & right.notna()).to_numpy()
    faults = dict.fromkeys(
        rows[~whole & (left.notna() | right.notna())].tolist(), "lacks one of its sides"
    )
    played = np.flatnonzero(whole & winner.notna())
    sides, labels, won, unclear = layouts.outcomes(
        *(each.iloc[played] for each in (left, right, winner))
    )
    faults |= {rows[played[at]]: fault for at, fault in unclear.items()}
    ties = (~won.any(axis=1)).sum() - len(unclear)
    what = f"pairs of {left.name!r} and {right.name!r}, {max(ties, 0):,} of them ties"
    keys = -won.ravel().astype(float)
    return Ballots(what, rows, played.repeat(2), sides.ravel(), keys, labels, columns, faults)


def read_long(
    grid: Grid,
    order: list[int],
    item: int | None,
    value: int,
    is_rank: bool,
    taken: list[int],
    non_numeric: layouts.NonNumeric,
    decimal: str | None,
) -> Ballots:
    """Columns that are not given are found by their names, or else by what they hold."""
    column = grid[value]
    numbers, words = as_numbers(column, decimal or decimal_mark([column], grid.sheet.delimiter))
    if is_rank:
        numbers = np.where(words, as_ranks(column)[0], np.where(numbers == -99, np.nan, numbers))
        words &= np.isnan(numbers)
    free = [at for at in grid.headings if at not in (value, item)]
    order = order or _order_columns(grid, free, numbers if is_rank else None)
    keys = pd.DataFrame({grid.headings[at].name: grid[at] for at in order})
    group, first = layouts.group_rows(keys, list(keys))
    item = (
        _item_column(grid, [at for at in free if at not in order + taken], group)
        if item is None
        else item
    )

    stray = column[words].astype(str).set_axis(np.flatnonzero(words))
    places = layouts.sort_keys(column, (numbers, stray), 1 if is_rank else -1, non_numeric)
    rows, items = grid.cells.index.to_numpy(), grid[item]
    named = items.notna().to_numpy()
    faults = dict.fromkeys(rows[~named & ~np.isnan(places)].tolist(), f"has no {items.name!r}")
    if is_rank and key(column.name) in RANK_NAMES:
        # Exports often write 0 or -1 for "did not finish", which must not win.
        from_zero = (np.bincount(group, places == 0) > 0).all()
        low = rows[places < (0 if from_zero else 1)].tolist()
        faults |= dict.fromkeys(
            low, f"has a {column.name!r} below the first: blank it if it is none"
        )
    codes, labels = encode(items[named], "item")
    ranked = ~np.isnan(places[named])
    kept = np.flatnonzero(named)[ranked]
    what = (
        f"a long table with the order in {listed(keys.columns)}, the item in {items.name!r} and "
        f"{'its rank' if is_rank else 'a score, higher being better,'} in {column.name!r}"
    )
    if left_out := len(rows) - len(kept):
        what += f"; {left_out:,} of {len(rows):,} rows are unranked"
    used = [item, value, *order[: len(order) == 1]]  # a part of the key, such as a year, is spare
    entries = group[kept], codes[ranked], places[kept], labels
    about = {"column": items.name, "entry_rows": rows[kept], "row_orders": group}
    return Ballots(what, rows[first], *entries, used, faults, **about)


def _order_columns(grid: Grid, free: list[int], ranks: Floats | None) -> list[int]:
    """The columns within whose values the ranks start at the top, and seldom repeat."""
    named = grid.named(*(name + suffix for name in ORDER_NAMES for suffix in ("", "id")))
    if named in free and named is not None and _has_repeats(grid[named]):
        return [named]
    free = [at for at in free if _has_repeats(grid[at]) and grid[at].notna().all()]
    for size in (1, 2) if ranks is not None else ():
        groups = {
            keys: layouts.group_rows(grid.cells, list(keys))[0]
            for keys in combinations(free[:30], size)
        }
        fitting = [keys for keys, group in groups.items() if _ranks_fit(group, ranks)]
        if len({groups[keys].tobytes() for keys in fitting}) == 1:
            return list(fitting[0])
        if fitting:
            free = sorted({at for keys in fitting for at in keys})
            break
    names = listed(grid.headings[at].name for at in free) or "none"
    raise ReadError(f"name the columns that tell one order from another with `order`: see {names}")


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
    words = [
        at
        for at in fitting
        if grid[at].array.categories.str.contains(r"[^\W\d]").any() and not is_numeric(grid[at])
    ]
    fitting = words or fitting
    if len({pd.factorize(grid[at])[0].tobytes() for at in fitting}) == 1:
        return fitting[0]
    names = listed(grid.headings[at].name for at in fitting or free) or "none"
    raise ReadError(f"name the column that holds the items with `item`: see {names}")
