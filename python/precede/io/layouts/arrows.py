"""Orders that are written as `a > b = c > d`, one to a line."""

import re
from typing import NamedTuple, Self

import numpy as np

from precede import _core
from precede._runtime.arrays import Codes, Flags, Positions, offsets_of
from precede.errors import ReadError
from precede.io.cleaning import clean
from precede.io.layouts.reading import Reading
from precede.io.sources import Source, Text
from precede.tables.frames import used_codes

_NOT_BARE = re.compile(r'["#]|->|[,;\t]\s*\n')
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
    def of(cls, text: str) -> Self:
        codes, texts = _core.split_lines(text, ord(">"), _core.thread_count())
        if any(map(_NOT_BARE.search, texts)):
            text = "\n".join(map(_bare, text.split("\n")))
            codes, texts = _core.split_lines(text, ord(">"), _core.thread_count())
        ends = np.flatnonzero(np.array([each[-1] == "\n" for each in texts])[codes]) + 1
        ties = [_labels(each[:-1]) for each in texts]
        lines = cls(codes, np.append(0, ends), np.arange(len(ends)) + 1, texts, ties)
        return lines.only(np.array([not each.isspace() for each in texts])[lines.at(0)])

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

    def outer(self, end: int) -> set[str]:
        """The labels at one end of the lines."""
        return {self.ties[code][end] for code in self.distinct(self.at(end))}

    def inner(self, end: int) -> set[str]:
        """The labels of all ties but those at one end."""
        others = self.distinct(np.delete(self.codes, self._ends(end)))
        return {label for code in others for label in self.ties[code]}

    def _ends(self, end: int) -> Positions:
        return self.offsets[1:] - 1 if end else self.offsets[:-1]


def read(source: Source) -> Reading:
    """Lines that start with `#` are comments, and those above the first order may be titles."""
    text = source.text if isinstance(source, Text) else "\n".join([*source.lines, ""])
    if '"' in text:
        source.cells(1)  # refuses a file that was cut short within quotes
    lines = _Lines.of(text)
    starts = [lines.texts[code].strip() for code in lines.distinct(lines.at(0))]
    if starts and all(re.match(r"[0-9]+\s*:\s", start) for start in starts):
        raise ReadError(
            f"each line of {source.name} starts with a count: repeat it, or use PrefLib"
        )
    first = (lines.lengths > 1).argmax() if starts else 0
    if first:  # a line above the first `>` is a title, unless it names an item
        below = lines.distinct(lines.codes[lines.offsets[first] :])
        known = {label for code in below for label in lines.ties[code]}
        lines = lines.only(np.array([tie[0] in known for tie in lines.ties])[lines.at(0)])
    _check_no_columns(source, lines.only(lines.lengths > 1))
    _check_no_affixes(source, lines)
    rows = lines.rows.repeat(lines.lengths)
    return Reading.of_lists("an order per line", rows, lines.codes, [[tie] for tie in lines.ties])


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
        is_joined = all(map(_DELIMITER.search, lines.outer(end)))
        if is_joined and not any(map(_DELIMITER.search, lines.inner(end))):
            raise ReadError(
                f"{source.name} seems to have columns beside its orders: add a header row"
            )


def _check_no_affixes(source: Source, lines: _Lines) -> None:
    """In `Ann: a > b` or `a > b (50)`, a known item stands beside something else at an end."""
    for end, affix in ((0, _PREFIX), (-1, _SUFFIX)):
        outer = lines.outer(end)
        if not all(map(affix.search, outer)):
            continue
        inner = lines.inner(end)
        if inner.isdisjoint(outer) and any(affix.sub("", label) in inner for label in outer):
            raise ReadError(
                f"each line of {source.name} seems to hold more than its items, as in "
                f"{lines.ties[lines.at(end)[0]][end]!r}: take that off, or give it a column of its "
                "own under a header"
            )
