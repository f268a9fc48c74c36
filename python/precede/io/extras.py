"""The columns beside a ranking: those that a user names, and those that are left over."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from precede._runtime.arrays import Positions, first_rows
from precede.errors import DataError, ReadError, listed
from precede.io.headers import Grid, key, shortened
from precede.io.layouts.reading import Reading
from precede.io.names import matching, meant
from precede.orders.constructors import named_columns
from precede.orders.dataset import Orders
from precede.tables.attributes import as_categories
from precede.tables.frames import column_names

KEPT_AS = {
    "weights": "order_weight",
    "weighting": "order_weighting",
    "respondent": "order_respondent",
    "time": "order_time",
    "worst": "picked_worst",
}
"""The columns in which `write_orders` keeps these. They are read as such without being named."""


class FileOrders(Orders):
    """Orders beside the columns of their file that nothing took, which can be named as groups."""

    unused = pd.DataFrame()

    def column(self, name: str) -> pd.Series:
        try:
            return super().column(name)
        except DataError:
            if self.unused.columns.empty:
                raise
        found = self.unused.iloc[:, meant(name, dict(enumerate(self.unused.columns)), "the file")]
        return pd.Series(as_categories(found), name=name)

    def take(self, chosen: Positions) -> Self:
        other = super().take(chosen)
        other.unused = self.unused.take(chosen) if len(self.unused) else self.unused
        return other


@dataclass(frozen=True)
class Extras:
    """The columns that keywords name. They keep the names by which the user called them."""

    grid: Grid
    options: dict[str, Any]
    """The keywords for a constructor."""
    columns: dict[str, int]
    questions: dict[str, list[int]]
    """The attributes that have a column for each item."""

    @classmethod
    def of(cls, grid: Grid, options: dict[str, Any]) -> Self:
        """Find the columns in a file."""
        spelled = {key(heading.name): heading.name for heading in grid.header.headings}
        kept = {each: spelled[key(name)] for each, name in KEPT_AS.items() if key(name) in spelled}
        if "weighting" in kept:
            kept["weighting"] = grid[grid.find(kept["weighting"])].iloc[0]
        options, described = kept | options, options.get("attributes")
        names = named_columns(options) + column_names(kept.get("worst"))
        if isinstance(described, dict):
            described = [name for sides in described.values() for name in column_names(sides)]
        asked = {name: _columns_by_item(grid, name) for name in column_names(described)}
        columns = {name: grid.find(name) for name in [*names, *(n for n in asked if not asked[n])]}
        return cls(grid, options, columns, {name: at for name, at in asked.items() if at})

    @property
    def taken(self) -> list[int]:
        """The positions of all those columns."""
        return [*self.columns.values(), *(at for each in self.questions.values() for at in each)]

    def joined(self, reading: Reading, skips: bool, decimal: str | None) -> Reading:
        """The reading with the named columns in its frame. A respondent is a label, and so text."""
        described, codes = column_names(self.options.get("attributes")), self._codes()
        if self.questions and reading.constructor == "from_ranks":
            reading = _as_entries(reading, skips)
        elif described and not (self.questions or reading.is_long or "left" in reading.arguments):
            raise ReadError(f"{listed(described)} has no column per item: name it as context")
        if len(
            both := reading.labels.intersection(reading.frame.columns).intersection([*self.columns])
        ):
            raise ReadError(f"{listed(both)} is both an item and a column beside the ranking")
        frame = reading.frame
        for name, column in self.grid.typed(self.columns, codes, decimal).items():
            frame[name] = column.reindex(frame.index)
        answers = {name: self._answers(name, reading) for name in self.questions}
        for name, column in self.grid.source.typed(pd.DataFrame(answers), codes, decimal).items():
            frame[name] = column.array
        return reading

    def _codes(self) -> list[Any]:
        respondent = self.options.get("respondent")
        codes = column_names(self.options.get("categorical"))
        return [*codes, respondent] if isinstance(respondent, str) else codes

    def _answers(self, name: str, reading: Reading) -> Any:
        """What each entry's row says of its item. A box ticked with its item's name is "yes"."""
        columns = {self.grid.headings[at].item: at for at in self.questions[name]}
        items = reading.frame[reading.arguments["item"]]
        if not items.isin(list(columns)).any():
            raise ReadError(f"{name!r} has no column per item: name it as context")
        answers = np.full(len(items), None)
        for label, at in columns.items():
            cells, own = self.grid[at], (items == label).to_numpy()
            ticks = [" ".join(text.split()) for text in cells.array.categories] in ([], [label])
            cells = cells.loc[items.index[own]]
            answers[own] = np.where(cells.notna(), "yes", "no") if ticks else cells
        return answers

    def unused(self, reading: Reading) -> pd.DataFrame:
        """The columns that nothing took, and that have one value in each order."""
        at, order = self.grid.cells.index.get_indexer(reading.frame.index), reading.order()
        first, columns = first_rows(order), dict[str, Any]()
        for position, heading in self.grid.headings.items():
            if position not in reading.used + self.taken and heading.name and not heading.item:
                codes = pd.factorize(self.grid.cells[position])[0][at]
                if (codes == codes[first][order]).all():
                    columns.setdefault(heading.name, self.grid.cells[position].array[at[first]])
        return pd.DataFrame(columns)


def _as_entries(reading: Reading, skips: bool) -> Reading:
    """A table of ranks with a row per entry, so that each can have attributes."""
    orders = reading.construct(Orders, {}, skips)
    items = pd.Categorical.from_codes(orders.item, orders.labels)
    rows = orders.per_entry(reading.frame.index)
    found = Reading.of_entries(reading.description, rows, items, orders.rank)
    found.arguments["items"] = pd.DataFrame(index=orders.labels)
    return replace(found, used=reading.used, skipped=reading.skipped)


def _columns_by_item(grid: Grid, name: str) -> list[int]:
    """The columns of the question that a name means, if it has one for each item."""
    headings = {at: heading for at, heading in grid.headings.items() if heading.item}
    texts = ((at, text) for at, each in headings.items() for text in (each.question, each.wording))
    found = matching(name, texts)
    if len(asked := dict.fromkeys(headings[at].question for at in found)) > 1:
        raise ReadError(f"{name!r} could be any of the questions {listed(map(shortened, asked))}")
    return found
