"""PrefLib's .soc, .soi, .toc and .toi files."""

import re
from collections import Counter

import numpy as np

from precede import _core
from precede.errors import ReadError
from precede.io.layouts.reading import Ballots
from precede.io.sources import Sheet, clean
from precede.tables.labels import encode

SUFFIXES = (".soc", ".soi", ".toc", ".toi")

_HEADER = re.compile(r"# *(?i:ALTERNATIVE NAME ([0-9]{1,18})|NUMBER VOTERS) *:(.*)")


def is_preflib(sheet: Sheet) -> bool:
    """By its name, or by its headers."""
    return sheet.name.lower().endswith(SUFFIXES) or bool(_HEADER.search(sheet.text, 0, 4096))


def read(sheet: Sheet) -> Ballots:
    """Items take their declared names, or else their numbers."""
    counts, lengths, rows, numbers, places, malformed = _core.parse_preflib(sheet.text)
    headers = _HEADER.findall(sheet.text)
    names = {int(number): clean(name) or number for number, name in headers if number}
    voters = [value.strip() for number, value in headers if not number]
    if voters and not len(malformed) and voters[0] not in ("", f"{counts.sum():.0f}"):
        raise ReadError(
            f"{sheet.name} declares {voters[0]} voters but holds {counts.sum():.0f}: it may be cut "
            "short; if not, correct its NUMBER VOTERS line"
        )

    codes, found = encode(np.concatenate([numbers, np.fromiter(names, np.int64)]), "alternative")
    shared = Counter(names.values())
    titles = [names.get(number, str(number)) for number in found.tolist()]
    titles = [
        f"{t} ({n})" if shared[t] > 1 else t for t, n in zip(titles, found.tolist(), strict=True)
    ]
    position, labels = encode(np.array(titles, object), "item")
    order, codes = np.repeat(np.arange(len(rows)), lengths), codes[: len(numbers)]

    faults = dict.fromkeys(malformed.tolist(), "is not of the form 'count: 1, {2, 3}, 4'")
    if names and len(found) > len(names):
        for at in np.flatnonzero(~found.isin(names)[codes]):
            faults[rows[order[at]]] = f"lists {numbers[at]}, which is not a declared alternative"
    what = f"a PrefLib file of {counts.sum():,.0f} voters"
    return Ballots(
        what, rows, order, position[codes], places, labels, faults=faults, weights=counts
    )
