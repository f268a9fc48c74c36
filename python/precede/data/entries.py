"""Orders as a constructor finds them, before they meet an item table."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain
from numbers import Real
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from precede import _core
from precede.arrays import Codes, Flags, Floats, Positions, offsets_of
from precede.data.labels import Label, encode
from precede.errors import DataError, listed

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

    lists = _as_lists(orders)
    lengths = np.fromiter(map(len, lists), np.int64, len(lists))
    places = list(chain.from_iterable(lists))
    kinds = set(map(type, places))
    if not any(issubclass(kind, _TIE) for kind in kinds):
        item, labels = _encode(places, kinds)
        return Entries(offsets_of(lengths), item, np.zeros(len(item), bool), labels).checked()

    ties = [place if isinstance(place, _TIE) else (place,) for place in places]
    sizes = np.fromiter(map(len, ties), np.int64, len(ties))
    members = list(chain.from_iterable(ties))
    item, labels = _encode(members, set(map(type, members)))
    lengths = np.diff(offsets_of(sizes)[offsets_of(lengths)])
    keys = np.repeat(np.arange(len(ties), dtype=float), sizes)
    return Entries.from_keys(lengths, item, keys, labels).checked()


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


def _encode(labels: list[Any], kinds: set[type]) -> tuple[Codes, pd.Index]:
    # Checked before hashing, which would take True for 1.
    for kind in kinds:
        if kind is bool or not issubclass(kind, str | Real):
            odd = next(label for label in labels if type(label) is kind)
            raise DataError(f"an order holds strings, integers and sets for ties, not {odd!r}")
    try:
        values = np.fromiter(labels, np.int64 if kinds == {int} else object, len(labels))
    except OverflowError:
        values = np.array(labels, object)
    return encode(values, "item")
