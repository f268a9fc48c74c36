"""PrefLib's .soc, .soi, .toc and .toi files."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from precede._runtime.arrays import offsets_of
from precede.errors import ReadError
from precede.io.cleaning import clean
from precede.io.grid import Grid
from precede.io.layouts.lists import Lists
from precede.io.sources import Source, Text
from precede.orders.data.entries import Entries
from precede.tables.labels import encode

OPTIONS = ()
SUFFIXES = (".soc", ".soi", ".toc", ".toi")

_HEADER = re.compile(r"# *(?i:ALTERNATIVE NAME ([0-9]{1,18})|NUMBER VOTERS) *:(.*)")
_NUMBER = r"[0-9]{1,18}\s*"
_PLACE = rf"(?:{_NUMBER}|\{{\s*(?:{_NUMBER}(?:,\s*|(?=\}})))*\}}\s*)"
_LINE = re.compile(rf"({_NUMBER}):\s*((?:{_PLACE}(?:,\s*|$))*)")
_TIE, _ENTRY = re.compile(r"\{.*?\}"), re.compile(r"=?\s*[0-9]+")
_LEGACY = re.compile(r"[0-9]+ *\n[01], *[^\W\d].*\n[12], *[^\W\d]")


def is_preflib(source: Source) -> bool:
    """By its name, or by its headers."""
    if not isinstance(source, Text):
        return False
    is_named = source.name.lower().removesuffix(".gz").endswith(SUFFIXES)
    return is_named or bool(_HEADER.search(source.start, 0, 4096) or _LEGACY.match(source.start))


def read(grid: Grid) -> Lists:
    """Items take their declared names, or else their numbers."""
    reading = Lists.stacked({offset: _read(part.source) for offset, part in grid.parts.items()})
    voters = reading.frame["count"].sum()
    return replace(reading, description=f"a PrefLib file of {voters:,.0f} voters")


def _read(source: Source) -> Lists:
    if not isinstance(source, Text):
        raise ReadError(f"{source.name} is not text, so it is no PrefLib file")
    if _LEGACY.match(source.start):
        raise ReadError(
            f"{source.name} is in PrefLib's legacy format, from before September 2022, which "
            "precede does not read: download the file again in today's format"
        )
    texts = [line.strip() for line in source.lines]
    given = {at: _LINE.fullmatch(line) for at, line in enumerate(texts) if line[:1] not in "#"}
    lines = np.array([at for at, found in given.items() if found], np.int64)
    malformed = [at + 1 for at, found in given.items() if not found]
    counts = np.array([found[1] for found in given.values() if found], float)
    orders = [_TIE.sub(lambda tie: tie[0].replace(",", "="), x[2]) for x in given.values() if x]
    lengths = np.array([len(_ENTRY.findall(order)) for order in orders], np.int64)
    words = _ENTRY.findall(",".join(orders))
    numbers = np.array([word.lstrip("=") for word in words], np.int64)
    tied = np.array([word[0] == "=" for word in words], bool)
    headers = _HEADER.findall("\n".join(x for x in texts if x[:1] == "#").replace("\xa0", " "))
    names = {int(number): clean(name) or number for number, name in headers if number}
    voters = [value.strip() for number, value in headers if not number]
    if voters and not malformed and voters[0] not in ("", f"{counts.sum():.0f}"):
        raise ReadError(
            f"{source.name} declares {voters[0]} voters but holds {counts.sum():.0f}: it may be "
            "cut short; if not, correct its NUMBER VOTERS line"
        )

    item, found = encode(numbers, "alternative")
    shared = Counter(names.values())
    names |= {n: f"{name} ({n})" for n, name in names.items() if shared[name] > 1}
    labels = pd.Index([names.get(number, str(number)) for number in found.tolist()], str)
    entries = Entries(offsets_of(lengths), item, tied)
    reading = Lists.of("PrefLib", lines + 1, entries, labels)
    reading.frame["count"] = counts
    reading.arguments["weights"] = "count"
    reading.refuse(malformed, "is not of the form 'count: 1, {2, 3}, 4'")
    if names:  # a declared alternative is an item even if no one lists it
        reading.arguments["items"] = pd.DataFrame(index=pd.Index(names.values(), str).unique())
        if (undeclared := ~found.isin(names)).any():
            wrong = np.flatnonzero(undeclared[item])
            for row, number in zip(lines[entries.orders_of(wrong)], numbers[wrong], strict=True):
                reading.refuse([row + 1], f"lists {number}, an undeclared alternative")
    return reading
