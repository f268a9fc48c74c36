"""Connectivity: items that never lose, never win, or never meet."""

from typing import NamedTuple

import numpy as np

from precede import _core
from precede._runtime.arrays import Codes, Flags, Positions
from precede.orders.dataset import Orders


class Diagnosis(NamedTuple):
    """A note for each item, whether it was ever compared, and the number of separate groups."""

    notes: list[str]
    compared: Flags
    groups: int


def diagnose(orders: Orders) -> Diagnosis:
    """Look over orders that each compare something. A draw is neither a win nor a loss."""
    records, group = _surveyed(orders)
    compared, won, lost = (records & bit > 0 for bit in (1, 2, 4))
    if orders.is_top_k:
        won |= orders.appearances(orders.unlisted > 0) > 0
        lost |= orders.appearances(np.ones(len(orders))) < len(orders)
        compared[:] = True
    names = _numbered(group, compared)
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
    return _surveyed(orders)[1]


def _surveyed(orders: Orders) -> tuple[Codes, Positions]:
    """Each item's record, as in rust/src/orders/connectivity.rs, and its group, from 0."""
    flat, size = orders.without_attributes().flat, len(orders.labels)
    records, firsts = _core.survey_items(flat, size).reshape(2, size)
    return records, np.unique(firsts * (not orders.is_top_k), return_inverse=True)[1]


def _numbered(group: Positions, compared: Flags) -> Positions:
    """Each item's group, numbered from 1 for the largest; 0 for an item that was never compared."""
    sizes = np.bincount(group, compared)
    return (np.argsort(np.argsort(-sizes, kind="stable")) + 1)[group] * compared
