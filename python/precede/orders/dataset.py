"""`Orders`: example orders, with what is known of their items and of each order."""

import copy
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any, Self, TypedDict, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from precede import _core
from precede._runtime.arguments import check_choice
from precede._runtime.arrays import (
    Codes,
    Flags,
    Floats,
    Positions,
    offsets_of,
    ranges,
    read_only,
    sums_by,
)
from precede.errors import DataError, LimitError, ParameterError, listed
from precede.orders import about
from precede.orders import constructors as layouts
from precede.orders.entries import Entries, Flat, Order, arrange, from_lists
from precede.orders.items import Items
from precede.tables.attributes import parse_numbers, typed
from precede.tables.frames import Columns, Table, as_frame, check_columns, column_names, meant

MOST_ENTRIES = 500_000_000


class Options(TypedDict, total=False):
    """The keywords of `Orders` that every other constructor takes unchanged."""

    items: Table
    label: str | int | None
    unranked: str
    categorical: Columns


class Orders:
    """Orders of labelled items, best first. They may tie items, and cover different subsets.

    Args:
        orders: Lists of labels, in which a set is a tie; or a 2-D array with an order per row.
        items: A table of attributes, a row per item. It may hold items that are in no order.
        context: A table of what is known about each order, a row per order.
        weights: How many times each order was given.
        unranked: "unseen" if nothing is known of the items that an order leaves out, or "last"
            if they are tied at its end, as on a top-k ballot.
        categorical: Numeric columns that are really codes.
        label: The column of `items` that holds the labels, where that isn't plain.

    An *entry* is one item's appearance in one order. The entries of all orders lie end to end in
    read-only arrays. The items that `unranked="last"` implies have no entries.

    >>> orders = Orders([["toro", "ebi", "kappa"], ["ebi", {"ika", "kappa"}]])
    >>> orders.labels[orders.item].tolist()
    ['toro', 'ebi', 'kappa', 'ebi', 'ika', 'kappa']
    >>> orders.offsets, orders.rank
    (array([0, 3, 6]), array([1. , 2. , 3. , 1. , 2.5, 2.5]))
    """

    source = ""
    """For orders from a file: what the reader took it for, and which rows it used."""
    _spare: pd.DataFrame | None = None

    def __init__(
        self,
        orders: Iterable[Order] | Entries,
        items: Table = None,
        context: Table = None,
        weights: ArrayLike | None = None,
        unranked: str = "unseen",
        categorical: Columns = (),
        *,
        label: str | int | None = None,
    ) -> None:
        entries = orders if isinstance(orders, Entries) else from_lists(orders)
        count, codes = len(entries.offsets) - 1, column_names(categorical)
        self._offsets, self._row, self._tied = entries.offsets, entries.item, entries.tied
        self._weights = about.checked_weights(weights, count)
        self._top_k = check_choice("unranked", unranked, ("unseen", "last")) == "last"
        self._context = None if context is None else about.checked_context(context, count, codes)

        self._items = Items(entries.labels, column=None if label is None else str(label))
        if items is not None:
            frame = as_frame(items, "the item table")
            self._items, positions = Items.from_table(frame, entries.labels, label, codes)
            if len(self._items.labels) > len(entries.labels):
                self._row = positions.astype(np.int32)[entries.item]
        if entries.attributes is not None:
            self._items, self._row = self._items.joined(self._row, typed(entries.attributes, codes))
        if self._top_k and self.varying:
            raise DataError(
                f"{listed(self.varying)} vary by order, so items that are left out "
                "have no attributes: give them rows with a blank rank and set `non_numeric` to last"
            )
        if codes:
            columns = self.attributes.columns.append(self.context.columns)
            check_columns(pd.DataFrame(columns=columns), map(str, codes), "the data")

    @classmethod
    def from_ranks(
        cls,
        table: Table,
        *,
        context: Table | Columns = None,
        weights: ArrayLike | str | None = None,
        **options: Unpack[Options],
    ) -> Self:
        """From a column per item and a row per order. 1 is best, and a blank is unranked.

        `context` and `weights` may name columns of the table, which are then not items.

        >>> Orders.from_ranks({"tea": [1, 2], "milk": [2, None], "water": [3, 1]}).to_lists()
        [['tea', 'milk', 'water'], ['water', 'tea']]
        """
        frame = as_frame(table, "the table of ranks")
        named = about.named_columns(frame, context, weights)
        entries = layouts.from_ranks(frame.drop(columns=named))
        return cls(entries, **about.resolve(frame, context, weights), **options)

    @classmethod
    def from_long(
        cls,
        table: Table,
        order: Columns = "order",
        item: str | int = "item",
        rank: str | int | None = None,
        score: str | int | None = None,
        *,
        attributes: Columns = None,
        context: Table | Columns = None,
        weights: ArrayLike | str | None = None,
        non_numeric: layouts.NonNumeric = "error",
        **options: Unpack[Options],
    ) -> Self:
        """From a row per order and item. Orders come in the order of their first rows.

        Args:
            order: The column or columns that say which order a row belongs to.
            item: The column of labels.
            rank: The column in which lower is better. A blank leaves the item out.
            score: In place of `rank`, a column in which higher is better.
            attributes: Columns that describe the item, and that may vary from order to order.
            context: Columns that describe the whole order, or a table.
            weights: A column, or a number per order.
            non_numeric: What a word such as DNF in place of a number means: "error", "drop" or
                "last"; or a dict of those by word. "last" takes in blanks too, as does the key "".

        >>> race = {"race": [1, 1, 1], "car": ["b", "c", "a"], "place": ["2", "DNF", "1"]}
        >>> Orders.from_long(race, "race", "car", "place", non_numeric="last").to_lists()
        [['a', 'b', 'c']]
        """
        if (rank is None) == (score is None):
            raise ParameterError("give either rank (lower is better) or score (higher is better)")
        frame, keys = as_frame(table, "the table"), column_names(order)
        value, described = score if rank is None else rank, column_names(attributes)
        check_columns(frame, [*keys, item, value, *described], "the table")
        group, first = layouts.group_rows(frame, keys)

        def name(position: int) -> str:
            key = (f"{key}={listed([frame[key].iloc[first[position]]])}" for key in keys)
            return f"the order with {', '.join(key)}"

        sign = 1 if score is None else -1
        places = layouts.sort_keys(frame[value], parse_numbers(frame[value]), sign, non_numeric)
        entries = layouts.from_long(frame, group, frame[item], places, described, name)
        heads = layouts.per_order(frame, about.named_columns(frame, context, weights), group, first)
        if options.get("items") is None:
            options = options | {"label": item}
        return cls(entries, **about.resolve(heads, context, weights), **options)

    @classmethod
    def from_pairs(
        cls,
        table: Table,
        left: str | int = "left",
        right: str | int = "right",
        winner: str | int = "winner",
        *,
        context: Table | Columns = None,
        weights: ArrayLike | str | None = None,
        **options: Unpack[Options],
    ) -> Self:
        """From a row per comparison. `winner` names an item, a side or a tie.

        A side is "left" or "right", "a" or "b", "model_a" or "model_b", or its column's name. A
        tie starts with "tie", "draw", "equal", "both" or "neither". For a table of winners and
        losers, name the winners' column as both `left` and `winner`.

        >>> games = {"left": ["x", "x"], "right": ["y", "z"], "winner": ["right", "left"]}
        >>> Orders.from_pairs(games).to_lists()
        [['y', 'x'], ['x', 'z']]
        """
        frame = as_frame(table, "the table")
        check_columns(frame, [left, right, winner], "the table")
        entries = layouts.from_pairs(frame[left], frame[right], frame[winner])
        return cls(entries, **about.resolve(frame, context, weights), **options)

    @property
    def labels(self) -> pd.Index:
        """Every item's label, sorted."""
        return self._items.labels.view()

    @property
    def offsets(self) -> Positions:
        """Order `i` has the entries from `offsets[i]` up to `offsets[i + 1]`."""
        return read_only(self._offsets)

    @property
    def lengths(self) -> Positions:
        """The number of entries of each order."""
        return np.diff(self._offsets)

    @property
    def item(self) -> Codes:
        """Each entry's item, as a position in `labels`."""
        owner = self._items.owner
        return read_only(self._row if owner is None else owner[self._row])

    @property
    def row(self) -> Codes:
        """Each entry's row of `attributes`. Unless attributes vary by order, this is `item`."""
        return read_only(self._row)

    @property
    def tied(self) -> Flags:
        """Whether each entry is tied with the one before it."""
        return read_only(self._tied)

    @property
    def rank(self) -> Floats:
        """Each entry's rank from 1. Tied entries share the mean of their ranks."""
        return read_only(_core.ranks(self.flat))

    @property
    def weights(self) -> Floats:
        """How many times each order was given."""
        return read_only(self._weights)

    @property
    def unranked(self) -> str:
        """What it means that an order leaves an item out: "unseen" or "last"."""
        return "last" if self._top_k else "unseen"

    @property
    def attributes(self) -> pd.DataFrame:
        """Float and categorical columns, indexed by label.

        Where attributes vary by order, a label has a row for each set of values that it had.
        """
        return self._items.attributes.copy(deep=False)

    @property
    def varying(self) -> list[str]:
        """The names of the attributes that change from order to order."""
        return [] if self._items.varying is None else self._items.varying.columns.tolist()

    @property
    def context(self) -> pd.DataFrame:
        """Float and categorical columns, a row per order."""
        if self._context is None:
            return pd.DataFrame(index=pd.RangeIndex(len(self)))
        return self._context.copy(deep=False)

    @property
    def flat(self) -> Flat:
        """`offsets`, `row`, `tied` and `weights`, as the extension takes them."""
        return self.offsets, self.row, self.tied.view(np.uint8), self.weights

    @property
    def shape(self) -> tuple[int]:
        """The number of orders, where scikit-learn looks for it."""
        return (len(self),)

    def __len__(self) -> int:
        return len(self._weights)

    def __iter__(self) -> Iterator[list[Any]]:
        return iter(self.to_lists())

    def __getitem__(self, key: Any) -> Self:
        """Some of the orders, by position, slice or mask, with the same item table."""
        if isinstance(key, tuple) and len(key) == 2 and key[1] in (..., slice(None)):
            key = key[0]  # scikit-learn's way to ask for rows
        chosen = np.atleast_1d(np.arange(len(self))[key if np.size(key) else []])
        lengths = self.lengths[chosen]
        entries = ranges(self._offsets[chosen], lengths)
        items, row = self._items.pruned(self._row[entries])
        context, spare = (
            None if table is None else table.take(chosen).reset_index(drop=True)
            for table in (self._context, self._spare)
        )
        return self._with(
            offsets=offsets_of(lengths),
            row=row,
            tied=self._tied[entries],
            weights=self._weights[chosen],
            items=items,
            context=context,
            spare=spare,
        )

    def __repr__(self) -> str:
        return f"<Orders: {len(self):,} orders of {len(self.labels):,} items>"

    def to_lists(self) -> list[list[Any]]:
        """The labels that each order lists, with a set for a tie."""
        places = np.array(self.labels.tolist(), object)[self.item]
        starts = np.append(np.flatnonzero(~self._tied), len(places))
        for tie in np.flatnonzero(np.diff(starts) > 1).tolist():
            places[starts[tie]] = set(places[starts[tie] : starts[tie + 1]])
        flat, offsets = places[starts[:-1]].tolist(), np.searchsorted(starts, self._offsets)
        return [flat[start:end] for start, end in pairwise(offsets.tolist())]

    def per_entry(self, values: ArrayLike) -> Any:
        """A value per order, repeated for each of its entries."""
        return np.repeat(values, self.lengths, axis=0)

    def appearances(self) -> Floats:
        """The weight of the orders that list each item."""
        return sums_by(self.item, self.per_entry(self._weights), len(self.labels))

    def reweighted(self, weights: ArrayLike) -> Self:
        """The same orders with other weights."""
        return self._with(weights=about.checked_weights(weights, len(self)))

    def with_context(self, columns: list[str]) -> Self:
        """The same orders with just these columns as context.

        They may also be columns that a file's layout did not use, named as for `read_orders`.
        """
        if not columns:
            return self.without_context()
        known = self.context
        spare = known[[]] if self._spare is None else self._spare
        chosen = {}
        for name in map(str, columns):
            if name in known.columns or spare.columns.empty:
                check_columns(known, [name], "the context")
                chosen[name] = known[name]
            else:
                column = spare.iloc[:, [meant(name, dict(enumerate(spare.columns)), "the file")]]
                chosen[name] = typed(column, categorical=column.columns).iloc[:, 0]
        return self._with(context=pd.DataFrame(chosen), spare=None)

    def without_context(self) -> Self:
        """The same orders with no context."""
        return self._with(context=None, spare=None)

    def without_attributes(self) -> Self:
        """The same orders with nothing known of the items but their labels."""
        return self._with(row=self.item, items=Items(self.labels, column=self._items.column))

    def with_attributes(self, names: Collection[str]) -> Self:
        """The same orders with only some of their attributes."""
        fixed = self._items.fixed[[name for name in self._items.fixed if name in names]]
        items, row = replace(self._items, fixed=fixed, varying=None, owner=None), self.item
        if varying := [name for name in self.varying if name in names]:
            items, row = items.joined(row, self.attributes[varying].take(self._row))
        return self._with(row=row, items=items)

    def with_items(self, kept: Flags) -> Self:
        """The same orders without the entries of some items. `kept` has a flag per label."""
        full = self.completed()
        stays = kept[full.item]
        place, offsets = np.cumsum(~full._tied)[stays], offsets_of(stays)[full._offsets]
        items, row = full._items.pruned(full._row[stays])
        tied = np.diff(place, prepend=-1) == 0
        return full._with(offsets=offsets, row=row, tied=tied, items=items)

    def over(self, row: Codes, size: int) -> Self:
        """The same orders of other, bare items from 0 up to `size`: one for each entry."""
        return self._with(row=row, items=Items(pd.RangeIndex(size)), context=None, spare=None)

    def all_items(self) -> Self:
        """One order in which every row of `attributes` is tied, with no context."""
        row = np.arange(self._items.size, dtype=np.int32)
        one = {"offsets": np.array([0, len(row)]), "row": row, "tied": row > 0}
        return self._with(**one, weights=np.ones(1), context=None, spare=None, top_k=False)

    def completed(self) -> Self:
        """The same orders with the last tie that `unranked="last"` implies written out."""
        if not self._top_k:
            return self
        size = len(self.labels)
        if len(self) * size > MOST_ENTRIES:
            raise LimitError(
                f"{len(self):,} orders of all {size:,} items are past the limit of "
                f"{MOST_ENTRIES:,} entries: take fewer orders at a time"
            )
        scores = np.full((len(self), size), -np.inf)
        scores[self.per_entry(np.arange(len(self))), self._row] = -self.rank
        row = np.tile(np.arange(size, dtype=np.int32), len(self))
        full = self._with(offsets=np.arange(len(self) + 1) * size, row=row, top_k=False)
        return full.sorted_by(scores.ravel())

    def sorted_by(self, scores: Floats) -> Self:
        """Each order's entries from the highest score down. Equal scores tie."""
        moved, tied = arrange(self._offsets, self._row, -scores)
        return self._with(row=self._row[moved], tied=tied)

    def hidden(self) -> tuple[Self, Positions]:
        """Each order as one tie, which tells nothing of it, and where each entry came from."""
        moved = _core.sort_within(self._offsets, self._row, None)
        tied = np.ones(len(moved) + 1, bool)
        tied[self._offsets] = False
        return self._with(row=self._row[moved], tied=tied[:-1]), moved

    def _with(self, **parts: Any) -> Self:
        other = copy.copy(self)
        vars(other).update({f"_{name}": part for name, part in parts.items()})
        return other
