"""From a table with a row per comparison to entries."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from precede._runtime.arrays import Codes, Flags, offsets_of
from precede.errors import ParameterError, listed
from precede.orders.entries import Entries, Listing
from precede.orders.reshaping import refuse
from precede.tables.cells import plain
from precede.tables.frames import check_columns
from precede.tables.labels import encode

_TIE_WORDS = r"(tie|tied|draw|equal|both|neither)(\b.*|_.*)?"


def from_pairs(
    frame: pd.DataFrame, left: Any, right: Any, winner: Any, attributes: Mapping[str, Any]
) -> Listing:
    """Two sides, and a winner that names an item, a side or a tie. With none, an order is empty."""
    is_pair = isinstance(attributes, Mapping) and set(map(np.shape, attributes.values())) <= {(2,)}
    if not is_pair:
        raise ParameterError(
            'attributes must name a column for each side, as in {"length": ("len_a", "len_b")}'
        )
    by_side = [name for names in attributes.values() for name in names]
    check_columns(frame, [left, right, winner, *by_side], "the table")
    blank = frame[[left, right, winner]].isna().to_numpy()
    unfinished = blank[:, :2].any(axis=1) & ~blank.all(axis=1)
    refuse(frame, unfinished, lambda at: f"has no {left if blank[at, 0] else right!r}, so no item")
    played = ~blank[:, 2]
    games = frame if played.all() else frame[played]

    (on_left, lefts), (on_right, rights) = (encode(games[side], "item") for side in (left, right))
    both, labels = encode(lefts.append(rights), "item")
    sides = np.column_stack([both[on_left], both[len(lefts) + on_right]])
    won = _winners(games[winner], (left, right), sides, labels)
    twice = sides[:, 0] == sides[:, 1]
    refuse(games, twice, lambda at: f"lists {listed([labels[sides[at, 0]]])} twice")

    # The left side goes first if it won, or if it drew and has the earlier label.
    drawn = ~won.any(axis=1)
    swapped = won[:, 1] | (drawn & (sides[:, 1] < sides[:, 0]))
    moved = np.arange(sides.size) ^ swapped.repeat(2)
    tied = np.column_stack([np.zeros_like(drawn), drawn]).ravel()
    entries = Entries(offsets_of(2 * played), sides.ravel()[moved], tied)
    cells = moved // 2 + moved % 2 * len(games)  # in the left's column, then the right's
    stacked = {name: pd.concat([games[a], games[b]]) for name, (a, b) in attributes.items()}
    table = pd.DataFrame({name: each.array[cells] for name, each in stacked.items()})
    return Listing(entries, labels, table.set_axis(games.index.repeat(2)) if stacked else None)


def _winners(winner: pd.Series, names: tuple[Any, Any], sides: Codes, labels: pd.Index) -> Flags:
    """For each pair, whether each side won."""
    said, words = pd.factorize(winner)
    spoken = pd.Series(np.asarray(words).astype(str), dtype=str).str.strip().str.casefold()
    spelled = pd.Index([word if isinstance(word, str) else str(plain(word)) for word in words])
    named = labels.astype(str).get_indexer(spelled)
    by_item = sides == named[said, None]

    def names_side(name: Any, *usual: str) -> Flags:
        """An item's label names a side too only if it is that column's very name."""
        loosely = spoken.isin([str(name).casefold(), *usual]).to_numpy() & (named < 0)
        return (loosely | (spelled == name))[said] & (winner.name not in names)

    on_left = names_side(names[0], "left", "a", "model_a")
    by_side = np.column_stack([on_left, names_side(names[1], "right", "b", "model_b")])
    tie = spoken.str.fullmatch(_TIE_WORDS).to_numpy(bool)[said] & ~by_item.any(axis=1)

    # Items may be called like sides, so one reading must serve every row if any does.
    fitting = [won for won in (by_item, by_side) if (won.any(axis=1) | tie).all()]
    won = fitting[0] if len(fitting) == 1 else by_item | by_side
    either = won.all(axis=1) & ~by_item.all(axis=1)

    def fault(at: int) -> str:
        which = "names neither item, nor a side (left, right), nor a tie"
        which = "could name a side or the other side's item" if either[at] else which
        return f"has the winner {listed([words[said[at]]])}, which {which}"

    refuse(winner, either | (~won.any(axis=1) & ~tie), fault)
    return won
