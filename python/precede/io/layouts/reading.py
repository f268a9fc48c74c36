"""What every layout gives: entries with their ranks, and where in the file each order was."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from precede._runtime.arrays import Codes, Floats, Positions
from precede.errors import ReadError
from precede.tables.labels import encode


class NoRanking(ReadError):
    """The file holds nothing that looks like orders. It may be a matrix."""


@dataclass
class Ballots:
    """The orders of a file, before they are checked."""

    description: str
    rows: Positions
    """The number of each order's row, or of its first."""
    order: Positions
    """Each entry's order."""
    item: Codes
    keys: Floats
    """Each entry's rank, or anything that sorts like it."""
    labels: pd.Index
    used: list[int] = field(default_factory=list)
    """The columns that the layout took."""
    faults: dict[int, str] = field(default_factory=dict)
    """What is wrong with each invalid row, by its number."""
    weights: Floats | None = None
    column: str | None = None
    """In a long table, the name of the column of items."""
    entry_rows: Positions | None = None
    """In a long table, the number of each entry's row."""
    row_orders: Positions | None = None
    """In a long table, the order of every row."""

    @classmethod
    def of_lists(cls, description: str, rows: Positions, lists: list[list[list[str]]]) -> Self:
        """From each row's list of ties."""
        ties = [(order, tie) for order, ties in enumerate(lists) for tie in ties]
        sizes = [len(tie) for _, tie in ties]
        item, labels = encode(np.array([label for _, tie in ties for label in tie], object), "item")
        order = np.repeat(np.array([order for order, _ in ties], np.int64), sizes)
        found = cls(
            description,
            rows,
            order,
            item,
            np.repeat(np.arange(len(ties), dtype=float), sizes),
            labels,
        )
        if "" in labels:
            found.faults = dict.fromkeys(
                rows[order[item == labels.get_loc("")]].tolist(), "has an empty place"
            )
        return found

    @classmethod
    def of_positions(cls, description: str, cells: pd.DataFrame) -> Self:
        """From a column of items for each position. A blank, - or n/a is passed over."""
        labels = (
            pd.Index([], dtype=str).append([c.array.categories for _, c in cells.items()]).unique()
        )
        labels = labels[~labels.str.casefold().isin(["-", "n/a"])].sort_values()
        columns = [
            np.append(labels.get_indexer(c.array.categories), -1)[c.array.codes]
            for _, c in cells.items()
        ]
        table = np.column_stack(columns).astype(np.int32)
        order, place = np.nonzero(table >= 0)
        rows, used = cells.index.to_numpy(), cells.columns.tolist()
        return cls(description, rows, order, table[order, place], place.astype(float), labels, used)
