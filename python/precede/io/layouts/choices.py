"""Choices and best-worst answers with a row per option shown, and a 0/1 column for each pick."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from precede._runtime.arrays import Flags, Floats, Positions
from precede.errors import listed
from precede.io.grid import MOST_TRIED, Grid
from precede.io.layouts.evidence import Found, Hints
from precede.io.layouts.keys import has_repeats, keys_that_fit, repeats_within
from precede.io.layouts.picks import ends_of, picks_of
from precede.io.layouts.reading import BEST, ITEM, ORDER, WORST, Reading
from precede.io.layouts.vocabulary import ITEMS, PEOPLE, POSITIONS, TASKS
from precede.tables.cells import EITHER, as_flags, as_numbers
from precede.tables.frames import changes, column_names
from precede.tables.words import vocabulary

OPTIONS = ("question", "order", "item", "best", "worst")

_POSITION = r"(?i)((alt|option|concept)[a-z]*[ _]?)?([0-9]{1,3}(\.0)?|[a-z])|none"
_ANSWERS = {*vocabulary("chosen selected picked rejected predicted prediction utility")}


def find(grid: Grid, hints: Hints, free: list[int]) -> Iterator[Found]:
    """A column that is headed as a pick, and tasks that each have one."""
    named = picks_of(grid, hints, free)
    others = [at for at in free if not any(at in picks for picks in named.values())]
    tried = list(named.items())
    if hints.guesses and not named and len(free) <= MOST_TRIED and grid.header.is_plain:
        marked = (at for at in free if grid.is_flags(at) or {*grid.values(at)} == {"-1", "0", "1"})
        tried = [("", [at]) for at in marked]
    for question, picks in tried:
        marks = _marks(grid, picks)
        for order, is_plain in _tasks(grid, hints, picks, marks[BEST] == 1, bool(named)):
            options: dict[str, Any] = {"order": grid.names(order)}
            if not question:
                options |= zip(("best", "worst"), grid.names(picks), strict=False)
            meaning = f"choices within {listed(grid.names(order))}, by {listed(grid.names(picks))}"
            read = partial(_read, grid, hints, others, order, picks)
            claimed = [at for at in grid.own if at != grid.named("rank")]
            yield Found(meaning, read, bool(named) and is_plain, claimed, options, question)


def _marks(grid: Grid, picks: list[int]) -> dict[int, Floats]:
    """Each row's 0 or 1 for best and worst, and NaN for any other cell.

    One column may hold both, as words or as 1 and -1, or repeat the label of what was picked.
    """
    cells = [as_flags(grid.answer(at)) for at in picks]
    marks = [np.where(words, np.nan, np.nan_to_num(numbers)) for numbers, words in cells]
    shown = grid.named(*POSITIONS, *ITEMS)
    if len(picks) == 1 and (ends := ends_of(grid, picks[0])):
        marks = [1.0 * (grid[picks[0]] == word).to_numpy(bool) for word in ends]
    elif len(picks) == 1 and -1 in marks[0] and np.isin(marks[0], (-1, 0, 1)).all():
        marks = [1.0 * (marks[0] == 1), 1.0 * (marks[0] == -1)]
    elif np.isin(marks[0], (0, 1)).mean() < 0.8 and shown is not None:
        marks = [1.0 * (grid[at].to_numpy(object) == grid[shown].to_numpy(object)) for at in picks]
    valid = (np.where(np.isin(each, (0, 1)), each, np.nan) for each in marks)
    return dict(zip((BEST, WORST), valid, strict=False))


def _tasks(
    grid: Grid, hints: Hints, picks: list[int], best: Flags, is_named: bool
) -> list[tuple[list[int], bool]]:
    """The columns that tell one task from another, and whether there is evidence for them."""
    if hints.order:
        is_plain = bool(best.any() or hints.layout or hints.best)
        return [(grid.find_all(hints.order), True)] if is_plain else []
    if not 0 < best.mean() <= 0.5:
        return []
    others = [at for at in grid.own if at not in picks and has_repeats(grid, at)]
    who, task = (grid.named(*names, among=others) for names in (PEOPLE, TASKS))
    for keys in ([who, task], [task], [who]):
        named = [at for at in keys if at is not None]
        if len(named) < len(keys):
            continue
        has_blank = len(keys) == 2 and grid.cells[named].isna().any(axis=None)  # to be refused
        if has_blank or _has_one_each(best, grid.groups(named)):
            return [(named, True)]

    def fits(group: Positions) -> bool:
        return bool((np.diff(group) >= 0).all()) and _has_one_each(best, group)

    found = keys_that_fit(grid, others if is_named else others[:3], fits)
    return [(keys, grid.groups(keys).max() > 1) for keys in found]


def _has_one_each(best: Flags, group: Positions) -> bool:
    picks, sizes = np.bincount(group, best), np.bincount(group)
    return bool(((picks <= 1) & (sizes > 1)).mean() >= 0.95 and picks.mean() >= 0.5)


def _read(grid: Grid, hints: Hints, free: list[int], order: list[int], picks: list[int]) -> Reading:
    task = grid.groups(order)
    marks = _marks(grid, picks)
    varying = [at for at in free if at not in (*order, *picks) and changes(grid[at], task).any()]
    item, attributes = _options(grid, hints, varying, task, WORST in marks)
    frame = pd.DataFrame({ORDER: task} | marks, grid.cells.index).join(grid.typed(attributes))
    parts = [f"the task in {listed(grid.names(order))}"]
    if item is not None:
        frame[ITEM] = grid[item]
        parts.append(f"the item in {grid.headings[item].name!r}")
    if attributes:
        parts.append(f"the attributes {listed(attributes, 12)}")
    kind = "best-worst answers" if WORST in marks else "choices"
    what = f"{kind} with {', '.join(parts)} and the pick in {listed(grid.names(picks))}"

    answered = np.any([each != 0 for each in marks.values()], axis=0)
    reading = Reading.of_choices(what, frame, list(attributes), answered)
    for at, cells in zip(picks, marks.values(), strict=False):
        reading.refuse(frame.index[np.isnan(cells)], f"has neither 0 nor 1 in {grid[at].name!r}")
    for at in (*order, *column_names(item)):
        reading.refuse(frame.index[grid[at].isna()], f"has no {grid[at].name!r}")
    reading.used = [*order, *picks, *attributes.values(), *column_names(item)]
    if (who := grid.named(*PEOPLE)) is not None and not changes(grid[who], task).any():
        reading.answered_by(grid, who)
    return reading


def _options(
    grid: Grid, hints: Hints, varying: list[int], task: Positions, has_worst: bool
) -> tuple[int | None, dict[str, int]]:
    """The column of items, if the options are more than their attributes; and those attributes."""
    stated = {name: grid.find(name) for name in column_names(hints.attributes)}
    places = [at for at in varying if _is_position(grid, at, task)]
    others = [at for at in varying if at not in places and not _tells_the_answer(grid, at)]
    others = [at for at in others if not _counts_rows(grid, at)]
    item = grid.find(hints.item) if hints.item else grid.named(*ITEMS, "mode", among=others)
    if item is None and not stated and (has_worst or len(others) == 1):
        words = (at for at in others if not grid.is_numbers(at))
        item = next((at for at in words if not repeats_within(grid, at, task).any()), None)
    if item is None and not (others or stated):
        item = next(iter(places), None)
    if item is not None:  # a second name for the item is no attribute
        own = grid.groups([item])
        others = [at for at in others if not has_worst and (grid.groups([at]) != own).any()]
    attributes = stated or dict(zip(grid.names(others), others, strict=True))
    if item is not None and attributes and repeats_within(grid, item, task).any():
        return None, {grid.headings[item].name: item} | attributes
    return item, attributes


def _tells_the_answer(grid: Grid, at: int) -> bool:
    """Whether a column is headed as another form of the pick, which must not be an attribute."""
    words = grid.words(at)
    return words == ("rank",) or not _ANSWERS.isdisjoint(words)


def _counts_rows(grid: Grid, at: int) -> bool:
    return bool((np.diff(as_numbers(grid[at], EITHER).numbers) == 1).all())


def _is_position(grid: Grid, at: int, task: Positions) -> bool:
    """Whether a column only numbers or letters each task's options."""
    codes, labels = grid[at].array.codes, grid[at].array.categories
    if len(labels) > np.bincount(task).max() or not labels.str.fullmatch(_POSITION).all():
        return False
    is_alike = (codes == codes[pd.Series(task).groupby(task).cumcount()]).all()
    is_named = grid.named(*POSITIONS, *ITEMS, among=[at]) is not None
    return bool(is_named or is_alike) and not repeats_within(grid, at, task).any()
