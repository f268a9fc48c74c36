"""A file's columns, by position or by heading, as text, numbers or ranks. Layouts look at these."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from precede._runtime.arrays import Floats, Positions
from precede.errors import ReadError, listed
from precede.io.body import Body
from precede.io.cleaning import as_text
from precede.io.headers import Header, Heading
from precede.io.names import meant
from precede.io.sources import ROWS_APART, Source
from precede.tables.cells import (
    EITHER,
    Cells,
    Missing,
    as_flags,
    as_ranks,
    blanked,
    missing_codes,
)
from precede.tables.frames import Columns, column_names, group_rows
from precede.tables.words import key, partings, words_in

SAMPLE = 2000
"""How many rows the evidence for a layout is taken from."""
MOST_TRIED = 30
"""How many columns are tried in a role that no heading gives them."""


@dataclass(frozen=True)
class Grid:
    """`grid[at]` is the text of the column at a position. Its cells are read when first needed."""

    source: Source
    decimal: str | None = None
    missing: Sequence[str | float] = ()
    people: "Grid | None" = None
    """A table with a row per respondent, whose columns join the file's."""
    respondent: str | None = None
    """The column that names them, if the user said."""
    _texts: dict[int, pd.Series] = field(default_factory=dict, init=False)
    _samples: dict[int, Cells] = field(default_factory=dict, init=False)

    @cached_property
    def parts(self) -> dict[int, Self]:
        """Each file alone, by the offset of its rows' numbers (see `ROWS_APART`)."""
        if len(self.source.parts) == 1:
            return {0: self}
        alone = (replace(self, source=file, people=None) for file in self.source.parts)
        return {number * ROWS_APART: grid for number, grid in enumerate(alone, 1)}

    @property
    def first(self) -> Self:
        """The first file alone."""
        return next(iter(self.parts.values()))

    @cached_property
    def header(self) -> Header:
        """The header of the first file."""
        return Header.of(self.source.parts[0])

    @property
    def cells(self) -> pd.DataFrame:
        """The cells below the header, indexed by their rows' numbers."""
        return self._body.cells

    @property
    def headings(self) -> dict[int, Heading]:
        """The heading at each position. A column with no heading and no cell is left out."""
        return self._body.headings

    @property
    def own(self) -> list[int]:
        """The file's own columns: not `file`, nor those from a table of respondents."""
        return [at for at in self.headings if at >= 0]

    @property
    def notes(self) -> list[str]:
        """Which rows were left out as no answers."""
        return [f"Left out {count:,} {what}." for what, count in self._body.left_out.items()]

    def with_missing(self, missing: Missing) -> Self:
        """The same cells, which are not read again, with other codes for a blank."""
        other = replace(self, missing=missing_codes(missing))
        vars(other)["_body"] = self._body
        return other

    def __getitem__(self, at: int) -> pd.Series:
        if at not in self._texts:
            self._texts[at] = as_text(self.cells[at]).rename(self.headings[at].name)
        return self._texts[at]

    def answer(self, at: int) -> pd.Series:
        """The text of a column, with a blank for each `missing` code."""
        return blanked(self[at], self.missing)

    def values(self, at: int) -> list[str]:
        """The distinct answers in a column."""
        return self.answer(at).array.categories.tolist()

    def sample(self, at: int) -> Cells:
        """The numbers and ranks among a column's first answers."""
        if at not in self._samples:
            first = self.answer(at).iloc[:SAMPLE]
            is_long = len(first.array.categories) > SAMPLE
            self._samples[at] = as_ranks(first.astype(object) if is_long else first, EITHER)
        return self._samples[at]

    def ranks(self, at: int) -> Floats:
        """The numbers and ranks among all of a column's answers, with NaN elsewhere."""
        return as_ranks(self.answer(at), EITHER).numbers

    def groups(self, columns: Iterable[int]) -> Positions:
        """The rows that agree in some columns. No group spans two files."""
        cells = pd.DataFrame({at: self[at] for at in columns}, self.cells.index)
        return group_rows(cells.assign(file=cells.index // ROWS_APART))

    def is_numbers(self, at: int) -> bool:
        """Whether a column's first answers are mostly numbers."""
        return self.sample(at).mostly_numbers

    def is_flags(self, at: int) -> bool:
        """Whether a column holds only yes and no."""
        numbers, words = as_flags(self.answer(at))
        return not words.any() and bool(np.isin(np.nan_to_num(numbers), (0, 1)).all())

    def names(self, columns: Iterable[int]) -> list[str]:
        """The headings of some columns."""
        return [self.headings[at].name for at in columns]

    def words(self, at: int) -> tuple[str, ...]:
        """The words of a column's heading."""
        return words_in(self.headings[at].name)

    def frame(self, columns: Iterable[int]) -> pd.DataFrame:
        """The text of some columns, under their names."""
        table = pd.concat([self.cells[[]], *(self[at] for at in dict.fromkeys(columns))], axis=1)
        check_distinct(table.columns)
        return table

    def typed(
        self, columns: Mapping[Any, int], codes: Collection[Any] = (), kept: Collection[Any] = ()
    ) -> pd.DataFrame:
        """Some columns of attributes or context, with their types, under the names given.

        Those in `codes` are text. In those that are `kept`, no cell is `missing`.
        """
        table = {
            name: blanked(self.cells[at], () if name in kept else self.missing, is_answer=False)
            for name, at in columns.items()
        }
        return self.source.typed(pd.DataFrame(table, self.cells.index), codes, self.decimal)

    def numbers(self, columns: Mapping[Any, int]) -> pd.DataFrame:
        """Some columns of answers, as numbers where they are such."""
        table = {name: blanked(self.cells[at], self.missing) for name, at in columns.items()}
        return self.source.typed(pd.DataFrame(table, self.cells.index), (), self.decimal)

    def named(self, *names: str, among: Collection[int] | None = None) -> int | None:
        """The column with the first of these names, whatever its case, spaces and punctuation."""
        columns = reversed(self.own if among is None else list(among))
        found = {key(self.headings[at].name): at for at in columns}
        return next((found[name] for name in names if name in found), None)

    def twins(self, one: str, other: str) -> dict[str, tuple[int, int]]:
        """The pairs of columns whose headings differ in just these words, by what they share.

        For "home" and "away", the columns `home_team` and `away_team` are under "team".
        """
        ones, others = (self._without.get(word, {}) for word in (one, other))
        return {stem: (at, others[stem]) for stem, at in ones.items() if stem in others}

    def find_all(self, names: Columns) -> list[int]:
        """The columns that a user means by one name or by several."""
        return [self.find(name) for name in column_names(names)]

    def find(self, name: str) -> int:
        """The column that a user means."""
        names = {at: heading.name for at, heading in self.headings.items()}
        return meant(name, names, self.source.name)

    def check_width(self) -> None:
        """Refuse a cell beyond the header, which a stray delimiter would have pushed there."""
        for offset, part in self.parts.items():
            width = max(at for at, each in enumerate(part.header.headings) if each.name) + 1
            beyond = [at for at in part.cells if at >= width]
            if beyond and len(rows := part.cells[beyond].dropna(how="all").index):
                mark = part.source.delimiter
                remedy = f"a cell that holds {mark!r} needs quotes" if mark else "head every column"
                row = offset + rows[0]
                raise ReadError(f"row {row} has more cells than the header's {width}: {remedy}")

    @cached_property
    def _without(self) -> dict[str, dict[str, int]]:
        """For each word, the columns whose headings have it, by the rest of the heading."""
        found: dict[str, dict[str, int]] = {}
        for at in self.own:
            for word, rest in partings(self.headings[at].name):
                found.setdefault(word, {}).setdefault(rest, at)
        return found

    @cached_property
    def _body(self) -> Body:
        if len(self.parts) == 1:
            body = Body.of(self.source, self.header)
        else:
            body = Body.stacked({offset: grid._body for offset, grid in self.parts.items()})
        if self.people is None:
            return body
        return _with_respondents(body, self.people, self.respondent)


def check_distinct(names: pd.Index) -> None:
    """Refuse headings that stand twice."""
    if names.has_duplicates:
        twice = listed(names[names.duplicated()].unique())
        raise ReadError(f"more than one column is headed {twice}")


def _with_respondents(body: Body, people: Grid, respondent: str | None) -> Body:
    """A body with the columns of a table that has a row per respondent."""
    names = {at: heading.name for at, heading in body.headings.items()}
    own = {key(name): at for at, name in reversed(names.items())}
    theirs = [at for at in people.own if key(people.headings[at].name) in own]
    if respondent is not None:
        ours = meant(respondent, names, body.name)
        found = people.named(key(names[ours]))
        link = people.own[0] if found is None else found
    elif theirs := [at for at in theirs if people[at].is_unique]:
        link, ours = theirs[0], own[key(people.headings[theirs[0]].name)]
    else:
        raise ReadError(f"name the column that {people.source.name} lists with `respondent`")
    known = pd.Index(people[link].astype(object))
    who = as_text(body.cells[ours]).astype(object)
    if known.has_duplicates:
        raise ReadError(f"{people.source.name} repeats {listed(known[known.duplicated()])}")
    absent = who[~who.isin(known)].dropna().unique()
    if len(absent):
        raise ReadError(f"{people.source.name} lacks the respondents {listed(absent)}")
    added = {-2 - at: at for at in people.own if key(people.headings[at].name) not in own}
    rows = people.cells[list(added.values())].set_axis(known).reindex(who)
    rows = rows.set_axis(list(added), axis=1).set_axis(body.cells.index)
    headings = body.headings | {new: Heading(people.headings[at].name) for new, at in added.items()}
    return replace(body, headings=headings, cells=pd.concat([body.cells, rows], axis=1))
