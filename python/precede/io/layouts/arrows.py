"""Orders that are written as `a > b = c > d`, one to a line."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from precede._runtime.arrays import Codes, Flags, Positions, offsets_of, taken
from precede.errors import ReadError
from precede.io.cleaning import clean
from precede.io.layouts.lists import Lists, pieces
from precede.io.sources import Source, Text
from precede.orders.entries import Entries
from precede.tables.frames import used_codes

_NOT_BARE = re.compile(r'["#]|->|[,;\t]\s*\n')
_TIE = re.compile(r"[^>\n]*[>\n]")
_COUNT = re.compile(r"[0-9]+\s*:\s")
_DELIMITER = re.compile(r"[,;\t]")
_PREFIX = re.compile(r"^(?:[^:]*:|[(\[]?[0-9]+ ?[.)\]x*]?(?= ))\s*")
_SUFFIX = re.compile(r"\s*(?:[(\[#*:].*|\sx ?[0-9]+)$")


class _Lines(NamedTuple):
    """The lines that are not blank. Their ties lie end to end, as codes for the distinct ones."""

    codes: Codes
    offsets: Positions
    """Where each line starts among the codes."""
    rows: Positions
    """Each line's number in the file."""
    texts: list[str]
    """Each distinct tie as it was written, with the `>` or the line feed after it."""
    ties: list[list[str]]
    """The labels in each of those."""

    @classmethod
    def of(cls, data: bytes) -> Self:
        text = data.decode()
        if _NOT_BARE.search(text):
            text = "\n".join(map(_bare, text.split("\n")))
        codes, texts = pd.factorize(np.array(_TIE.findall(text), object))
        ends = np.flatnonzero(np.array([each[-1] == "\n" for each in texts])[codes]) + 1
        ties, rows = [_labels(each[:-1]) for each in texts], np.arange(len(ends)) + 1
        lines = cls(codes.astype(np.int32), np.append(0, ends), rows, texts.tolist(), ties)
        is_blank = np.array([each.isspace() for each in texts])
        return lines.only(~is_blank[lines.at(0)]) if is_blank.any() else lines

    @property
    def lengths(self) -> Positions:
        return np.diff(self.offsets)

    def only(self, kept: Flags) -> Self:
        if kept.all():
            return self
        codes, offsets = self.codes[kept.repeat(self.lengths)], offsets_of(self.lengths[kept])
        return self._replace(codes=codes, offsets=offsets, rows=self.rows[kept])

    def at(self, end: int) -> Codes:
        """Each line's first tie for 0, or its last for -1."""
        return self.codes[self._ends(end)]

    def distinct(self, codes: Codes) -> list[int]:
        return np.flatnonzero(used_codes(codes, len(self.ties))).tolist()

    def all_match(self, end: int, test: Callable[[int], Any]) -> bool:
        """Whether a test holds for the tie at one end of each line. The first line mostly tells."""
        first = self._replace(offsets=self.offsets[:2])
        return all(all(map(test, self.distinct(each.at(end)))) for each in (first, self))

    def all_have(self, end: int, pattern: re.Pattern[str]) -> bool:
        """The same for a pattern within the outermost label."""
        return self.all_match(end, lambda code: pattern.search(self.ties[code][end]))

    def outer(self, end: int) -> set[str]:
        """The labels at one end of the lines."""
        return {self.ties[code][end] for code in self.distinct(self.at(end))}

    def inner(self, end: int) -> set[str]:
        """The labels of all ties but those at one end."""
        others = self.distinct(np.delete(self.codes, self._ends(end)))
        return {label for code in others for label in self.ties[code]}

    def entries(self) -> tuple[Entries, pd.Index]:
        """The lines' entries, and their labels."""
        is_single = all(len(tie) == 1 for tie in self.ties)
        chosen = np.arange(len(self.ties)) if is_single else self.codes
        found, labels = pieces([[tie] for tie in self.ties], chosen)
        if is_single:
            return Entries.untied(self.offsets, taken(found.item, self.codes)), labels
        return Entries(found.offsets[self.offsets], found.item, found.tied), labels

    def _ends(self, end: int) -> Positions:
        return self.offsets[1:] - 1 if end else self.offsets[:-1]


def read(source: Source) -> Lists:
    """Lines that start with `#` are comments, and those above the first order may be titles."""
    data = source.data if isinstance(source, Text) else "\n".join([*source.lines, ""]).encode()
    if b'"' in data:
        source.cells(1)  # refuses a file that was cut short within quotes
    lines = _Lines.of(data)
    if len(lines.rows) and lines.all_match(0, lambda code: _COUNT.match(lines.texts[code].strip())):
        raise ReadError(
            f"each line of {source.name} starts with a count: repeat it, or use PrefLib"
        )
    first = (lines.lengths > 1).argmax() if len(lines.rows) else 0
    if first:  # a line above the first `>` is a title, unless it names an item
        below = lines.distinct(lines.codes[lines.offsets[first] :])
        known = {label for code in below for label in lines.ties[code]}
        lines = lines.only(np.array([tie[0] in known for tie in lines.ties])[lines.at(0)])
    _check_no_columns(source, lines.only(lines.lengths > 1))
    _check_no_affixes(source, lines)
    return Lists.of("an order per line", lines.rows, *lines.entries())


def split(order: str) -> list[list[str]]:
    """The ties in `a > b = c`, or in `a -> b`."""
    return list(map(_labels, _shortened(order).split(">")))


def _labels(tie: str) -> list[str]:
    return list(map(clean, tie.split("=")))


def _shortened(order: str) -> str:
    # A lone `A->B` may be the grade A-.
    is_long = order.count("->") == order.count(">") and (order.count(">") > 1 or " ->" in order)
    return order.replace("->", ">") if is_long else order


def _bare(line: str) -> str:
    """A line with short arrows, less what a spreadsheet put around it. A comment is blank."""
    if not line.strip(',;" \t') or line.lstrip().startswith("#"):
        return ""
    line = line.strip().rstrip(",;\t")
    quoted = re.fullmatch(r'"((?:[^"]|"")*)"', line)
    return _shortened(quoted[1].replace('""', '"') if quoted else line)


def _check_no_columns(source: Source, lines: _Lines) -> None:
    """In `7,a > b` the 7 is another column, if only the first labels ever hold a delimiter."""
    if len(lines.rows) < 2:
        return
    for end in (0, -1):
        if lines.all_have(end, _DELIMITER) and not any(map(_DELIMITER.search, lines.inner(end))):
            raise ReadError(
                f"{source.name} seems to have columns beside its orders: add a header row"
            )


def _check_no_affixes(source: Source, lines: _Lines) -> None:
    """In `Ann: a > b` or `a > b (50)`, a known item stands beside something else at an end."""
    for end, affix in ((0, _PREFIX), (-1, _SUFFIX)):
        if not lines.all_have(end, affix):
            continue
        outer, inner = lines.outer(end), lines.inner(end)
        if inner.isdisjoint(outer) and any(affix.sub("", label) in inner for label in outer):
            raise ReadError(
                f"each line of {source.name} seems to hold more than its items, as in "
                f"{lines.ties[lines.at(end)[0]][end]!r}: take that off, or give it a column of its "
                "own under a header"
            )
