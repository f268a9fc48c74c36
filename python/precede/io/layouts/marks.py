"""A cast vote record with a 0/1 column for each candidate and place, such as `Mayor:1:Ash`."""

import re
from collections.abc import Iterator
from functools import partial
from typing import TypeAlias

import numpy as np
import pandas as pd

from precede._runtime.arrays import Flags
from precede.io.grid import SAMPLE, Grid
from precede.io.layouts.ballots import counted
from precede.io.layouts.evidence import Found, Hints
from precede.io.layouts.reading import Reading
from precede.io.layouts.vocabulary import RANK_WORDS
from precede.tables.cells import ORDINAL, as_flags, rank_of
from precede.tables.words import words_in

OPTIONS = ("question",)

Boxes: TypeAlias = dict[str, dict[int, int]]
"""For each candidate, the column of each place."""

_WORD = "|".join(RANK_WORDS)
_PLACE = rf"(?:(?:{_WORD})[ _#]*)?({ORDINAL}|[0-9]{{1,3}})(?:[ _](?:{_WORD}))?"
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (rf"(?:^|(?<=:)){_PLACE}(?=:|$)", rf"[ _.]{_PLACE}$", rf"^{_PLACE}[ _.]")
]


def find(grid: Grid, hints: Hints, free: list[int]) -> Iterator[Found]:
    """Every candidate has every place, and most ballots have one mark in the first."""
    for contest, boxes in _contests(grid, free).items():
        places = list(range(1, 1 + max(map(len, boxes.values()))))
        columns = [at for own in boxes.values() for at in own.values()]
        is_full = all(sorted(own) == places for own in boxes.values())
        if len(boxes) < 2 or len(places) < 2 or not is_full:
            continue
        cells = [as_flags(grid.answer(at).iloc[:SAMPLE]) for at in columns]
        if any(words.any() or not np.isin(np.nan_to_num(n), (0, 1)).all() for n, words in cells):
            continue
        marked = _marked(grid, boxes, SAMPLE)
        marked = marked[marked.any(axis=(1, 2))]
        by_place, by_candidate = marked.sum(axis=2), marked.sum(axis=1)
        is_valid = (by_place[:, 0] == 1) & (by_place <= 1).all(axis=1)
        is_plain = is_valid & (by_candidate <= 1).all(axis=1) & (by_place[:, 1] == 1)
        valid, plain = (each.sum() / max(1, len(marked)) for each in (is_valid, is_plain))
        is_named = all({*words_in(name)} & {*RANK_WORDS} for name in grid.names(columns))
        is_sure = valid >= (0.6 if contest or is_named else 0.9) and (is_named or plain >= 0.25)
        if valid >= 0.5 or hints.layout:
            read = partial(_read, grid, boxes, columns)
            yield Found(
                "a mark per candidate and place", read, bool(is_sure), columns, question=contest
            )


def _contests(grid: Grid, free: list[int]) -> dict[str, Boxes]:
    """A heading's parts are a place, a candidate, and perhaps a contest before those."""
    found: dict[str, Boxes] = {}
    for at in free:
        name = re.sub(r" *(?:[:|()\[\]]| - )+ *", ":", grid.headings[at].name[:300]).strip(":")
        # ES&S puts an id before the contest, and the number of seats and a party after it.
        name = re.sub(r"^Choice_[0-9_]+:(.*):Number of Winners [0-9]+(:[^:]*).*", r"\1\2", name)
        if place := next(filter(None, (form.search(name) for form in _FORMS)), None):
            parts = [part.strip() for part in name.replace(place[0], ":", 1).split(":")]
            *contest, candidate = [part for part in parts if part] or [""]
            own = found.setdefault(": ".join(contest), {}).setdefault(candidate, {})
            own[int(rank_of(place[1]) or 0)] = at
    return found


def _marked(grid: Grid, boxes: Boxes, most: int | None = None) -> Flags:
    """Whether each box is marked: an array by ballot, place and candidate."""
    cells = [
        [as_flags(grid.answer(own[place]).iloc[:most]).numbers == 1 for place in sorted(own)]
        for own in boxes.values()
    ]
    return np.array(cells).T


def _read(grid: Grid, boxes: Boxes, columns: list[int]) -> Reading:
    marked = _marked(grid, boxes)
    labels = pd.Index(list(boxes), str)
    count = marked.sum(axis=2)
    codes = np.where(count == 1, marked.argmax(axis=2), -1)
    reading = counted(
        "a column per candidate and place", grid.cells.index, codes, labels, count > 1
    )
    reading.used = columns
    reading.arguments["items"] = pd.DataFrame(index=labels)
    return reading
