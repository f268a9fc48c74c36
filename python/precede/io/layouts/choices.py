"""Choices and best-worst answers with a row per option shown, and a 0/1 column for each pick."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from precede._runtime.arrays import Flags, Positions, first_rows
from precede.errors import listed
from precede.io.grid import Grid
from precede.io.layouts.evidence import Found, Hints
from precede.io.layouts.long import groups_of, has_repeats, keys_that_fit
from precede.io.layouts.reading import BEST, ITEM, ORDER, WORST, Reading
from precede.io.layouts.vocabulary import BEST_AND_WORST, CHOICES, ITEMS, PEOPLE, POSITIONS, TASKS
from precede.io.names import twins
from precede.tables.cells import EITHER, as_flags, as_numbers
from precede.tables.frames import column_names

OPTIONS = ("order", "item", "best", "worst")

_MOST_TRIED = 12


def find(grid: Grid, hints: Hints, free: list[int]) -> Iterator[Found]:
    """A column that is headed as a pick, and tasks that each have one."""
    for picks, is_named in _picks(grid, hints, free):
        marks = _marks(grid, picks)
        if marks is None or not marks.get(BEST, np.zeros(0)).any():
            continue
        for order, is_plain in _tasks(grid, hints, picks, marks[BEST] == 1, is_named):
            options = dict(zip(("best", "worst"), grid.names(picks), strict=False))
            meaning = f"choices within {listed(grid.names(order))}, by {listed(grid.names(picks))}"
            read = partial(_read, grid, hints, free, order, picks)
            claimed = [at for at in grid.own if at != grid.named("rank")]
            is_sure = is_named and is_plain
            yield Found(meaning, read, is_sure, claimed, options | {"order": grid.names(order)})


def _picks(grid: Grid, hints: Hints, free: list[int]) -> list[tuple[list[int], bool]]:
    """The column of the best, with any of the worst; and whether a heading says so."""
    names = dict(zip(free, grid.names(free), strict=True))
    both = [list(pair) for words in BEST_AND_WORST for pair in twins(names, *words).values()]
    if hints.best is not None:
        given = [str(name) for name in (hints.best, hints.worst) if name is not None]
        is_code = hints.layout is None and given[0] not in names.values() and given[0].isdecimal()
        return [] if is_code else [(list(map(grid.find, given)), True)]
    if both:
        return [(pair, True) for pair in both]
    if (named := grid.named(*CHOICES, among=free)) is not None:
        return [([named, *([] if hints.worst is None else [grid.find(str(hints.worst))])], True)]
    if len(free) > 3 * _MOST_TRIED or grid.header.kind != "a table":
        return []
    return [([at], False) for at in free if len(grid[at].array.categories) <= 3][-_MOST_TRIED:]


def _marks(grid: Grid, picks: list[int]) -> dict[int, Flags] | None:
    """Each row's 0 or 1 for best and worst. One column may hold 1 and -1, or the chosen label."""
    numbers, words = as_flags(grid.answer(picks[0]))
    numbers = np.where(words, 2, np.nan_to_num(numbers))
    if len(picks) == 1 and -1 in numbers and np.isin(numbers, (-1, 0, 1)).all():
        return {BEST: numbers == 1, WORST: numbers == -1}
    if np.isin(numbers, (0, 1)).mean() >= 0.8:
        return {BEST: numbers == 1}
    if (shown := grid.named(*POSITIONS, *ITEMS)) is None:
        return None
    same = [(grid[at].astype(object) == grid[shown].astype(object)).to_numpy() for at in picks]
    return dict(zip((BEST, WORST), same, strict=False))


def _tasks(
    grid: Grid, hints: Hints, picks: list[int], best: Flags, is_named: bool
) -> list[tuple[list[int], bool]]:
    """The columns that tell one task from another, and whether there is evidence for them."""
    if hints.order:
        return [([grid.find(name) for name in column_names(hints.order)], True)]
    others = [at for at in grid.own if at not in picks and has_repeats(grid, at)]
    who, task = (grid.named(*names, among=others) for names in (PEOPLE, TASKS))
    for keys in ([who, task], [task], [who]):
        named = [at for at in keys if at is not None]
        if len(named) == len(keys) and _has_one_each(best, groups_of(grid, named)):
            return [(named, True)]

    def fits(group: Positions) -> bool:
        return bool((np.diff(group) >= 0).all()) and _has_one_each(best, group)

    found = keys_that_fit(grid, others[: _MOST_TRIED if is_named else 3], fits)
    return [(keys, groups_of(grid, keys).max() > 1) for keys in found]


def _has_one_each(best: Flags, group: Positions) -> bool:
    picks, sizes = np.bincount(group, best), np.bincount(group)
    return bool(((picks <= 1) & (sizes > 1)).mean() >= 0.95 and picks.mean() >= 0.5)


def _read(grid: Grid, hints: Hints, free: list[int], order: list[int], picks: list[int]) -> Reading:
    task, marks = groups_of(grid, order), _marks(grid, picks) or {}
    is_flags = len(marks) == 1 and as_flags(grid.answer(picks[0])).numbers[marks[BEST]].prod() == 1
    frame = pd.DataFrame({ORDER: task} | marks, grid.cells.index)
    answered = np.any(list(marks.values()), axis=0)
    if is_flags:  # the constructor names any other cell
        for name, at in zip((BEST, WORST), picks, strict=False):
            frame[name], (numbers, words) = grid.answer(at), as_flags(grid.answer(at))
            answered |= words | (np.nan_to_num(numbers) != 0)

    varying = [at for at in free if at not in (*order, *picks) and _varies(grid, at, task)]
    item, attributes = _options(grid, hints, varying, task, WORST in frame)
    if item is not None:
        frame[ITEM] = grid[item]
    frame = frame.join(grid.typed(attributes))
    what = f"{'best-worst answers' if WORST in frame else 'choices'} with the task in {listed(grid.names(order))}"
    what += "" if item is None else f", the item in {grid.headings[item].name!r}"
    what += f", the attributes {listed(attributes, 12)}" * bool(attributes)
    what += f" and the pick in {listed(grid.names(picks))}"
    reading = Reading.of_choices(what, frame, list(attributes), answered)
    for at in order:
        reading.faults |= dict.fromkeys(frame.index[grid[at].isna()], f"has no {grid[at].name!r}")
    reading.used = [*order, *picks, *attributes.values(), *([] if item is None else [item])]
    if (who := grid.named(*PEOPLE)) is not None and not _varies(grid, who, task):
        reading.answered_by(grid, who)
    return reading


def _options(
    grid: Grid, hints: Hints, varying: list[int], task: Positions, has_worst: bool
) -> tuple[int | None, dict[str, int]]:
    """The column of items, if the options are more than their attributes; and those attributes."""
    stated = {name: grid.find(name) for name in column_names(hints.attributes)}
    places = [at for at in varying if _is_position(grid, at, task)]
    others = [at for at in varying if at not in places and at != grid.named("rank")]
    others = [at for at in others if has_repeats(grid, at) or not _counts_rows(grid, at)]
    item = grid.find(hints.item) if hints.item else grid.named(*ITEMS, among=others)
    if item is None and not stated and (has_worst or len(others) == 1):
        words = [at for at in others if not as_numbers(grid[at], EITHER).mostly_numbers]
        item = next((at for at in words if not _repeats_within(grid, at, task)), None)
    if item is None and not (others or stated):
        item = next(iter(places), None)
    if item is not None:
        own = groups_of(grid, [item])
        others = [at for at in others if not has_worst and (groups_of(grid, [at]) != own).any()]
    attributes = stated or dict(zip(grid.names(others), others, strict=True))
    if item is not None and attributes and _repeats_within(grid, item, task):
        return None, {grid.headings[item].name: item} | attributes
    return item, attributes


def _varies(grid: Grid, at: int, task: Positions) -> bool:
    codes = grid[at].array.codes
    return bool((codes != codes[first_rows(task)][task]).any())


def _repeats_within(grid: Grid, at: int, task: Positions) -> bool:
    return bool(pd.Index(task * (len(task) + 1) + grid[at].array.codes).has_duplicates)


def _is_position(grid: Grid, at: int, task: Positions) -> bool:
    """Whether a column only numbers or letters each task's options."""
    labels = grid[at].array.categories
    is_plain = labels.str.fullmatch(
        r"(?i)((alt|option|concept)[a-z]*[ _]?)?([0-9]{1,3}|[a-z])|none"
    )
    is_short = len(labels) <= np.bincount(task).max()
    is_named = grid.named(*POSITIONS, *ITEMS, among=[at]) is not None
    is_counting = (
        grid[at].array.codes == grid[at].array.codes[pd.Series(task).groupby(task).cumcount()]
    ).all()
    return bool(is_plain.all() and is_short and (is_named or is_counting)) and not _repeats_within(
        grid, at, task
    )


def _counts_rows(grid: Grid, at: int) -> bool:
    return bool((np.diff(as_numbers(grid[at], EITHER).numbers) == 1).all())
