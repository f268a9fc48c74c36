"""The three ways in which a table holds orders: by ranks, long, and as pairs."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from precede._runtime.arguments import check_choice
from precede._runtime.arrays import Codes, Flags, Floats, Positions
from precede.errors import DataError, listed
from precede.orders.entries import Entries
from precede.tables.attributes import parse_numbers, plain
from precede.tables.labels import as_labels, encode, sorted_order

NonNumeric: TypeAlias = str | Mapping[str, str]

_TIE_WORDS = r"(tie|tied|draw|equal|both|neither)(\b.*|_.*)?"


def from_ranks(frame: pd.DataFrame) -> Entries:
    """A column per item and a row per order. A blank leaves the item out."""
    labels = as_labels(frame.columns, "column")
    by_label = sorted_order(labels)
    ranks = np.empty(frame.shape)
    for position, name in enumerate(frame.columns[by_label]):
        ranks[:, position], words = parse_numbers(frame[name])
        if len(words):
            raise DataError(
                f"column {name!r} holds {words.iloc[0]!r} in row {_row(frame, words.index[0])}, "
                "which is not a rank: name it with `context` if it is not an item"
            )
    ranked = ~np.isnan(ranks)
    item = np.nonzero(ranked)[1].astype(np.int32)
    return Entries.from_keys(ranked.sum(axis=1), item, ranks[ranked], labels[by_label])


def group_rows(frame: pd.DataFrame, keys: list[Any]) -> tuple[Positions, Positions]:
    """Number the orders of a long table as they first appear. Also gives each one's first row."""
    group = np.zeros(len(frame), np.int64)
    for position, key in enumerate(keys):
        codes, values = pd.factorize(frame[key])
        if (codes < 0).any():
            raise DataError(f"row {_row(frame, np.argmin(codes))} has no {key!r}, so no order")
        group = pd.factorize(group * len(values) + codes)[0] if position else codes
    return group, first_rows(group)


def first_rows(group: Positions) -> Positions:
    """Where each group first appears, if groups are numbered as they appear."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(group), prepend=-1))


def per_order(
    frame: pd.DataFrame, names: list[Any], group: Positions, first: Positions
) -> pd.DataFrame:
    """Columns of a long table that describe whole orders, with a row per order."""
    for name in names:
        codes = pd.factorize(frame[name])[0]
        if (differs := codes != codes[first][group]).any():
            raise DataError(
                f"column {name!r} changes within an order, at row {_row(frame, differs.argmax())}: "
                "context and weights describe a whole order, and attributes an item"
            )
    return frame[names].take(first)


def from_long(
    frame: pd.DataFrame,
    group: Positions,
    item: pd.Series,
    keys: Floats,
    attributes: list[Any],
    name: Callable[[int], str],
) -> Entries:
    """A row per order and item, with the lowest key first. A NaN key leaves the item out."""
    if (blank := item.isna()).any():
        raise DataError(f"row {_row(frame, blank.argmax())} has no {item.name!r}, so no item")
    codes, labels = encode(item, "item")
    rows = np.argsort(group, kind="stable")
    rows = rows[~np.isnan(keys[rows])]
    lengths = np.bincount(group[rows], minlength=group.max(initial=-1) + 1)
    columns = frame[attributes].take(rows) if attributes else None
    return Entries.from_keys(lengths, codes[rows], keys[rows], labels, columns).checked(name)


def sort_keys(
    column: pd.Series, parsed: tuple[Floats, pd.Series], sign: int, non_numeric: NonNumeric
) -> Floats:
    """Ranks, or negated scores, with words such as DNF made last (infinite) or dropped (NaN)."""
    numbers, words = parsed
    keys = sign * numbers
    by_word = non_numeric if isinstance(non_numeric, Mapping) else {}
    otherwise = "error" if isinstance(non_numeric, Mapping) else non_numeric
    for rule in (otherwise, *by_word.values()):
        check_choice("non_numeric", rule, ("error", "drop", "last"))

    if by_word.get("", otherwise) == "last":
        keys[np.isnan(keys)] = np.inf
    rules = words.map({word: by_word.get(word, otherwise) for word in words.unique()})
    if len(refused := words[rules == "error"]):
        raise DataError(
            f"column {column.name!r} holds {listed(refused.unique())}, first in row "
            f"{_row(column, refused.index[0])}: set `non_numeric` to drop or last, "
            "for all words or for each"
        )
    keys[words.index] = np.where(rules == "last", np.inf, np.nan)
    return keys


def from_pairs(left: pd.Series, right: pd.Series, winner: pd.Series) -> Entries:
    """Two sides, and a winner that names an item, a side or a tie."""
    for side in (left, right):
        if (blank := side.isna()).any():
            raise DataError(f"row {_row(side, blank.argmax())} has no {side.name!r}, so no item")
    sides, labels, won, faults = outcomes(left, right, winner)
    if faults:
        raise DataError(f"row {_row(winner, min(faults))} {faults[min(faults)]}")
    keys = -won.ravel().astype(float)
    entries = Entries.from_keys(np.full(len(sides), 2), sides.ravel(), keys, labels)
    return entries.checked(lambda position: f"row {_row(left, position)}")


def outcomes(
    left: pd.Series, right: pd.Series, winner: pd.Series
) -> tuple[Codes, pd.Index, Flags, dict[int, str]]:
    """Each pair's items, their labels, which side won, and what is wrong with unclear winners."""
    (on_left, lefts), (on_right, rights) = encode(left, "item"), encode(right, "item")
    both, labels = encode(lefts.append(rights), "item")
    sides = np.column_stack([both[on_left], both[len(lefts) + on_right]])

    said, words = pd.factorize(winner, use_na_sentinel=False)
    spoken = pd.Series(np.asarray(words).astype(str), dtype=str).str.strip().str.casefold()
    spelled = pd.Index([word if isinstance(word, str) else str(plain(word)) for word in words])
    named = labels.astype(str).get_indexer(spelled)
    by_item = sides == named[said, None]

    def names_side(side: pd.Series, *usual: str) -> Flags:
        """An item's label names a side too only if it is that column's very name."""
        loosely = spoken.isin([str(side.name).casefold(), *usual]).to_numpy() & (named < 0)
        return (loosely | (spelled == side.name))[said] & (
            winner.name not in (left.name, right.name)
        )

    by_side = np.column_stack(
        [names_side(left, "left", "a", "model_a"), names_side(right, "right", "b", "model_b")]
    )
    tie = spoken.str.fullmatch(_TIE_WORDS).to_numpy(bool)[said] & ~by_item.any(axis=1)

    # Items may be called like sides, so one reading must serve every row if any does.
    fitting = [won for won in (by_item, by_side) if (won.any(axis=1) | tie).all()]
    won = fitting[0] if len(fitting) == 1 else by_item | by_side
    unclear = {
        "could name a side or the other side's item": won.all(axis=1) & ~by_item.all(axis=1),
        "names neither item, nor a side (left, right), nor a tie": ~won.any(axis=1) & ~tie,
    }
    faults = {
        at: f"has the winner {listed([words[said[at]]])}, which {fault}"
        for fault, rows in unclear.items()
        for at in np.flatnonzero(rows).tolist()
    }
    return sides, labels, won, faults


def _row(table: pd.DataFrame | pd.Series, position: Any) -> str:
    return listed([table.index[position]])
