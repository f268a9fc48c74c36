"""What every layout gives: a frame, and how a constructor of `Orders` is to take it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from precede._runtime.arrays import Flags, Floats, Positions, offsets_of, ranges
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
from precede.io.layouts.blanks import item_codes
from precede.orders.dataset import Orders
from precede.tables.cells import plain
from precede.tables.frames import Groups, column_names, used_codes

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
    _grouped: tuple[pd.DataFrame, Groups] | None = None

    @property
    def total(self) -> int:
        """How many rows, orders or tasks the file has."""
        absent = sum(row not in self.frame.index for row in self.faults)
        return len(self.groups().first) + self.blank + absent

    def groups(self) -> Groups:
        """The order that each row of the frame belongs to."""
        if not (keys := column_names(self.arguments.get("order"))):
            rows = np.arange(len(self.frame))
            return Groups(rows, rows)
        if self._grouped is None or self._grouped[0] is not self.frame:
            self._grouped = self.frame, Groups.of(self.frame[keys])
        return self._grouped[1]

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

    def _skip(self, error: InvalidRowsError) -> None:
        """Drop each order that has one of the error's rows."""
        order = self.groups().group
        self.frame = self.frame[~np.isin(order, order[self.frame.index.isin(error.rows)])]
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
        if 1 < who.nunique() < len(self.groups().first):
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
        found = cls(description, "from_long", frame, arguments, items.categories)
        if "" in items.categories:
            found.refuse(rows[np.asarray(items == "")].tolist(), "has an empty place")
        return found

    @classmethod
    def of_lists(
        cls, description: str, rows: Positions, codes: Any, lists: list[list[list[str]]]
    ) -> Self:
        """From pieces of orders, such as the distinct cells of a column. A piece is a list of ties.

        `codes` are positions among the `lists`, and `rows` has the file's row for each. The
        pieces of one row make one order, in turn.
        """
        used = used_codes(codes, len(lists))
        lists = [ties if is_used else [] for ties, is_used in zip(lists, used, strict=True)]
        entries = [(x, place) for ties in lists for place, tie in enumerate(ties) for x in tie]
        items = pd.Categorical([label for label, _ in entries])
        sizes = np.array([sum(map(len, ties)) for ties in lists], np.int64)
        starts = offsets_of(sizes)[:-1]
        places = np.arange(len(codes), dtype=float)
        if (sizes > 1).any():
            counts = sizes[codes]
            chosen = ranges(starts[codes], counts)
            within = np.array([place for _, place in entries])[chosen]
            places = (places * sizes.max()).repeat(counts) + within
            return cls.of_entries(description, rows.repeat(counts), items[chosen], places)
        return cls.of_entries(description, rows, items[starts[codes]], places)

    @classmethod
    def of_positions(cls, description: str, rows: pd.Index, codes: Any, labels: pd.Index) -> Self:
        """From each row's item in each position, or -1 where it has none."""
        filled = codes >= 0
        places = np.tile(np.arange(codes.shape[1], dtype=float), len(codes))
        if filled.all():
            lengths, codes = np.full(len(codes), codes.shape[1]), codes.ravel()
        else:
            lengths, codes, places = filled.sum(axis=1), codes[filled], places[filled.ravel()]
        is_used = used_codes(codes, len(labels))
        codes = codes if is_used.all() else (np.cumsum(is_used) - 1)[codes]
        items = pd.Categorical.from_codes(codes, labels[is_used], validate=False)
        found = cls.of_entries(description, rows.to_numpy().repeat(lengths), items, places)
        found.blank = int(np.count_nonzero(lengths == 0))
        return found

    @classmethod
    def of_columns(cls, description: str, columns: Sequence[pd.Series]) -> Self:
        """From a column of labels for each position."""
        codes, labels = item_codes(columns)
        found = cls.of_positions(description, columns[0].index, codes, labels)
        if len(blanks := labels.difference(found.labels)):
            found.notes.append(f"Took {listed(blanks)} for no answer.")
        return found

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

    @classmethod
    def stacked(cls, parts: Mapping[int, Self]) -> Self:
        """The readings of several files as one. `parts` has each by the offset of its rows."""
        first, *others = parts.values()
        if not others:
            return first
        frame = pd.concat([each.frame.set_axis(each.frame.index + n) for n, each in parts.items()])
        frame[ORDER], frame[ITEM] = frame.index, frame[ITEM].astype("category")
        labels = first.labels.append([each.labels for each in others]).unique()
        arguments = dict(first.arguments)
        if "items" in arguments:
            arguments["items"] = pd.DataFrame(index=labels)
        faults = {n + row: fault for n, each in parts.items() for row, fault in each.faults.items()}
        blank = sum(each.blank for each in parts.values())
        return replace(
            first, frame=frame, arguments=arguments, labels=labels, faults=faults, blank=blank
        )
