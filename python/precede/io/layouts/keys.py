"""The columns that group a long table's rows into orders or tasks."""

from collections.abc import Callable
from itertools import combinations

import pandas as pd

from precede._runtime.arrays import Flags, Positions
from precede.io.grid import MOST_TRIED, Grid


def keys_that_fit(
    grid: Grid, columns: list[int], fits: Callable[[Positions], bool]
) -> list[list[int]]:
    """The single columns, or else the pairs, that part the rows in a fitting way: each way once."""
    columns = [at for at in columns if not grid[at].hasnans][:MOST_TRIED]
    for size in (1, 2):
        found: dict[bytes, list[int]] = {}
        for keys in map(list, combinations(columns, size)):
            group = grid.groups(keys)
            if fits(group):
                found.setdefault(group.tobytes(), keys)
        if found:
            return list(found.values())
    return []


def has_repeats(grid: Grid, at: int) -> bool:
    """Whether a column can group rows."""
    return bool(len(grid[at].array.categories) < len(grid.cells))


def repeats_within(grid: Grid, at: int, group: Positions) -> Flags:
    """The rows whose cell in a column stands earlier in their group too."""
    return pd.Index(group * (len(group) + 1) + grid[at].array.codes).duplicated()
