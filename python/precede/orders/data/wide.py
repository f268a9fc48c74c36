"""From a table with a column per item, and ranks in its cells, to entries."""

import numpy as np
import pandas as pd

from precede._runtime.arrays import Flags, Floats
from precede.errors import InvalidRowsError, are_few, listed
from precede.orders.data.entries import Entries, Listing, from_lists
from precede.tables.cells import as_ranks
from precede.tables.labels import as_labels, sorted_order


def from_ranks(frame: pd.DataFrame) -> Listing:
    """A column per item and a row per order. A blank leaves the item out."""
    labels = as_labels(frame.columns, "column")
    if labels.empty:
        return from_lists([[]] * len(frame))
    by_label = sorted_order(labels)
    frame, labels = frame.iloc[:, by_label], labels[by_label]
    ranks, words = map(np.column_stack, zip(*(as_ranks(x) for _, x in frame.items()), strict=True))
    _check_ranks(frame, ranks, words)
    given = ~np.isnan(ranks)
    item = np.broadcast_to(np.arange(len(labels), dtype=np.int32), ranks.shape)[given]
    return Listing(Entries.from_keys(given.sum(axis=1), item, ranks[given]), labels)


def _check_ranks(frame: pd.DataFrame, ranks: Floats, words: Flags) -> None:
    count = frame.shape[1]
    invalid = words | (ranks < 1) | (ranks > count)
    if invalid.any():
        # Ranks may count from 0, or be those of a longer ranking, if the whole table shows it.
        filled = ~np.isnan(ranks).all(axis=1)
        untied = (np.diff(np.sort(ranks, axis=1)) != 0).all(axis=1)
        least = 0 if ((ranks == 0).any(axis=1) & untied)[filled].all() else 1
        is_part = 2 * ((ranks > count).any(axis=1) & untied).sum() >= filled.sum()
        most = np.inf if is_part else 10 if _has_longer_scale(ranks) else count
        invalid = words | (ranks < least) | (ranks > most)
    if (rows := invalid.any(axis=1)).any():
        row = rows.argmax()
        column = invalid[row].argmax()
        cell = frame.iloc[row, column]
        raise InvalidRowsError(
            f"column {listed([frame.columns[column]])} holds {listed([cell])} in row "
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
