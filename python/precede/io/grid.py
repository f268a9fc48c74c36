"""A header and the rows below it, of one file or of several."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from precede._runtime.arrays import Flags, Floats
from precede.errors import ReadError, listed
from precede.io.headers import Header, Heading
from precede.io.names import meant
from precede.io.sources import ROWS_APART, Source, as_text, cleaned
from precede.tables.cells import (
    EITHER,
    Cells,
    Missing,
    as_flags,
    as_numbers,
    as_ranks,
    blanked,
    missing_codes,
)
from precede.tables.words import key, partings

SAMPLE = 2000
"""How many rows the evidence for a layout is taken from."""

FILE = "file"
"""The column that says which of several files a row is from."""

_NO_RESPONSE = 0b1011
"""The bits of Qualtrics' status that mark a preview, a test and spam."""
_TRIAL = (
    r"(?i)preview|spam|\btest\b|umfragetest|vorschau|aperçu|prévisuali|vista previa|prueba|"
    r"anteprima|visualização|voorbeeld"
)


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
    _ranks: dict[int, Floats] = field(default_factory=dict, init=False)
    _samples: dict[int, Cells] = field(default_factory=dict, init=False)

    @cached_property
    def parts(self) -> dict[int, Self]:
        """Each file alone, under the number that is added to those of its rows."""
        if len(files := self.source.parts) == 1:
            return {0: self}
        alone = (replace(self, source=file, people=None) for file in files)
        return {number * ROWS_APART: grid for number, grid in enumerate(alone, 1)}

    @property
    def first(self) -> Self:
        """The first file alone."""
        return next(iter(self.parts.values()))

    @cached_property
    def header(self) -> Header:
        """That of the first file."""
        return Header.of(self.source.parts[0])

    @property
    def cells(self) -> pd.DataFrame:
        """The cells below the header, indexed by their rows' numbers."""
        return self._table.cells

    @property
    def headings(self) -> dict[int, Heading]:
        """Those of the columns that have a heading or a cell."""
        return self._table.headings

    @property
    def own(self) -> list[int]:
        """The columns that were not added to the file's own."""
        return [at for at in self.headings if at >= 0]

    @property
    def notes(self) -> list[str]:
        """Which rows were left out as no answers."""
        return [f"Left out {count:,} {what}." for what, count in self._table.left_out.items()]

    def with_missing(self, missing: Missing) -> Self:
        """The same cells, which are not read again, with other codes for a blank."""
        other = replace(self, missing=missing_codes(missing))
        vars(other)["_table"] = self._table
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
        if at not in self._ranks:
            self._ranks[at] = as_ranks(self.answer(at), EITHER).numbers
        return self._ranks[at]

    def is_numbers(self, at: int) -> bool:
        """Whether those answers are mostly numbers."""
        return self.sample(at).mostly_numbers

    def is_flags(self, at: int) -> bool:
        """Whether a column holds only yes and no."""
        numbers, words = as_flags(self.answer(at))
        return not words.any() and bool(np.isin(np.nan_to_num(numbers), (0, 1)).all())

    def names(self, columns: Iterable[int]) -> list[str]:
        """The headings of some columns."""
        return [self.headings[at].name for at in columns]

    def frame(self, columns: Iterable[int]) -> pd.DataFrame:
        """The text of some columns, under their names."""
        table = pd.concat([self.cells[[]], *(self[at] for at in dict.fromkeys(columns))], axis=1)
        check_distinct(table.columns)
        return table

    def typed(
        self, columns: Mapping[Any, int], codes: Collection[Any] = (), kept: Collection[Any] = ()
    ) -> pd.DataFrame:
        """Some columns that describe, with their types, under the names given.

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
        """The pairs of columns whose headings differ in just these words, by what they share."""
        ones, others = (self._without.get(word, {}) for word in (one, other))
        return {stem: (at, others[stem]) for stem, at in ones.items() if stem in others}

    def find(self, name: str) -> int:
        """The column that a user means."""
        names = {at: heading.name for at, heading in self.headings.items()}
        return meant(name, names, self.source.name)

    def check_width(self) -> None:
        """Refuse a cell beyond the header, which a stray delimiter would have pushed there."""
        for offset, part in self.parts.items():
            width = max(at for at, each in enumerate(part.header.headings) if each.name) + 1
            beyond = part.cells[[at for at in part.cells if at >= width]].dropna(how="all")
            if len(beyond):
                mark = part.source.delimiter
                remedy = f"a cell that holds {mark!r} needs quotes" if mark else "head every column"
                row = offset + beyond.index[0]
                raise ReadError(f"row {row} has more cells than the header's {width}: {remedy}")

    @cached_property
    def _without(self) -> dict[str, dict[str, int]]:
        """For each word, the columns whose headings have it, by the rest of those."""
        found: dict[str, dict[str, int]] = {}
        for at in self.own:
            for word, rest in partings(self.headings[at].name):
                found.setdefault(word, {}).setdefault(rest, at)
        return found

    @cached_property
    def _table(self) -> "_Table":
        if len(self.parts) == 1:
            table = _Table.of(self.source, self.header)
        else:
            table = _Table.stacked({offset: grid._table for offset, grid in self.parts.items()})
        return table if self.people is None else table.joined(self.people, self.respondent)


@dataclass(frozen=True)
class _Table:
    """Columns that were added to a file's own have negative positions."""

    name: str
    headings: dict[int, Heading]
    cells: pd.DataFrame
    left_out: Counter[str]

    @classmethod
    def of(cls, source: Source, header: Header) -> Self:
        cells, given = source.cells(header.end), dict(enumerate(header.headings))
        above = [row for row in source.head[: header.end] if any(row)][header.titles :]
        repeats = _repeats(cells, above)
        trials = _trials(cells, header) & ~repeats
        left_out = {"rows that repeat the header": repeats, "previews, tests and spam": trials}
        if (repeats | trials).any():
            cells = cleaned(cells[~(repeats | trials)].astype(object).infer_objects())
        headings = {
            at: given.get(at, Heading(""))
            for at, column in cells.items()
            if given.get(at, Heading("")).name or column.notna().any()
        }
        counts = +Counter({what: int(rows.sum()) for what, rows in left_out.items()})
        return cls(source.name, headings, cells, counts)

    @classmethod
    def stacked(cls, parts: dict[int, Self]) -> Self:
        """Columns are matched by their headings, in any order."""
        places: dict[Any, int] = {}
        headings, frames = dict[int, Heading](), []
        for offset, part in parts.items():
            seen, columns = Counter[Any](), {}
            for at, heading in part.headings.items():
                seen[name := (heading.name.casefold(), heading.item.casefold())] += 1
                place = places.setdefault((name, seen[name]), len(places))
                headings.setdefault(place, heading)
                columns[place] = part.cells[at].astype(object)
            frame = pd.DataFrame(columns, part.cells.index)
            frame[-1] = Path(part.name).name
            frames.append(frame.set_axis(frame.index + offset))
        cells = cleaned(pd.concat(frames).infer_objects())
        if all(key(heading.name) != FILE for heading in headings.values()):
            headings[-1] = Heading(FILE)
        return cls(
            "the files", headings, cells, sum((p.left_out for p in parts.values()), Counter())
        )

    def joined(self, people: Grid, respondent: str | None) -> Self:
        """With the columns of a table that has a row per respondent."""
        names = {at: heading.name for at, heading in self.headings.items()}
        own = {key(name): at for at, name in reversed(names.items())}
        theirs = [at for at in people.own if key(people.headings[at].name) in own]
        if respondent is not None:
            ours = meant(respondent, names, self.name)
            found = people.named(key(names[ours]))
            link = people.own[0] if found is None else found
        elif theirs := [at for at in theirs if people[at].is_unique]:
            link, ours = theirs[0], own[key(people.headings[theirs[0]].name)]
        else:
            raise ReadError(f"name the column that {people.source.name} lists with `respondent`")
        known, who = pd.Index(people[link].astype(object)), as_text(self.cells[ours]).astype(object)
        if known.has_duplicates:
            raise ReadError(f"{people.source.name} repeats {listed(known[known.duplicated()])}")
        if len(absent := who[~who.isin(known)].dropna().unique()):
            raise ReadError(f"{people.source.name} lacks the respondents {listed(absent)}")
        added = {-2 - at: at for at in people.own if key(people.headings[at].name) not in own}
        rows = people.cells[list(added.values())].set_axis(known).reindex(who)
        rows = rows.set_axis(list(added), axis=1).set_axis(self.cells.index)
        headings = self.headings | {
            new: Heading(people.headings[at].name) for new, at in added.items()
        }
        return replace(self, headings=headings, cells=pd.concat([self.cells, rows], axis=1))


def check_distinct(names: pd.Index) -> None:
    """Refuse headings that stand twice."""
    if names.has_duplicates:
        twice = listed(names[names.duplicated()].unique())
        raise ReadError(f"more than one column is headed {twice}")


def _repeats(cells: pd.DataFrame, header: list[list[str]]) -> Flags:
    """The rows that repeat a row of the header, as where exports were pasted together."""
    found = np.zeros(len(cells), bool)
    for row in (row for row in header if re.search(r"[^\W\d]", "".join(row))):
        same = np.ones(len(cells), bool)
        for at, name in enumerate(row[: cells.shape[1]]):
            if name and same.any():
                column = as_text(cells[at]) if cells[at].dtype == "category" else cells[at]
                same &= column.isin({name, name.lower(), name.upper(), name.title()}).to_numpy()
        found |= same
    return found


def _trials(cells: pd.DataFrame, header: Header) -> Flags:
    """The rows that Qualtrics marks as a preview, a test or spam, in words or by a code."""
    headings = list(enumerate(header.headings[: cells.shape[1]]))
    named = {key(text): at for at, each in headings for text in (each.wording, each.name)}
    found, is_export = np.zeros(len(cells), bool), header.kind == "a Qualtrics export"
    if not is_export and "responseid" not in named:
        return found
    for name in named.keys() & {"status", "responsetype", "distributionchannel"}:
        column = as_text(cells[named[name]])
        words = column.array.categories.str.contains(_TRIAL)
        found |= np.append(words, False)[column.array.codes]
        if is_export or {"responseid", "finished"} <= named.keys():
            codes = as_numbers(column, EITHER).numbers
            found |= np.where(abs(codes) < 64, codes, 0).astype(int) & _NO_RESPONSE > 0
    return found
