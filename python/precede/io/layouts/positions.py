"""A row per person and a column per position, with items in the cells."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from precede._runtime.arrays import Floats
from precede.errors import Advice, AmbiguousError
from precede.io.grid import SAMPLE, Grid
from precede.io.layouts.blanks import item_codes
from precede.io.layouts.evidence import Found, Hints, beyond_chance, has_no_repeat
from precede.io.layouts.lists import Lists
from precede.io.layouts.numbered import Run, runs
from precede.io.layouts.rank_patterns import are_rankings
from precede.io.layouts.reading import Reading
from precede.io.layouts.vocabulary import ITEMS
from precede.io.layouts.wording import is_upside_down
from precede.tables.cells import EITHER, as_ranks, is_date
from precede.tables.words import has_letter, vocabulary

OPTIONS = ("question", "columns")

_THINGS = {
    *ITEMS,
    *vocabulary(
        "player team design episode image sample concept brand version trial task block round "
        "condition stimulus session visit day week name language author child "
        "period lesson class leg stop stage step shift course half quarter semester term parent"
    ),
}
"""Words beside which a number names a thing, and no position."""


def find(grid: Grid, hints: Hints, free: list[int]) -> Iterator[Found]:
    """Numbered headings, above cells that come from one list and don't repeat within a row."""
    found = list(runs(grid, hints, free))
    is_told = hints.layout == "positions"
    if is_told and not found and not hints.columns and free:
        found = [Run(free)]
    others = [at for at in free if not any(at in run.columns for run in found)]
    for run in found:
        codes, labels = item_codes([grid.answer(at).iloc[:SAMPLE] for at in run.columns])
        codes = codes[(codes >= 0).any(axis=1)]
        numbers = np.append(as_ranks(pd.Series(labels), EITHER).numbers, np.nan)[codes]
        table = np.where(codes < 0, np.nan, codes)
        claimed = run.columns
        is_numbers = 2 * np.count_nonzero(~np.isnan(numbers)) > np.count_nonzero(codes >= 0)
        is_measure = 2 * np.count_nonzero(numbers % 1 > 0) > np.count_nonzero(codes >= 0)
        is_items = not ({*labels} <= {"0", "1"} or is_measure or any(map(is_date, labels[:3])))
        is_tally = is_numbers and bool(run.words)  # such as "1st place votes", after "1st place"
        is_tally &= [at - 1 for at in run.columns] in (r.columns for r in found)
        is_sides = len(run.columns) == 2 and run.words in (("team",), ("player",))
        if is_tally or not (is_told or (is_items and len(codes) and not is_sides)):
            continue
        if hints.columns and is_numbers and not is_told:
            is_sure, claimed = False, []
            if are_rankings(numbers) or not has_no_repeat(table).all():
                continue
        elif is_numbers and _may_be_ranks(numbers):
            is_sure = _may_be_codes(run, numbers, labels)
            claimed = claimed if run.is_ordinal and not run.words else []
        else:
            is_sure = _is_one_list(grid, run, table, bool(is_numbers))
        read = partial(_read, grid, run, [] if hints.columns else others)
        meaning = "a column per position, with items in the cells"
        wording = grid.headings[run.columns[0]].wording
        if not (is_told or hints.columns) and _may_be_reversed(run, wording):
            read = partial(_ask_direction, grid.names(run.columns))
        yield Found(meaning, read, is_sure, claimed, {}, run.question, wording)


def _may_be_reversed(run: Run, wording: str) -> bool:
    is_worst = bool({*run.words} & {"worst", "least", "bottom"})
    return is_worst or is_upside_down(f"{run.question} {wording}")


def _ask_direction(names: list[str]) -> Reading:
    readings = [Advice(f"{way[0]!r} as the best", {"columns": way}) for way in (names, names[::-1])]
    raise AmbiguousError(f"{names[0]!r} may hold the best item or the worst", readings)


def _may_be_ranks(numbers: Floats) -> bool:
    """Whether no number is past the count of columns, but for a far code such as 99."""
    beyond = np.unique(numbers[numbers > numbers.shape[1]])
    return len(beyond) == 0 or (len(beyond) == 1 and beyond[0] % 100 in (9, 88, 98, 99))


def _may_be_codes(run: Run, numbers: Floats, labels: pd.Index) -> bool:
    """Whether small whole numbers may be the items in each position, and not the items' ranks."""
    if not labels.str.fullmatch(r"-?[0-9]+").any() or (run.is_ordinal and run.words):
        return False
    numbers = np.where((numbers < 1) | (numbers > len(run.columns)), np.nan, numbers)
    if run.is_named:
        return bool(has_no_repeat(numbers).mean() >= 0.5)
    has_inner_gap = np.diff(np.isnan(numbers).astype(int)).min() < 0
    is_plain = has_no_repeat(numbers).all() and not has_inner_gap
    return bool(is_plain and not _THINGS & {*run.words} and are_rankings(numbers))


def _is_one_list(grid: Grid, run: Run, table: Floats, is_numbers: bool) -> bool:
    """Whether the cells are items from one list, and not answers on a scale."""
    distinct = has_no_repeat(table).mean() if len(table) else 0
    if run.is_named:
        return bool(distinct >= 0.5)
    if is_numbers or distinct < 0.9 or _THINGS & {*run.words}:
        return False
    levels = _count(table)
    is_shared = sum(map(_count, table.T)) > levels
    if run.is_ordinal:
        return is_shared
    # If the cells were ratings on one scale, some row would be likely to repeat a level.
    sizes = (~np.isnan(table)).sum(axis=1)
    is_grid = bool(grid.headings[run.columns[0]].item)
    chance = np.prod(np.cumprod(1 - np.arange(table.shape[1]) / levels)[sizes - 1])
    is_plain = distinct == 1 and chance < (0.05 if is_grid and run.words else 0.001)
    is_whole = 2 < table.shape[1] == levels
    return (
        is_shared
        and (is_whole or is_grid)
        and bool(is_plain or beyond_chance(table, has_no_repeat, 0.001))
    )


def _count(codes: Floats) -> int:
    return len(np.unique(codes[~np.isnan(codes)]))


def _read(grid: Grid, run: Run, others: list[int]) -> Reading:
    what = f"{grid.header.kind} with a column per position"
    reading = Lists.of_columns(what, [grid.answer(at) for at in run.columns])
    for at in {min(run.columns) - 1, max(run.columns) + 1}.intersection(others):
        _check_beside(grid, run.columns, at, reading.labels)
    reading.used = run.columns
    first = reading.entries.of_orders(np.arange(min(SAMPLE, len(reading.frame))))
    repeated = reading.labels[first.item[first.repeats(len(reading.labels))]]
    # What fills several places of a row, and never the first, is more likely a blank than an item.
    fillers = {*repeated} - {*grid.values(run.columns[0])}
    reading.offer_as_missing(sorted(fillers), grid.missing)
    if not reading.remedies:
        meaning = "ballots on which a repeated mark counts once"
        reading.remedies.append(Advice(meaning, {"layout": "ballots"}))
    return reading


def _check_beside(grid: Grid, columns: list[int], at: int, labels: pd.Index) -> None:
    """A neighbour such as "last" is one more position if it never repeats an item of its row."""
    answers = pd.DataFrame({each: grid[each].iloc[:SAMPLE] for each in (*columns, at)})
    answers = answers.astype(object).dropna(subset=at)
    repeats = answers[columns].eq(answers[at], axis=0).any(axis=None)
    has_words = any(map(has_letter, labels))
    if has_words and answers[at].isin(labels).any() and not repeats:
        name, names = grid.headings[at].name, grid.names(columns)
        raise AmbiguousError(
            f"{name!r} may be one more position",
            [
                Advice("it as the last", {"columns": [*names, name]}),
                Advice("it as the first", {"columns": [name, *names]}),
                Advice("the others alone", {"columns": names}),
            ],
        )
