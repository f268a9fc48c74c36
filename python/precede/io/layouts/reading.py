"""What every layout gives: a frame, and how a constructor of `Orders` is to take it."""

from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from precede._runtime.arrays import Floats, Positions
from precede.errors import InvalidRowsError, ReadError
from precede.io.sources import as_text
from precede.orders.dataset import Orders
from precede.tables.frames import column_names, group_rows

_O = TypeVar("_O", bound=Orders)
_NO_ITEM = ("-", "n/a")


class NoRanking(ReadError):
    """The file holds nothing that looks like orders. It may be a matrix."""


@dataclass
class Reading:
    """One way to read a file."""

    description: str
    constructor: str
    frame: pd.DataFrame
    """Indexed by the number of each row in the file."""
    arguments: dict[str, Any]
    labels: pd.Index
    """The items that the frame mentions."""
    used: list[int] = field(default_factory=list)
    """The columns of the file that the layout took."""
    faults: dict[int, str] = field(default_factory=dict)
    """What is wrong with each row that is not even of this layout, by its number."""
    blank: int = 0
    """How many rows are not in the frame since they hold no answer."""
    skipped: int = 0
    """How many invalid rows `construct` has left out."""

    @property
    def is_long(self) -> bool:
        """Whether an order takes several rows of the file."""
        return isinstance(self.arguments.get("order"), list)

    def order(self) -> Positions:
        """The order that each row of the frame belongs to."""
        keys = column_names(self.arguments.get("order"))
        return group_rows(self.frame[keys]) if keys else np.arange(len(self.frame))

    def construct(self, kind: type[_O], options: dict[str, Any], skips: bool) -> _O:
        """Call the constructor. With `skips`, orders with an invalid row leave the frame first."""
        rows = list(self.faults)
        error = rows and InvalidRowsError(f"row {min(rows)} {self.faults[min(rows)]}", rows)
        while True:
            if error and not skips:
                raise ReadError(f"{error}. Mend it, or set `invalid` to skip") from None
            if error:
                order, self.skipped, self.faults = self.order(), self.skipped + len(error.rows), {}
                self.frame = self.frame[~np.isin(order, order[self.frame.index.isin(error.rows)])]
            try:
                return getattr(kind, self.constructor)(self.frame, **self.arguments | options)
            except InvalidRowsError as found:
                error = found

    @classmethod
    def of_entries(
        cls, description: str, rows: Positions, items: pd.Categorical, places: Floats
    ) -> Self:
        """From each entry's row of the file, item and place. Each row is an order."""
        frame = pd.DataFrame({0: rows, 1: items, 2: places}, rows)
        arguments = {"order": 0, "item": 1, "rank": 2, "label": None}
        found = cls(description, "from_long", frame, arguments, items.categories)
        found.faults = dict.fromkeys(rows[np.asarray(items == "")].tolist(), "has an empty place")
        return found

    @classmethod
    def of_lists(cls, description: str, lists: dict[int, list[list[str]]]) -> Self:
        """From each row's list of ties, by the row's number."""
        ties = [(row, tie) for row, ties in lists.items() for tie in ties]
        sizes = [len(tie) for _, tie in ties]
        rows = np.repeat(np.array([row for row, _ in ties], np.int64), sizes)
        items = pd.Categorical([label for _, tie in ties for label in tie])
        places = np.repeat(np.arange(len(ties), dtype=float), sizes)
        return cls.of_entries(description, rows, items, places)

    @classmethod
    def of_positions(cls, description: str, cells: pd.DataFrame) -> Self:
        """From a column of items for each position. A blank, - or n/a is passed over."""
        items = pd.api.types.union_categoricals([as_text(column) for _, column in cells.items()])
        names = items.categories
        items = items.remove_categories(names[names.str.casefold().isin(_NO_ITEM)])
        row, place = np.nonzero((codes := items.codes.reshape(-1, len(cells)).T) >= 0)
        items = pd.Categorical.from_codes(codes[row, place], items.categories)
        found = cls.of_entries(description, cells.index.to_numpy()[row], items, place.astype(float))
        found.used, found.blank = cells.columns.tolist(), int((codes < 0).all(axis=1).sum())
        return found
