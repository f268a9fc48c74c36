"""Orders as a constructor finds them, before they meet an item table."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from precede import _core
from precede._runtime.arrays import Codes, Flags, Floats, Positions, offsets_of
from precede.errors import DataError, listed
from precede.tables.labels import Label, as_labels, encode, in_label_order

Order: TypeAlias = Iterable[Label | set[Label] | frozenset[Label]]
"""Labels, best first. A set is a tie."""

Flat: TypeAlias = tuple[Positions, Codes, NDArray[np.uint8], Floats]
"""Offsets, items, tie flags and weights, as the extension takes them."""

_TIE = (set, frozenset)


@dataclass(frozen=True)
class Entries:
    """An entry is one item's appearance in one order. Ties list their items by label."""

    offsets: Positions
    item: Codes
    tied: Flags
    labels: pd.Index
    attributes: pd.DataFrame | None = None
    """Untyped columns, a row per entry."""

    @classmethod
    def from_keys(
        cls,
        lengths: Positions,
        item: Codes,
        keys: Floats,
        labels: pd.Index,
        attributes: pd.DataFrame | None = None,
    ) -> Self:
        """Sort each order's entries by key, lowest first. Equal keys tie."""
        offsets = offsets_of(lengths)
        moved, tied = arrange(offsets, item, keys)
        attributes = None if attributes is None else attributes.take(moved)
        return cls(offsets, item[moved], tied, labels, attributes)

    def flat(self) -> Flat:
        """The arrays, with a weight of 1 on each order."""
        return self.offsets, self.item, self.tied.view(np.uint8), np.ones(len(self.offsets) - 1)

    def checked(self, name: Callable[[int], str] = "order {}".format) -> Self:
        """Refuse an item that an order lists twice. `name` names an order from its position."""
        if repeat := _core.first_repeat(self.flat(), len(self.labels)):
            raise DataError(
                f"{name(repeat[0])} lists {listed([self.labels[repeat[1]]])} twice: "
                "an item has one place in an order"
            )
        return self


def arrange(offsets: Positions, item: Codes, keys: Floats) -> tuple[Positions, Flags]:
    """The entries of each order from the lowest key up, and which are tied with the one before."""
    keys = np.require(keys, float, ["C", "A"])
    moved = _core.sort_within(offsets, item, keys)
    keys, tied = keys[moved], np.zeros(len(keys) + 1, bool)
    np.equal(keys[1:], keys[:-1], out=tied[1:-1])
    tied[offsets] = False
    return moved, tied[:-1]


def from_lists(orders: Iterable[Order] | NDArray[Any]) -> Entries:
    """Entries from lists of labels, or from the rows of a 2-D array."""
    if isinstance(orders, np.ndarray) and orders.ndim == 2 and orders.dtype != object:
        offsets = np.arange(len(orders) + 1) * orders.shape[1]
        item, labels = encode(np.asarray(orders).ravel(), "item")
        return Entries(offsets, item, np.zeros(len(item), bool), labels).checked()

    found = as_listed(orders)
    item, labels = in_label_order(found.item, found.labels)
    if not found.tied.any():
        return replace(found, item=item, labels=labels)
    places = np.cumsum(~found.tied, dtype=float)
    return Entries.from_keys(np.diff(found.offsets), item, places, labels)


def as_listed(orders: Iterable[Order] | NDArray[Any]) -> Entries:
    """Entries from lists, with labels and ties left in the order in which they came."""
    lengths, item, tied, distinct = _core.number_lists(_as_lists(orders))
    for kind in set(map(type, distinct)):
        if kind is bool or not issubclass(kind, str | Real):
            odd = next(label for label in distinct if type(label) is kind)
            raise DataError(f"an order holds strings, integers and sets for ties, not {odd!r}")
    return Entries(
        offsets_of(lengths), item, tied, as_labels(distinct, "item", distinct=True)
    ).checked()


def _as_lists(orders: Any) -> list[Any]:
    if hasattr(orders, "columns") or isinstance(orders, dict):
        raise DataError("a table becomes orders through Orders.from_ranks, from_long or from_pairs")
    if isinstance(orders, str) or not isinstance(orders, Iterable):
        raise DataError(f"orders must be a list of lists of labels, not {orders!r}")
    lists = list(orders)
    if set(map(type, lists)) <= {list, tuple}:
        return lists
    for position, order in enumerate(lists):
        if isinstance(order, str | bytes | dict) or not isinstance(order, Iterable):
            raise DataError(f"order {position} must be a list of labels, not {listed([order])}")
        lists[position] = [order] if isinstance(order, _TIE) else list(order)
    return lists
