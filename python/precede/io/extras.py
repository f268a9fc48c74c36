"""The columns beside a ranking: context, attributes, weights, and those that are left over."""

from typing import Any

import numpy as np
import pandas as pd

from precede._runtime.arrays import Flags, Positions
from precede.errors import ReadError, listed
from precede.io.headers import Grid, shortened
from precede.io.layouts.reading import Ballots
from precede.orders import constructors as layouts
from precede.tables.cells import typed_columns
from precede.tables.frames import Columns, column_names, matching

WEIGHT = "order_weight"
"""The column in which `write_orders` keeps weights. It is read as such without being named."""


class Extras:
    """Columns keep the names by which the user called them."""

    def __init__(
        self,
        grid: Grid,
        context: list[str],
        attributes: Columns,
        weights: Any,
        categorical: Columns,
        decimal: str | None,
    ) -> None:
        self.grid, self.decimal, self.categorical = grid, decimal, column_names(categorical)
        if weights is None and any(heading.name == WEIGHT for heading in grid.header.headings):
            weights = WEIGHT
        self.weight = {weights: grid.find(weights)} if isinstance(weights, str) else {}
        self.context = {name: grid.find(name) for name in context}
        self.described = {name: self._per_item(name) for name in column_names(attributes)}
        described = (at for columns in self.described.values() for at in columns)
        self.taken = [*self.weight.values(), *self.context.values(), *described]

    def options(self, ballots: Ballots, kept: Flags) -> dict[str, Any]:
        """The keywords for `Orders` that the named columns give."""
        options: dict[str, Any] = {"categorical": self.categorical}
        if self.context:
            options["context"] = self._per_order(self.context, ballots)[kept]
        if self.weight:
            options["weights"] = self._per_order(self.weight, ballots)[kept].iloc[:, 0]
        return options

    def attributes(self, ballots: Ballots, entries: Positions | slice) -> pd.DataFrame | None:
        """The attributes of some entries."""
        if not self.described:
            return None
        if ballots.entry_rows is not None:
            columns = {name: self.grid[self.grid.find(name)] for name in self.described}
            return self._typed(columns).loc[ballots.entry_rows[entries]]
        rows = self.grid.cells.index.get_indexer(ballots.rows)[ballots.order[entries]]
        answers = {name: self._answers(name, ballots) for name in self.described}
        picked = {name: table[rows, ballots.item[entries]] for name, table in answers.items()}
        return self._typed(
            {name: pd.Series(cells, dtype="category") for name, cells in picked.items()}
        )

    def spare(self, ballots: Ballots, kept: Flags) -> pd.DataFrame | None:
        """The columns that nothing took, and that have one value for each order."""
        if not ballots.used:
            return None
        grid, columns = self.grid, dict[str, Any]()
        first = grid.cells.index.get_indexer(ballots.rows)
        for at, heading in grid.headings.items():
            if at not in ballots.used + self.taken and heading.name and not heading.item:
                codes, group = grid[at].array.codes, ballots.row_orders
                if group is None or (codes == codes[first][group]).all():
                    columns.setdefault(heading.name, grid[at].array[first[kept]])
        return pd.DataFrame(columns) if columns else None

    def _per_item(self, name: str) -> list[int]:
        """The columns of a question that has one for each item, or else one plain column."""
        grid = {at: heading for at, heading in self.grid.headings.items() if heading.item}
        found = matching(
            name, ((at, text) for at, h in grid.items() for text in (h.question, h.wording))
        )
        if len(asked := dict.fromkeys(grid[at].question for at in found)) > 1:
            raise ReadError(
                f"{name!r} could be any of the questions {listed(map(shortened, asked))}"
            )
        return found or [self.grid.find(name)]

    def _answers(self, name: str, ballots: Ballots) -> Any:
        """A row per row and a column per item. A box ticked with its item's name is "yes"."""
        columns = {self.grid.headings[at].item: at for at in self.described[name]}
        if not ballots.labels.isin(list(columns)).any():
            raise ReadError(
                f"{name!r} has no column for each item, so it is context and no attribute"
            )
        table = np.full((len(self.grid.cells), len(ballots.labels)), None, object)
        for position in np.flatnonzero(ballots.labels.isin(list(columns))):
            cells = self.grid[columns[label := ballots.labels[position]]]
            ticks = [" ".join(text.split()) for text in cells.array.categories] in ([], [label])
            table[:, position] = np.where(cells.notna(), "yes", "no") if ticks else cells
        return table

    def _per_order(self, columns: dict[str, int], ballots: Ballots) -> pd.DataFrame:
        table = self._typed({name: self.grid[at] for name, at in columns.items()})
        first = self.grid.cells.index.get_indexer(ballots.rows)
        if ballots.row_orders is None:
            return table.take(first)
        return layouts.per_order(table, list(columns), ballots.row_orders, first)

    def _typed(self, columns: dict[str, pd.Series]) -> pd.DataFrame:
        return typed_columns(
            pd.DataFrame(columns), self.categorical, self.decimal, self.grid.sheet.delimiter
        )
