"""PrefLib's .soc, .soi, .toc and .toi files."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from precede import _core
from precede.errors import ReadError
from precede.io.cleaning import clean
from precede.io.grid import Grid
from precede.io.layouts.reading import Reading
from precede.io.sources import Source, Text
from precede.tables.labels import encode

OPTIONS = ()
SUFFIXES = (".soc", ".soi", ".toc", ".toi")

_HEADER = re.compile(r"# *(?i:ALTERNATIVE NAME ([0-9]{1,18})|NUMBER VOTERS) *:(.*)")
_LEGACY = re.compile(r"[0-9]+ *\n[01], *[^\W\d].*\n[12], *[^\W\d]")


def is_preflib(source: Source) -> bool:
    """By its name, or by its headers."""
    if not isinstance(source, Text):
        return False
    is_named = source.name.lower().removesuffix(".gz").endswith(SUFFIXES)
    return is_named or bool(_HEADER.search(source.text, 0, 4096) or _LEGACY.match(source.text))


def read(grid: Grid) -> Reading:
    """Items take their declared names, or else their numbers."""
    reading = Reading.stacked({offset: _read(part.source) for offset, part in grid.parts.items()})
    voters = reading.frame["count"].take(reading.groups().first).sum()
    return replace(reading, description=f"a PrefLib file of {voters:,.0f} voters")


def _read(source: Source) -> Reading:
    if not isinstance(source, Text):
        raise ReadError(f"{source.name} is not text, so it is no PrefLib file")
    if _LEGACY.match(source.text):
        raise ReadError(
            f"{source.name} is in PrefLib's legacy format, from before September 2022, which "
            "precede does not read: download the file again in today's format"
        )
    counts, lengths, rows, numbers, places, malformed = _core.parse_preflib(source.text)
    headers = _HEADER.findall(source.text)
    names = {int(number): clean(name) or number for number, name in headers if number}
    voters = [value.strip() for number, value in headers if not number]
    if voters and not len(malformed) and voters[0] not in ("", f"{counts.sum():.0f}"):
        raise ReadError(
            f"{source.name} declares {voters[0]} voters but holds {counts.sum():.0f}: it may be "
            "cut short; if not, correct its NUMBER VOTERS line"
        )

    codes, found = encode(np.concatenate([numbers, np.fromiter(names, np.int64)]), "alternative")
    shared = Counter(names.values())
    titles = [names.get(number, str(number)) for number in found.tolist()]
    titles = [
        f"{t} ({n})" if shared[t] > 1 else t for t, n in zip(titles, found.tolist(), strict=True)
    ]
    position, labels = encode(np.array(titles, object), "item")
    entry_rows = np.repeat(rows, lengths)
    items = pd.Categorical.from_codes(position[codes[: len(numbers)]], labels, validate=False)
    reading = Reading.of_entries("PrefLib", entry_rows, items, places)
    reading.frame["count"] = np.repeat(counts, lengths)
    reading.arguments["weights"] = "count"
    if names:  # a declared alternative is an item even if no one lists it
        reading.arguments["items"] = pd.DataFrame(index=labels[position[found.isin(names)]])

    reading.faults = dict.fromkeys(malformed.tolist(), "is not of the form 'count: 1, {2, 3}, 4'")
    if names and len(found) > len(names):
        for at in np.flatnonzero(~found.isin(names)[codes]):
            reading.faults[entry_rows[at]] = f"lists {numbers[at]}, an undeclared alternative"
    return reading
