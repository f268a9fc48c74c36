"""The reading of a file whose rows are lists of items. These never become a row per entry."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from precede._runtime.arrays import Flags, offsets_of
from precede.errors import listed
from precede.io.layouts.blanks import item_codes
from precede.io.layouts.reading import Reading
from precede.orders.data.entries import Entries, Listing


class Lists(Reading):
    """Its frame has a row for each order, and its entries are an argument."""

    @classmethod
    def of(cls, description: str, rows: Any, entries: Entries, labels: pd.Index) -> Self:
        """From each order's row of the file, and entries whose items are among the `labels`."""
        listing = Listing.of(entries, labels)
        frame = pd.DataFrame(index=pd.Index(rows, copy=False))
        found = cls(description, "_from_listing", frame, {"listing": listing}, listing.labels)
        if "" in found.labels:
            found.refuse(found.rows_with(found.labels == ""), "has an empty place")
        return found

    @classmethod
    def of_positions(cls, description: str, rows: pd.Index, codes: Any, labels: pd.Index) -> Self:
        """From each row's item in each position, or -1 where it has none."""
        lengths = np.count_nonzero(codes >= 0, axis=1)
        entries = Entries.untied(offsets_of(lengths[lengths > 0]), codes[codes >= 0])
        found = cls.of(description, rows[lengths > 0], entries, labels)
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
    def stacked(cls, parts: Mapping[int, Self]) -> Self:
        """The readings of several files as one. `parts` has each by the offset of its rows."""
        first, *others = every = list(parts.values())
        if not others:
            return first
        labels = first.labels.append([each.labels for each in others]).unique().sort_values()
        entries = Entries(
            offsets_of(np.concatenate([np.diff(each.entries.offsets) for each in every])),
            np.concatenate([labels.get_indexer(each.labels)[each.entries.item] for each in every]),
            np.concatenate([each.entries.tied for each in every]),
        )
        arguments = first.arguments | {"listing": Listing.of(entries, labels)}
        if declared := [each.arguments["items"] for each in every if "items" in each.arguments]:
            everything = labels.union(pd.concat(declared).index.unique())
            arguments["items"] = pd.DataFrame(index=everything)
        frame = pd.concat([each.frame.set_axis(each.frame.index + n) for n, each in parts.items()])
        faults = {n + row: fault for n, each in parts.items() for row, fault in each.faults.items()}
        blank = sum(each.blank for each in every)
        return replace(
            first, frame=frame, arguments=arguments, labels=labels, faults=faults, blank=blank
        )

    @property
    def entries(self) -> Entries:
        """Those of the orders that are still in the frame."""
        return self.arguments["listing"].entries

    def rows_with(self, items: Flags) -> list[int]:
        """The rows that list any of some items. There is a flag for each label."""
        found = np.flatnonzero(items[self.entries.item])
        return self.frame.index[self.entries.orders_of(found)].tolist()

    def keep(self, rows: Flags) -> None:
        super().keep(rows)
        entries = self.entries.of_orders(np.flatnonzero(rows))
        self.arguments["listing"] = Listing.of(entries, self.arguments["listing"].labels)


def pieces(lists: list[list[list[str]]], codes: Any) -> tuple[Entries, pd.Index]:
    """The entries and labels of the lists of ties at some positions."""
    labels = [label for ties in lists for tie in ties for label in tie]
    item, distinct = pd.factorize(pd.Index(labels, str), sort=True)
    tied = np.array([at > 0 for ties in lists for tie in ties for at in range(len(tie))], bool)
    offsets = offsets_of(np.array([sum(map(len, ties)) for ties in lists], np.int64))
    return Entries(offsets, item.astype(np.int32), tied).of_orders(codes), distinct
