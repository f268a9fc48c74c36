"""From a table with a column per item, and ranks in its cells, to entries."""

import numpy as np
import pandas as pd

from precede._runtime.arrays import Flags, Floats, Positions, offsets_of
from precede.errors import InvalidRowsError, are_few, listed
from precede.orders.entries import Entries, Listing, from_lists, neighbours
from precede.tables.cells import as_ranks, distinct_ranks
from precede.tables.frames import looked_up
from precede.tables.labels import as_labels, sorted_order


def from_ranks(frame: pd.DataFrame) -> Listing:
    """A column per item and a row per order. A blank leaves the item out."""
    labels = as_labels(frame.columns, "column")
    if labels.empty:
        return from_lists([[]] * len(frame))
    by_label = sorted_order(labels)
    columns = [distinct_ranks(frame.iloc[:, at]) for at in by_label]
    if any(_is_odd(*cells, len(labels)).any() for _, cells in columns):
        _check_ranks(frame, labels, by_label)

    # A rank and its item make one whole number, and NumPy sorts rows of those quickly.
    levels = np.unique(np.concatenate([ranks[ranks >= 0] for _, (ranks, _) in columns]))
    bits = len(labels).bit_length()
    blank = len(levels) << bits
    kind = np.int32 if blank < 2**31 else np.int64
    tables = [
        np.where(ranks >= 0, np.searchsorted(levels, ranks) << bits | item, blank).astype(kind)
        for item, (_, (ranks, _)) in enumerate(columns)
    ]
    keys = looked_up([codes for codes, _ in columns], tables, sort=True)
    if (keys[:, -1:] < blank).all():
        lengths, keys = np.full(len(keys), len(labels)), keys.ravel()
    else:
        lengths, keys = (keys < blank).sum(axis=1), keys[keys < blank]
    offsets = offsets_of(lengths)
    items = (keys & ((1 << bits) - 1)).astype(np.int32, copy=False)
    keys >>= bits
    return Listing(Entries(offsets, items, neighbours(np.equal, keys, offsets)), labels[by_label])


def _is_odd(ranks: Floats, words: Flags, most: float, least: int = 1) -> Flags:
    return words | (ranks < least) | (ranks > most)


def _check_ranks(frame: pd.DataFrame, labels: pd.Index, by_label: Positions) -> None:
    ranks, words = np.empty(frame.shape), np.empty(frame.shape, bool)
    for position, column in enumerate(by_label):
        ranks[:, position], words[:, position] = as_ranks(frame.iloc[:, column])
    count = frame.shape[1]

    invalid = _is_odd(ranks, words, count)
    if invalid.any():
        # Ranks may count from 0, or be those of a longer ranking, if the whole table shows it.
        filled = ~np.isnan(ranks).all(axis=1)
        untied = (np.diff(np.sort(ranks, axis=1)) != 0).all(axis=1)
        least = 0 if ((ranks == 0).any(axis=1) & untied)[filled].all() else 1
        is_part = 2 * ((ranks > count).any(axis=1) & untied).sum() >= filled.sum()
        most = np.inf if is_part else 10 if _has_longer_scale(ranks) else count
        invalid = _is_odd(ranks, words, most, least)
    if (rows := invalid.any(axis=1)).any():
        row = rows.argmax()
        column = by_label[invalid[row].argmax()]
        cell = frame.iloc[row, column]
        raise InvalidRowsError(
            f"column {listed([labels[column]])} holds {listed([cell])} in row "
            f"{listed(frame.index[rows][:1])} and not a rank from 1 to {count}: name the value "
            "with `missing` if it is no answer, or the column with `context` if it is no item",
            frame.index[rows],
        )


def _has_longer_scale(ranks: Floats) -> bool:
    """Whether many rows run on past the number of items, and not to one far code such as 9."""
    count = ranks.shape[1]
    beyond = (ranks > count) & (ranks <= 10)
    runs_on = count + 1 in ranks or len(np.unique(ranks[beyond])) > 1
    return runs_on and not are_few(int(beyond.any(axis=1).sum()), max(3, len(ranks)))
