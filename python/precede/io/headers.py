"""Finding a sheet's header, below any titles, and the question that each column belongs to."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest
from typing import Any, NamedTuple, Self

import pandas as pd

from precede.errors import ReadError
from precede.io.names import meant
from precede.io.sources import Source, as_text


class Heading(NamedTuple):
    """A column's name. In a grid, also the question that it is part of, and its item."""

    name: str
    question: str = ""
    item: str = ""
    wording: str = ""
    """The question in full, where its name is only a tag."""


@dataclass(frozen=True)
class Header:
    """The headings of a sheet, and where they were."""

    headings: list[Heading]
    titles: int
    end: int
    """The number of rows above the data."""
    kind: str = "a table"

    @classmethod
    def of(cls, source: Source) -> Self:
        """Qualtrics' header, SurveyMonkey's, or a plain one."""
        rows = [(at, row) for at, row in enumerate(source.head) if any(row)]
        if not rows:
            raise ReadError(f"{source.name} has nothing in its first {len(source.head)} rows")
        titles = _titles(rows)
        (first_at, first), (second_at, second), (third_at, third) = [
            *rows[titles:],
            (0, []),
            (0, []),
        ][:3]
        if any("importid" in cell.casefold() for cell in third):
            return cls(_qualtrics(first, second), titles, third_at + 1, "a Qualtrics export")
        if _keys(second[:3]) & {"responseid", "startdate"}:
            return cls(_qualtrics(first, second), titles, second_at + 1, "a Qualtrics export")
        if _has_items_beneath(first, second):
            return cls(_surveymonkey(first, second), titles, second_at + 1, "a SurveyMonkey export")
        return cls([_plain(name) for name in first], titles, first_at + 1)


@dataclass(frozen=True)
class Grid:
    """A header and the rows below it. `grid[at]` is the text of the column at a position."""

    source: Source
    header: Header
    _texts: dict[int, pd.Series] = field(default_factory=dict)

    @classmethod
    def of(cls, source: Source) -> Self:
        """A file under the header that it seems to have."""
        return cls(source, Header.of(source))

    @cached_property
    def cells(self) -> pd.DataFrame:
        """The cells below the header."""
        return self.source.cells(self.header.end)

    @cached_property
    def headings(self) -> dict[int, Heading]:
        """Those of the columns that have a heading or a cell."""
        given = dict(enumerate(self.header.headings))
        return {
            at: given.get(at, Heading(""))
            for at, column in self.cells.items()
            if given.get(at, Heading("")).name or column.notna().any()
        }

    def __getitem__(self, at: int) -> pd.Series:
        if at not in self._texts:
            self._texts[at] = as_text(self.cells[at]).rename(self.headings[at].name)
        return self._texts[at]

    def frame(self, columns: Iterable[int]) -> pd.DataFrame:
        """The text of some columns, under their names."""
        return pd.concat([self.cells[[]], *(self[at] for at in dict.fromkeys(columns))], axis=1)

    def typed(
        self, columns: Mapping[Any, int], codes: Collection[Any], decimal: str | None
    ) -> pd.DataFrame:
        """Some columns with their types, under the names given. Those in `codes` are text."""
        table = self.cells[list(columns.values())].set_axis(list(columns), axis=1)
        return self.source.typed(table, codes, decimal)

    def named(self, *names: str) -> int | None:
        """The column with the first of these names, whatever its case, spaces and punctuation."""
        found = {key(heading.name): at for at, heading in reversed(self.headings.items())}
        return next((found[name] for name in names if name in found), None)

    def find(self, name: str) -> int:
        """The column that a user means."""
        names = {at: heading.name for at, heading in self.headings.items()}
        return meant(name, names, self.source.name)

    def check_width(self) -> None:
        """Refuse a cell beyond the header, which a stray delimiter would have pushed there."""
        width = max(at for at, heading in enumerate(self.header.headings) if heading.name) + 1
        if len(beyond := self.cells.iloc[:, width:].dropna(how="all")):
            mark = self.source.delimiter
            remedy = f"a cell that holds {mark!r} needs quotes" if mark else "head every column"
            raise ReadError(
                f"row {beyond.index[0]} has more cells than the header's {width}: {remedy}"
            )


def key(name: str) -> str:
    """A name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def shortened(name: str) -> str:
    """A question's name, cut to fit in a message."""
    return name if len(name) <= 60 else name[:57].rstrip() + "..."


def _keys(names: list[str]) -> set[str]:
    return set(map(key, names))


def _titles(rows: list[tuple[int, list[str]]]) -> int:
    """How many rows are titles: lone cells above a table, or narrow rows above an empty one."""
    widths = [sum(map(bool, row)) for _, row in rows]
    spans = [max(at for at, cell in enumerate(row) if cell) + 1 for _, row in rows]
    count = 0
    for at in range(1, min(len(rows), 20)):
        apart = rows[at][0] > rows[at - 1][0] + 1
        if apart and max(spans[count:at], default=0) < min(spans[at], 4):
            count = at
        elif count == at - 1 and widths[count] == 1 and max(widths[at:]) > 1:
            # But a matrix of one column may head it with a name and leave its corner blank.
            count += spans[count] == 1 or max(spans) > 2
    return count


def _plain(name: str) -> Heading:
    name = " ".join(name.split())
    question, bracket, item = name.removesuffix("]").partition(" [" if " [" in name else "[")
    return (
        Heading(name, question or "[]", item.strip())
        if bracket and name[-1] == "]"
        else Heading(name)
    )


def _qualtrics(tags: list[str], texts: list[str]) -> list[Heading]:
    """A tag's suffix is an id and not a position, so the item comes from the question's text."""
    pairs = [(tag, " ".join(text.split())) for tag, text in zip_longest(tags, texts, fillvalue="")]
    stems = [re.fullmatch(r"(.+)_[0-9]+(?:_RANK)?", tag, re.IGNORECASE) for tag, _ in pairs]
    headings = []
    for (tag, text), stem in zip(pairs, stems, strict=True):
        if not stem:
            headings.append(Heading(tag, wording=text))
            continue
        # The wording is what all of the question's columns share, up to the last dash.
        own = [
            t for (_, t), other in zip(pairs, stems, strict=True) if other and other[1] == stem[1]
        ]
        cuts = [
            m.end()
            for m in re.finditer(r" - |(?<=[.?:])-", text)
            if all(t[: m.end()] == text[: m.end()] for t in own)
        ]
        cut = max(cuts, default=0)
        headings.append(
            Heading(tag, stem[1], text[cut:].removesuffix(" - Rank"), text[:cut].rstrip(" -"))
        )
    return headings


def _has_items_beneath(first: list[str], second: list[str]) -> bool:
    """Whether the second row names items, under questions that head only their first column."""
    pairs = list(zip_longest(first, second, fillvalue=""))
    under_blanks = [below for above, below in pairs[1:] if below and not above]
    words = sum(bool(re.search(r"[^\W\d]", below)) for below in under_blanks)
    spanned = len(under_blanks) > 1 or bool(pairs[-1][0])
    starts_so = not pairs[0][1] or (spanned and all(below for _, below in pairs))
    return bool(words) and 2 * words >= len(under_blanks) and starts_so


def _surveymonkey(questions: list[str], items: list[str]) -> list[Heading]:
    headings, question = [], ""
    for above, below in zip_longest(questions, items, fillvalue=""):
        question, item = " ".join(above.split()) or question, " ".join(below.split())
        if key(item) in ("", "response", "openendedresponse"):
            headings.append(Heading(question if above else ""))
        else:
            headings.append(Heading(f"{question} [{item}]", question, item))
    return headings
