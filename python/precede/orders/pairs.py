"""From a table with a row per comparison to entries."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from precede._runtime.arrays import Codes, Flags, Floats, Positions, offsets_of
from precede.errors import ParameterError, listed
from precede.orders.entries import Entries, Listing
from precede.orders.items import ADVANTAGE
from precede.orders.outcomes import left_shares
from precede.orders.reshaping import flags, refuse
from precede.tables.cells import as_flags, as_numbers, distinct_values, is_gap
from precede.tables.labels import encode

LEFT, RIGHT, TIE = range(3)


@dataclass(frozen=True)
class Games:
    """The rows of a table that have a result, with the two items of each."""

    frame: pd.DataFrame
    names: tuple[Any, Any]
    played: Flags
    sides: Codes
    labels: pd.Index

    @classmethod
    def of(cls, frame: pd.DataFrame, names: tuple[Any, Any], results: Sequence[Any]) -> Self:
        """A row whose `results` are all blank was not played."""
        blank = frame[list(names)].isna().to_numpy()
        played = np.any([_is_given(frame, name, names) for name in results], axis=0)
        unfinished = blank.any(axis=1) & (played | ~blank.all(axis=1))
        refuse(frame, unfinished, lambda at: f"has no {names[blank[at].argmax()]!r}, so no item")
        games = frame if played.all() else frame[played]
        (on_left, lefts), (on_right, rights) = (encode(games[side], "item") for side in names)
        both, labels = encode(lefts.append(rights), "item")
        sides = np.column_stack([both[on_left], both[len(lefts) + on_right]])
        return cls(games, names, played, sides, labels)

    def by_winner(self, winner: Any, outcomes: Mapping[Any, Any] | None) -> Floats:
        """Each game's tally of left wins, right wins and ties, from a column of results."""
        shares = left_shares(self.frame[winner], self.names, self.sides, self.labels, outcomes)
        drawn = shares == 0.5
        return np.column_stack([shares * ~drawn, (1 - shares) * ~drawn, drawn])

    def by_scores(self, scores: Sequence[Any]) -> Floats:
        """The same from two scores, of which the higher wins."""
        left, right = (as_numbers(self.frame[name]).numbers for name in scores)
        self._refuse(np.isnan(np.column_stack([left, right])), scores, "has no number in")
        return np.column_stack([left > right, left < right, left == right]).astype(float)

    def by_wins(self, wins: Sequence[Any]) -> Floats:
        """The same from counts. A blank is 0."""
        tally = np.zeros((len(self.frame), 3))
        for kind, name in enumerate(wins):
            counts, words = as_flags(self.frame[name])
            tally[:, kind] = np.where(words, -1, np.where(np.isnan(counts), 0, counts))
        self._refuse((tally < 0) | np.isinf(tally), wins, "has no count in")
        return tally

    def advantage(self, neutral: Any) -> dict[str, tuple[pd.Series, pd.Series]]:
        """An attribute that is 1 for the left side, but on neutral ground."""
        level = np.zeros(len(self.frame), bool) if neutral is None else flags(self.frame[neutral])
        return {ADVANTAGE: (pd.Series(1.0 * ~level), pd.Series(np.zeros(len(level))))}

    def listing(
        self, tally: Floats, attributes: Mapping[str, tuple[pd.Series, pd.Series]]
    ) -> tuple[Listing, Positions, Floats]:
        """An order for each kind of result that a row has, or else one that is empty.

        Also gives each order's row of the whole table, and how many games it stands for.
        """
        twice, labels = self.sides[:, 0] == self.sides[:, 1], self.labels
        refuse(self.frame, twice, lambda at: f"lists {listed([labels[self.sides[at, 0]]])} twice")
        counts = np.zeros((len(self.played), 4))
        counts[self.played, :3] = tally
        counts[:, 3] = ~counts.any(axis=1)
        rows, kinds = np.nonzero(counts)
        game, kind = np.nonzero(tally)
        sides, drawn = self.sides[game], kind == TIE

        # The left side goes first if it won, or if it drew and has the earlier label.
        swapped = (kind == RIGHT) | (drawn & (sides[:, 1] < sides[:, 0]))
        moved = np.arange(sides.size) ^ swapped.repeat(2)
        tied = np.column_stack([np.zeros_like(drawn), drawn]).ravel()
        entries = Entries(offsets_of(2 * (kinds <= TIE)), sides.ravel()[moved], tied)
        cells = game[moved // 2] + moved % 2 * len(tally)  # in the left's column, then the right's
        columns = {name: pd.concat(both).array[cells] for name, both in attributes.items()}
        table = pd.DataFrame(columns, self.frame.index[game].repeat(2)) if columns else None
        return Listing(entries, labels, table), rows, counts[rows, kinds]

    def _refuse(self, cells: Flags, names: Sequence[Any], fault: str) -> None:
        rows = np.asarray(cells.any(axis=1))
        refuse(self.frame, rows, lambda at: f"{fault} {names[int(cells[at].argmax())]!r}")


def result_columns(winner: Any, scores: Any, wins: Any, outcomes: Any) -> list[Any]:
    """The columns that hold the results, which may be given in just one way."""
    if (winner != "winner" or outcomes is not None) + (scores is not None) + (wins is not None) > 1:
        raise ParameterError("give the results as one of `winner`, `scores` and `wins`")
    if scores is not None and np.shape(scores) != (2,):
        raise ParameterError("`scores` takes two columns: the left side's, then the right's")
    if wins is not None and np.shape(wins) not in ((2,), (3,)):
        raise ParameterError("`wins` takes the columns of left wins, right wins and, if any, ties")
    return [winner] if scores is None and wins is None else list(wins if scores is None else scores)


def side_columns(attributes: Any) -> list[Any]:
    """The columns that give a value per side."""
    if not isinstance(attributes, Mapping) or set(map(np.shape, attributes.values())) - {(2,)}:
        raise ParameterError(
            'attributes must name a column for each side, as in {"length": ("len_a", "len_b")}'
        )
    return [name for names in attributes.values() for name in names]


def _is_given(frame: pd.DataFrame, result: Any, sides: tuple[Any, Any]) -> Flags:
    """A result such as NA, or the * of an unfinished game, is blank unless it names an item."""
    codes, values = distinct_values(frame[result])
    gaps = [is_gap(str(value)) or value == "*" for value in values]
    blank = np.array([*gaps, True])[codes]
    if any(gaps):
        said = frame[result].astype(object)
        blank &= np.all([said != frame[side].astype(object) for side in sides], axis=0)
    return ~blank & (codes >= 0)
