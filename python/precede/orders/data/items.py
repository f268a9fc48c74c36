"""The items that orders draw from: their labels and attributes."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from precede import _core
from precede._runtime.arrays import Codes, Flags, Floats, Positions
from precede._runtime.threads import in_threads
from precede.errors import DataError, listed
from precede.tables.attributes import Schema, components_of, encoded, is_category, typed
from precede.tables.components import Components
from precede.tables.frames import check_columns, counts_rows
from precede.tables.labels import as_labels, label_column, require, sorted_order

ADVANTAGE = "advantage"
"""The attribute that is 1 for the side that is at home, or moves first, and otherwise 0."""


@dataclass(frozen=True)
class Items:
    """Sorted labels, and the distinct rows of attributes under which each item appears.

    With fixed attributes, an item is a row. Where attributes vary by order, each distinct pair of
    label and attributes is a row, and rows are sorted by label.
    """

    labels: pd.Index
    fixed: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The attributes that never change, a row per label."""
    column: str | None = None
    """The name under which the item table held the labels."""
    positional: bool = False
    """Whether the labels are only the row numbers of the item table."""
    varying: pd.DataFrame | None = None
    """The attributes that change from order to order, a row per row."""
    owner: Codes | None = None
    """The item of each row of `varying`."""
    anonymous: bool = False
    """Whether the labels only spell out the attributes, so that items have no own effects."""
    categorical: Collection[str] = ()
    """The attributes that the user named as categories, which are never free text."""
    components: Mapping[str, Components] = field(default_factory=dict)
    """Those that the text and the vectors have become, once they are `encoded`."""

    @classmethod
    def from_table(
        cls, frame: pd.DataFrame, ordered: pd.Index, label: Any, categorical: Collection[object]
    ) -> tuple[Self, Positions]:
        """The items of an item table, and the position among them of each `ordered` label."""
        if frame.index.nlevels > 1:
            raise DataError("the item table's index has several levels: labels take just one")
        column = label_column(frame, ordered, "the item table") if label is None else label
        numbered = column is None and counts_rows(frame.index) and len(ordered)
        if numbered and not ordered[:100].astype(str).str.isdecimal().any():
            raise DataError(
                f"no column of the item table holds the items {listed(ordered, 3)}: "
                "put their labels in a column or in the index"
            )
        if column is not None and column != frame.index.name:
            check_columns(frame, [column], "the item table")
            frame = frame.set_index(column)
        if frame.index.name in frame.columns:
            frame = frame.drop(columns=[frame.index.name])
        labels = as_labels(frame.index, "row of the item table")
        by_label = sorted_order(labels)
        fixed = typed(frame, categorical).take(by_label).reset_index(drop=True)
        name = None if frame.index.name is None else str(frame.index.name)
        items = cls(labels[by_label], fixed, name, counts_rows(frame.index))
        return items, require(ordered, items.labels, "the item table")

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(self.labels if self.owner is None else self.owner)

    @cached_property
    def columns(self) -> list[str]:
        """The names of the attributes."""
        return self.fixed.columns.tolist() + ([] if self.varying is None else list(self.varying))

    @cached_property
    def schema(self) -> Schema:
        """The columns of `attributes`."""
        varying = pd.DataFrame() if self.varying is None else self.varying
        fixed, varying = (Schema.of(x, self.components).columns for x in (self.fixed, varying))
        return Schema(fixed | varying)

    @cached_property
    def attributes(self) -> pd.DataFrame:
        """All attributes, a row per row, indexed by label."""
        frame = self.fixed.reindex(range(len(self.labels))).set_axis(self.labels)
        if self.varying is None:
            return frame
        frame = frame.take(self.owner)
        return pd.concat([frame, self.varying.set_axis(frame.index)], axis=1)

    def joined(self, item: Codes, attributes: pd.DataFrame) -> tuple[Self, Codes]:
        """Add typed attributes that are given for each entry. Also gives each entry's row."""
        if twice := [name for name in attributes.columns if name in self.fixed.columns]:
            raise DataError(f"both the orders and the item table have {listed(twice)}: keep one")
        if attributes.columns.empty:
            return self, item
        columns = {name: attributes[name].values for name in sorted(attributes.columns)}
        keys = list(map(_sort_keys, columns.values()))
        row, example = _core.number_rows(item, len(self.labels), keys)
        owner = item.take(example)
        is_same, first = owner[1:] == owner[:-1], np.full(len(self.labels), -1)
        first[owner[:1]], first[owner[1:][~is_same]] = 0, np.flatnonzero(~is_same) + 1

        def by_row(name: str) -> tuple[Any, bool]:
            values = columns[name].take(example)
            return values, _changes(_sort_keys(values), is_same)

        rows = dict(zip(attributes, in_threads(by_row, attributes, len(item)), strict=True))
        varying = {name: values for name, (values, changes) in rows.items() if changes}
        fixed = dict(self.fixed.items())
        for name in (name for name in columns if name not in varying):
            fixed[name] = pd.api.extensions.take(rows[name][0], first, allow_fill=True)
        items = replace(self, fixed=pd.DataFrame(fixed))
        if not varying:
            return items, item
        return replace(items, varying=pd.DataFrame(varying, copy=False), owner=owner), row

    def encoded(self, is_listed: Flags) -> Self:
        """With text and vectors as components, which are learned from some of the rows."""
        if not (found := components_of(self.attributes, is_listed, self.categorical)):
            return self
        varying = None if self.varying is None else encoded(self.varying, found)
        return replace(self, fixed=encoded(self.fixed, found), varying=varying, components=found)

    def pruned(self, row: Codes) -> tuple[Self, Codes]:
        """Forget the varying attributes of other orders, so that a test fold leaves no trace."""
        if self.varying is None or self.owner is None:
            return self, row
        used = np.zeros(self.size, bool)
        used[row] = True
        rows = self.varying[used].reset_index(drop=True)
        for name in [name for name, column in rows.items() if is_category(column)]:
            rows[name] = rows[name].array.remove_unused_categories()
        renumbered = np.cumsum(used, dtype=np.int32) - 1
        return replace(self, varying=rows, owner=self.owner[used]), renumbered[row]


def _sort_keys(values: Any) -> Floats:
    if not isinstance(values, pd.Categorical):
        return np.ascontiguousarray(values)
    return np.where(values.codes < 0, np.nan, values.codes.astype(float))


def _changes(keys: Floats, is_same: Flags) -> bool:
    """Whether any row differs from the one before it, where both are of the same item."""
    is_blank = np.isnan(keys)
    return bool(((keys[1:] != keys[:-1]) & ~(is_blank[1:] & is_blank[:-1]) & is_same).any())
