"""A cast vote record: a column per position, with undervotes, overvotes and repeated marks."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from precede._runtime.arrays import Flags
from precede.io.grid import SAMPLE, Grid
from precede.io.layouts.blanks import UNDERVOTES, item_codes
from precede.io.layouts.evidence import Found, Hints, has_no_repeat
from precede.io.layouts.lists import Lists
from precede.io.layouts.numbered import runs
from precede.io.layouts.reading import Reading
from precede.tables.words import key, vocabulary, words_in

OPTIONS = ("question", "columns")

_OVER = vocabulary("overvote overvotes overvoted")
_BLANK = vocabulary("skipped skip blank novote nomark noselection under exhausted")
_OF_ELECTIONS = {"precinct", "cvr", "tabulator"}


def find(grid: Grid, hints: Hints, free: list[int]) -> Iterator[Found]:
    """Positions that hold "undervote" or "overvote", or repeated marks beside a precinct."""
    names = grid.names(grid.own)
    is_election = any(_OF_ELECTIONS & {*words_in(n)} or key(n) == "castvoterecord" for n in names)
    found = list(runs(grid, hints, free))
    cells = [{value for at in run.columns for value in grid.values(at)} for run in found]
    has_record = any(map(is_record, cells))  # if one contest is, so are the others
    for run, values in zip(found, cells, strict=True):
        said = {*map(key, values)}
        has_names = run.is_named and not all(map(str.isdecimal, said))
        is_sure = is_record(values) or (has_record and has_names)
        if not is_sure and is_election and has_names:
            codes = item_codes([grid.answer(at).iloc[:SAMPLE] for at in run.columns])[0]
            has_repeats = not has_no_repeat(np.where(codes < 0, np.nan, codes)).all()
            is_sure = has_repeats or bool(said & {*_BLANK})
        if is_sure or hints.layout == "ballots":
            how = partial(_read, grid, run.columns)
            wording = grid.headings[run.columns[0]].wording
            is_sure |= run.is_named
            yield Found("a cast vote record", how, is_sure, run.columns, {}, run.question, wording)


def is_record(cells: Iterable[str]) -> bool:
    """Whether some cells hold the words of a cast vote record, or candidates with bars between."""
    labels = set(cells)
    has_bars = any({*map(str.strip, each.split("|"))} < labels for each in labels if "|" in each)
    return has_bars or not {*map(key, labels)}.isdisjoint((*UNDERVOTES, *_OVER))


def counted(what: str, rows: pd.Index, codes: Any, labels: pd.Index, over: Flags) -> Lists:
    """Ballots by the usual rules, from each one's candidate and any overvote in each position."""
    codes = np.where(np.logical_or.accumulate(over, axis=1), -1, codes)
    row, place = np.nonzero(codes >= 0)
    again = pd.Index(row * len(labels) + codes[row, place]).duplicated()
    codes[row[again], place[again]] = -1
    reading = Lists.of_positions(f"a cast vote record with {what}", rows, codes, labels)
    reading.arguments["unranked"] = "last"
    if ended := over.any(axis=1).sum():
        reading.notes.append(f"An overvote ended {ended:,} ballots.")
    if repeated := len(np.unique(row[again])):
        reading.notes.append(f"A repeated mark counted once on {repeated:,} ballots.")
    return reading


def read(what: str, columns: list[pd.Series]) -> Lists:
    """From a column of candidates for each position."""
    codes, labels = item_codes(columns)
    keys = labels.map(key)
    # Some tabulators write an overvote as its candidates, with bars between.
    over = np.append(keys.isin(_OVER) | labels.str.contains("|", regex=False), False)[codes]
    codes[np.append(keys.isin(_BLANK), False)[codes]] = -1
    return counted(what, columns[0].index, codes, labels, over)


def _read(grid: Grid, columns: list[int]) -> Reading:
    reading = read("a column per position", [grid.answer(at) for at in columns])
    reading.used = columns
    return reading
