"""Orders that are written as `a > b = c > d`, one to a line."""

import re
from itertools import chain, islice

import numpy as np
import pandas as pd

from precede._runtime.arrays import offsets_of
from precede.errors import ReadError
from precede.io.cleaning import clean
from precede.io.grid import SAMPLE
from precede.io.layouts.lists import Lists, pieces
from precede.io.sources import Source
from precede.orders.data.entries import Entries

_COUNT = re.compile(r"[0-9]+\s*:\s")
_DELIMITER = re.compile(r"[,;\t]")
_PREFIX = re.compile(r"^(?:[^:]*:|[(\[]?[0-9]+ ?[.)\]x*]?(?= ))\s*")
_SUFFIX = re.compile(r"\s*(?:[(\[#*:].*|\sx ?[0-9]+)$")


def read(source: Source) -> Lists:
    """Lines that start with `#` are comments, and those above the first order may be titles."""
    if any('"' in line for line in source.lines):
        source.cells(1)  # refuses a file that was cut short within quotes
    lines = {row: bare for row, line in enumerate(source.lines, 1) if (bare := _bare(line))}
    if lines and all(map(_COUNT.match, lines.values())):
        raise ReadError(
            f"each line of {source.name} starts with a count: repeat it, or use PrefLib"
        )
    first = next((row for row, line in lines.items() if ">" in line), 0)
    if above := [row for row in lines if row < first]:  # each is a title, unless it names an item
        known = {*chain(*split(">".join(line for row, line in lines.items() if row >= first)))}
        titles = {row for row in above if _labels(lines[row])[0] not in known}
        lines = {row: line for row, line in lines.items() if row not in titles}
    _check_ends(source, [split(line) for line in islice(lines.values(), SAMPLE)])
    codes, ties = pd.factorize(np.array(">".join(lines.values()).split(">"), object))
    found, labels = pieces([[_labels(tie)] for tie in ties], codes)
    offsets = offsets_of(np.array([line.count(">") + 1 for line in lines.values()]))
    entries = Entries(found.offsets[offsets], found.item, found.tied)
    return Lists.of("an order per line", list(lines), entries, labels)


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


def _check_ends(source: Source, orders: list[list[list[str]]]) -> None:
    """Refuse `7,a > b`, `Ann: a > b` and `a > b (50)`, in which more than an item is at an end."""
    for end, others, affix in ((0, slice(1, None), _PREFIX), (-1, slice(-1), _SUFFIX)):
        outer = [ties[end][end] for ties in orders]
        inner = {label for ties in orders for tie in ties[others] for label in tie}
        marked = [_DELIMITER.search(ties[end][end]) for ties in orders if len(ties) > 1]
        if len(marked) > 1 and all(marked) and not any(map(_DELIMITER.search, inner)):
            raise ReadError(
                f"{source.name} seems to have columns beside its orders: add a header row"
            )
        is_affixed = all(map(affix.search, outer)) and inner.isdisjoint(outer)
        if is_affixed and any(affix.sub("", label) in inner for label in outer):
            raise ReadError(
                f"each line of {source.name} seems to hold more than its items, as in "
                f"{outer[0]!r}: take that off, or give it a column of its own under a header"
            )
