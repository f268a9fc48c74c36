"""A row per task: a column for each option or its attributes, and columns that name the picks.

Such are wide conjoint tables, best-worst tasks and tricot trials.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from precede._runtime.arrays import Flags, Positions
from precede.errors import Advice, AmbiguousError, ReadError, are_few, listed
from precede.io.cleaning import as_text, cleaned
from precede.io.grid import MOST_TRIED, Grid
from precede.io.layouts.evidence import Found, Hints
from precede.io.layouts.picks import picks_of
from precede.io.layouts.reading import BEST, ITEM, ORDER, WORST, Reading
from precede.io.layouts.shown import BLANK, UNKNOWN, Shown
from precede.io.layouts.vocabulary import ITEMS, PEOPLE, POSITIONS, TASKS
from precede.tables.cells import as_flags, blanked
from precede.tables.encoding import NONE
from precede.tables.frames import column_names
from precede.tables.words import key, vocabulary

OPTIONS = ("question", "columns", "best", "worst", "answers", "outcomes")

_AVAILABLE = vocabulary("av avail available availability")


def find(grid: Grid, hints: Hints, free: list[int]) -> Iterator[Found]:
    """Headings that repeat for each option, beside a pick that names an option or its item."""
    traits = picks_of(grid, hints, free)
    taken = [at for picks in traits.values() for at in picks]
    ways = list(Shown.ways(grid, [at for at in free if at not in taken])) if traits else []
    if names := column_names(hints.columns):
        columns = {str(number): grid.find(name) for number, name in enumerate(names, 1)}
        ways = [Shown(grid, list(columns), {"item": columns})]
    if hints.guesses and not traits:
        yield from _unheaded(grid, hints, free)
    if not ways:
        return
    for question, picks in traits.items():
        count = len(grid.values(picks[0]))
        fits = [(_share(w, hints, picks), len(w.options) == count, len(w.used)) for w in ways]
        share, is_coded, _ = max(fits)
        shown = ways[fits.index(max(fits))]
        is_plain = share >= 0.7 or bool(hints.outcomes)
        # A 0/1 pick beside `size_1` and `size_2` may also be in a table with a row per option.
        is_sure = is_plain or (is_coded and not _has_row_per_option(grid))
        if share or is_sure or hints.layout:
            read = partial(_read, hints, shown, picks)
            claimed = [*shown.used, *taken] if is_plain else []
            yield Found("a row per task", read, is_sure, claimed, question=question)


def _unheaded(grid: Grid, hints: Hints, free: list[int]) -> Iterator[Found]:
    """A column under any heading whose words are options, as `mode` is beside `cost.bus`."""
    if len(free) > MOST_TRIED:
        return
    for shown in Shown.ways(grid, free):
        for at in (at for at in free if at not in shown.used and not grid.is_numbers(at)):
            said = {*grid.values(at)}
            if len(said) > 1 and said <= {*shown.options}:
                read = partial(_read, hints, shown, [at])
                name = grid.headings[at].name
                meaning = f"a row per task, with the pick in {name!r}"
                yield Found(meaning, read, False, options={"best": name})


def _has_row_per_option(grid: Grid) -> bool:
    """Whether a column numbers the options, or a person's task has several rows."""
    keys = [at for names in (PEOPLE, TASKS) if (at := grid.named(*names)) is not None]
    is_repeated = len(keys) == 2 and grid.cells[keys].duplicated().any()
    return bool(is_repeated) or grid.named(*POSITIONS, *ITEMS) is not None


def _share(shown: Shown, hints: Hints, picks: list[int]) -> float:
    """About what share of the answers name an option."""
    named = np.maximum(
        shown.by_option(picks[0], hints.outcomes or {}), shown.by_item(picks[0], shown.item(picks))
    )
    return round(float((named >= 0).sum() / max(1, (named != BLANK).sum())), 1)


def _picked(hints: Hints, shown: Shown, item: str | None, picks: list[int]) -> Positions:
    """For each pick and row, the option: by position or by label, whichever fits more rows."""
    grid, count = shown.grid, len(shown.options)
    options = np.array([shown.by_option(at, hints.outcomes or {}) for at in picks])
    items = np.array([shown.by_item(at, item) for at in picks])
    misses = [np.isin(each, (UNKNOWN, count)).sum() for each in (options, items)]
    if hints.answers is None and misses == [0, 0] and (options != items).any():
        readings = [Advice(f"them as {way}", {"answers": way}) for way in ("positions", "items")]
        cause = f"the picks in {listed(grid.names(picks))} may be positions or items"
        raise AmbiguousError(cause, readings)
    if hints.answers == "items" or (hints.answers is None and misses[1] < misses[0]):
        return items

    codes = sorted(grid.values(picks[0]), key=lambda code: (len(code), code))
    unknown = (options == UNKNOWN).sum()
    if unknown and len(codes) == count and not are_few(unknown, options.size):
        fullest = max(shown.columns.values(), key=len)
        ways = (dict(zip(codes, each, strict=True)) for each in (fullest, reversed(fullest)))
        raise AmbiguousError(
            f"column {grid.headings[picks[0]].name!r} holds {listed(codes)}, and `outcomes` says "
            f"which of the options {listed(fullest)} each one is",
            [Advice(f"{codes[0]!r} as {way[codes[0]]!r}", {"outcomes": way}) for way in ways],
        )
    return options


def _read(hints: Hints, shown: Shown, picks: list[int]) -> Reading:
    grid, count = shown.grid, len(shown.options)
    rows = grid.cells.index
    item = shown.item(picks)
    picked = _picked(hints, shown, item, picks)
    width = count + int((picked == count).any())  # one more, for choosing nothing
    task, option = np.divmod(np.arange(len(rows) * width), width)
    marks = picked[:, task] == option

    available = next((stem for stem in shown.columns if key(stem) in _AVAILABLE), None)
    stems = _attributes(hints, shown, [item, available], item is not None and len(picks) > 1)
    frame, is_shown = _options(shown, item, stems, available, option)
    frame[ORDER] = task
    frame.index = rows[task]
    for name, cells in zip((BEST, WORST), marks, strict=False):
        frame[name] = cells

    said = [stem for stem in (item, *stems, available) if stem]
    what = f"a row per task, with {listed(said, 12)} for the options {listed(shown.options)}"
    what += f" and the pick in {listed(grid.names(picks))}"
    answered = (picked != BLANK).any(axis=0)[task]
    reading = Reading.of_choices(what, frame[is_shown], stems, answered[is_shown])
    reading.refuse(frame.index[marks.any(axis=0) & ~is_shown], "picks what it did not show")
    odd = [grid[at][each == UNKNOWN] for at, each in zip(picks, picked, strict=True)]
    for cells in odd:
        fault = f"in {cells.name!r}, which is none of its options"
        reading.faults |= {row: f"has {cell!r} {fault}" for row, cell in cells.items()}
    codes = sorted({cell for cells in odd for cell in cells})
    reading.offer_as_missing(codes, grid.missing)
    if len(codes) == len(picks) == 1:
        reading.remedies.append(
            Advice("it as the choice of none", {"outcomes": {codes[0]: "none"}})
        )
    reading.used = [*picks, *(at for stem in said for at in shown.columns[stem].values())]
    reading.answered_by(grid, grid.named(*PEOPLE))
    return reading


def _options(
    shown: Shown, item: str | None, stems: list[str], available: str | None, option: Positions
) -> tuple[pd.DataFrame, Flags]:
    """A row per task and option, with its attributes and any label; and whether it was shown."""
    grid = shown.grid
    width = option.max() + 1
    is_none = option == len(shown.options)
    cells = cleaned(pd.DataFrame({s: shown.stacked(s, width) for s in stems}, range(len(option))))
    cells = cells.assign(**{s: blanked(cells[s], grid.missing, is_answer=False) for s in stems})
    frame = grid.source.typed(cells, (), grid.decimal)
    if item is not None:
        frame[ITEM] = as_text(shown.stacked(item, width)).astype(object).mask(is_none, NONE)
    elif not shown.are_positions:
        frame[ITEM] = np.array([*shown.options, NONE])[option]
    is_shown = frame[[ITEM] if ITEM in frame else stems].notna().any(axis=1).to_numpy() | is_none
    if available is not None:
        is_shown = is_shown & (as_flags(shown.stacked(available, width)).numbers != 0)
    return frame, is_shown


def _attributes(hints: Hints, shown: Shown, others: list[str | None], is_plain: bool) -> list[str]:
    """Those that the user names; or else all, unless labelled items were picked best and worst."""
    stems = {key(stem): stem for stem in shown.columns if stem not in others}
    if not (names := column_names(hints.attributes)):
        return [] if is_plain else list(stems.values())
    if absent := [name for name in names if key(name) not in stems]:
        raise ReadError(f"the options have no {listed(absent)}, only {listed(stems.values())}")
    return [stems[key(name)] for name in names]
