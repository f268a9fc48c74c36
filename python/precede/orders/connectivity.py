"""Connectivity: items that never lose, never win, or never meet."""

from typing import NamedTuple

import numpy as np
import scipy

from precede._runtime.arrays import Flags, Positions
from precede.orders.dataset import Orders


class Diagnosis(NamedTuple):
    """A note for each item, whether it was ever compared, and the number of separate groups."""

    notes: list[str]
    compared: Flags
    groups: int


def diagnose(orders: Orders) -> Diagnosis:
    """Look over orders that each compare something. A draw is neither a win nor a loss."""
    size, item = len(orders.labels), orders.item
    place = np.cumsum(~orders.tied)
    first, last = (
        orders.per_entry(place[end]) for end in (orders.offsets[:-1], orders.offsets[1:] - 1)
    )
    listed = np.bincount(item, minlength=size)
    last = last + orders.per_entry(orders.unlisted > 0)
    lost, won = (
        np.bincount(item[flags], minlength=size) > 0 for flags in (place > first, place < last)
    )
    lost |= orders.is_top_k & (listed < len(orders))
    compared = orders.is_top_k | (listed > 0)
    names = _numbered(groups(orders), compared)
    parts = (
        np.where(compared, "", "never compared"),
        np.where(won & ~lost, "unbeaten", ""),
        np.where(lost & ~won, "winless", ""),
        np.where(compared & ~won & ~lost, "only ties", ""),
        np.where(compared & (names.max() > 1), np.char.add("group ", names.astype(str)), ""),
    )
    notes = [
        ", ".join(filter(None, note)) for note in zip(*(p.tolist() for p in parts), strict=True)
    ]
    return Diagnosis(notes, compared, int(names.max()))


def groups(orders: Orders) -> Positions:
    """Items are in one group if a chain of shared orders links them."""
    if orders.is_top_k:
        return np.zeros(len(orders.labels), np.int64)
    size, leader = len(orders.labels), orders.per_entry(orders.item[orders.offsets[:-1]])
    links = scipy.sparse.coo_array(
        (np.ones(len(leader), bool), (leader, orders.item)), (size, size)
    )
    return scipy.sparse.csgraph.connected_components(links, directed=False)[1]


def _numbered(group: Positions, compared: Flags) -> Positions:
    """Each item's group, numbered from 1 for the largest; 0 for an item that was never compared."""
    sizes = np.bincount(group, compared)
    return (np.argsort(np.argsort(-sizes, kind="stable")) + 1)[group] * compared
