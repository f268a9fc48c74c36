"""What every layout gives: a frame, and how a constructor of `Orders` is to take it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from precede._runtime.arrays import Flags, Floats, Positions, first_rows
from precede.errors import (
    Advice,
    AmbiguousError,
    InvalidRowsError,
    PrecedeError,
    ReadError,
    are_few,
    listed,
)
from precede.io.grid import Grid
from precede.orders.data.dataset import Orders
from precede.tables.cells import plain
from precede.tables.frames import column_names, group_rows

_O = TypeVar("_O", bound=Orders)
MOST_CODES = 3
"""More kinds of odd cell than this are no codes for a missing answer."""

ORDER, ITEM, PLACE, BEST, WORST = range(5)
"""The names of a frame's own columns, which no heading can clash with."""


class NoRanking(AmbiguousError):
    """The file holds nothing that can only be orders. It may be a matrix."""


@dataclass
class Reading:
    """A file as a frame, with the constructor of `Orders` that takes it, and its arguments."""

    description: str
    constructor: str
    frame: pd.DataFrame
    """Indexed by the number of each row in the file."""
    arguments: dict[str, Any]
    labels: pd.Index
    """The items that the frame mentions."""
    used: list[int] = field(default_factory=list)
    """The columns of the file that the layout took."""
    unit: str = "rows"
    """What an order is in the file."""
    blank: int = 0
    """How many of those are not in the frame since they hold no answer."""
    notes: list[str] = field(default_factory=list)
    faults: dict[int, str] = field(default_factory=dict)
    """What is wrong with each row that is not even of this layout, by its number."""
    remedies: list[Advice] = field(default_factory=list)
    """Other readings, to offer if rows are invalid."""
    skipped: int = 0
    """How many invalid rows `construct` has left out."""

    @property
    def total(self) -> int:
        """How many rows, orders or tasks the file has."""
        absent = sum(row not in self.frame.index for row in self.faults)
        count = len(first_rows(self.groups()))
        return count + self.blank + absent

    def groups(self) -> Positions:
        """The order that each row of the frame belongs to."""
        keys = column_names(self.arguments.get("order"))
        return group_rows(self.frame[keys]) if keys else np.arange(len(self.frame))

    def construct(self, kind: type[_O], options: dict[str, Any], skips: bool) -> _O:
        """Call the constructor. With `skips`, orders with an invalid row leave the frame first."""
        frame, faults = self.frame, self.faults
        first = None
        if faults:
            first = InvalidRowsError(f"row {min(faults)} {faults[min(faults)]}", list(faults))
            self._skip(first)
        # Even without `skips` this goes on to the end, so that the error can count all such rows.
        while True:
            try:
                orders = getattr(kind, self.constructor)(self.frame, **self.arguments | options)
                break
            except InvalidRowsError as found:
                first = first or found
                self._skip(found)
            except PrecedeError:
                if skips or not first:
                    raise
                raise ReadError(str(first)) from None
        if first and not skips:
            whole = replace(self, frame=frame, faults=faults).total
            raise self._refusal(first, whole - self.total, whole - self.blank)
        return orders

    def keep(self, rows: Flags) -> None:
        """Drop all other rows of the frame."""
        self.frame = self.frame[rows]

    def _skip(self, error: InvalidRowsError) -> None:
        """Drop each order that has one of the error's rows."""
        order = self.groups()
        self.keep(~np.isin(order, order[self.frame.index.isin(error.rows)]))
        self.skipped += len(error.rows)
        self.faults = {}

    def _refusal(self, error: InvalidRowsError, invalid: int, total: int) -> AmbiguousError:
        if are_few(invalid, total):
            skip = Advice(f"the other {total - invalid:,} {self.unit} alone", {"invalid": "skip"})
            return AmbiguousError(str(error), [*self.remedies, skip])
        doubt = f"With {invalid:,} of {total:,} {self.unit} invalid, the file may not be"
        return AmbiguousError(f"{error}. {doubt} {self.description}", self.remedies)

    def refuse(self, rows: Iterable[int], fault: str) -> None:
        """Mark some rows of the file as invalid."""
        self.faults |= dict.fromkeys(rows, fault)

    def offer_as_missing(self, codes: Sequence[Any], given: Sequence[Any]) -> None:
        """If rows are invalid, offer to take these cells for blanks, where they are few kinds."""
        if 0 < len(codes) <= MOST_CODES:
            missing = [plain(code) for code in (*given, *codes)]
            missing = [int(c) if re.fullmatch("-?[0-9]{1,9}", str(c)) else c for c in missing]
            meaning = f"{listed(missing[len(given) :])} as no answer"
            self.remedies.append(Advice(meaning, {"missing": missing}))

    def answered_by(self, grid: Grid, column: int | None, is_row: bool = False) -> None:
        """Make a column the respondent, if several people gave several orders.

        With `is_row`, each row of the file is one person. Its number then stands in for a column
        that is absent, or that has blanks or repeats.
        """
        if is_row and (column is None or grid[column].hasnans or not grid[column].is_unique):
            people, column = grid.cells.index.to_series(name="row"), None
        elif column is None:
            return
        else:
            people = grid[column]
        who = people.reindex(self.frame.index)
        if 1 < who.nunique() < len(first_rows(self.groups())):
            self.frame[people.name] = who
            self.arguments["respondent"] = people.name
            self.used += column_names(column)

    @classmethod
    def of_entries(
        cls, description: str, rows: Positions, items: pd.Categorical, places: Floats
    ) -> Self:
        """From each entry's row of the file, item and place. Each row is an order."""
        frame = pd.DataFrame(
            {ORDER: rows, ITEM: items, PLACE: places}, pd.Index(rows, copy=False), copy=False
        )
        arguments = {"order": ORDER, "item": ITEM, "rank": PLACE, "label": None}
        return cls(description, "from_long", frame, arguments, items.categories)

    @classmethod
    def of_choices(
        cls, description: str, frame: pd.DataFrame, attributes: list[str], answered: Flags
    ) -> Self:
        """From a row per option, with `ORDER`, `BEST`, and perhaps `ITEM` and `WORST`.

        A task in which no row is `answered` is left out.
        """
        task = pd.factorize(frame[ORDER])[0]
        has_answer = np.bincount(task, answered) > 0
        item, worst = (name if name in frame else None for name in (ITEM, WORST))
        arguments: dict[str, Any] = {"order": ORDER, "item": item, "best": BEST, "worst": worst}
        arguments |= {"attributes": attributes, "label": None}
        labels = pd.Index([] if item is None else frame[ITEM].dropna().unique(), str)
        found = cls(description, "from_choices", frame[has_answer[task]], arguments, labels)
        found.unit, found.blank = "tasks", int((~has_answer).sum())
        if found.blank:
            found.notes.append(f"Left out {found.blank:,} tasks in which nothing was chosen.")
        return found
