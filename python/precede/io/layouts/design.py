"""Answers that name a position in each task, with a design file that says what each task showed.

This is how Sawtooth's programs write conjoint and MaxDiff studies.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from precede.errors import ReadError, listed
from precede.io.formats import side_source
from precede.io.grid import Grid
from precede.io.layouts.evidence import Found, Hints
from precede.io.layouts.numbered import runs
from precede.io.layouts.reading import BEST, ITEM, ORDER, WORST, Reading
from precede.io.layouts.vocabulary import BEST_AND_WORST, ITEMS, PEOPLE, POSITIONS, TASKS
from precede.tables.cells import EITHER, as_numbers
from precede.tables.encoding import NONE
from precede.tables.frames import column_names
from precede.tables.words import key

OPTIONS = ("design", "question", "answers")

_VERSION, _TASK, _POSITION, _ROW = range(10, 14)
"""More names for a frame's own columns, beside `ORDER`, `ITEM`, `BEST` and `WORST`."""
_VERSIONS = ("version", "block", "versión", "versione")
_PICKS = {
    word: pick for pair in BEST_AND_WORST for word, pick in zip(pair, (BEST, WORST), strict=True)
}
_MARKERS = {*_PICKS, *TASKS, "random", "ran", "fixed", "fix", "choice"}


class Answer(NamedTuple):
    """What a column of answers is for."""

    task: int
    is_fixed: bool
    pick: int | None
    """`BEST` or `WORST`; or None for a follow-up, which asks if the choice would be bought."""


def find(grid: Grid, hints: Hints, free: list[int]) -> Iterator[Found]:
    """Numbered columns of answers, such as `Task1`, `Q_Random1`, `B1` or `MXD_1_w`."""
    if hints.design is None:
        if hints.layout:
            raise ReadError("name the file that says what each task showed with `design`")
        return
    exercises = _exercises(grid, free)
    if not exercises:
        raise ReadError(f"{grid.source.name} has no answers under headings such as Task1 or B1")
    for (name, is_marked), answers in exercises.items():
        read = partial(_read, grid, hints, name, answers)
        yield Found("answers to a design", read, is_marked, question=name)


def has_answers(grid: Grid) -> bool:
    """Whether a file has several columns that are headed as tasks."""
    return any(marked and len(own) > 1 for (_, marked), own in _exercises(grid, grid.own).items())


def is_design(grid: Grid) -> bool:
    """Whether a file's first columns are a version and a task."""
    return (grid.named(*_VERSIONS), grid.named(*TASKS)) == tuple(grid.own[:2])


def _exercises(grid: Grid, free: list[int]) -> dict[tuple[str, bool], dict[int, Answer]]:
    """Numbered columns by their exercise's name, and whether their headings mark them as tasks."""
    found: dict[tuple[str, bool], dict[int, Answer]] = {}
    for at in free:
        words = grid.words(at)
        numbers = [place for place, word in enumerate(words) if word.isdecimal() and len(word) < 5]
        if not numbers or words[0] == "sys":
            continue
        head, tail = words[: numbers[-1]], words[numbers[-1] + 1 :]
        if set(tail) <= {*_PICKS, "none"}:
            pick = next((_PICKS[word] for word in (*tail, *head[::-1]) if word in _PICKS), BEST)
            task = int(words[numbers[-1]])
            is_fixed = "fixed" in head or "fix" in head
            name = "".join(word for word in head if word not in _MARKERS)
            own = found.setdefault((name, bool(_MARKERS & {*head, *tail})), {})
            own[at] = Answer(task, is_fixed, None if "none" in words else pick)
    return found


def _design(hints: Hints, decimal: str | None) -> tuple[pd.DataFrame, list[str], list[str]]:
    """A row per version, task and position; its attributes; and those of them that are levels."""
    grid = Grid(side_source(hints.design, "the design"), decimal)
    grid.check_width()
    version, task = grid.named(*_VERSIONS), grid.named(*TASKS)
    if task is None:
        raise ReadError(f"the design {grid.source.name} has no column headed Task or Set")
    keys = {_VERSION: version, _TASK: task, _POSITION: grid.named(*POSITIONS)}
    numbers = {
        name: as_numbers(grid[at], EITHER).numbers for name, at in keys.items() if at is not None
    }
    frame = pd.DataFrame({_VERSION: 1.0} | numbers, grid.cells.index)
    if (blank := frame.isna().any(axis=1)).any():
        raise ReadError(
            f"row {blank.idxmax()} of {grid.source.name} has no version, task or concept"
        )
    others = [at for at in grid.own if at not in keys.values()]
    if not others:
        raise ReadError(f"the design {grid.source.name} has no items or attributes")
    attributes: dict[str, int] = {}
    if _POSITION not in frame and not frame.duplicated().any():  # a row per task
        others = next((run.columns for run in runs(grid, Hints(), others)), others)
        shown = [frame.join(grid[at].astype(object).rename(ITEM)) for at in others]
        frame = pd.concat(shown, keys=range(1, len(shown) + 1), names=[_POSITION, None])
        frame = frame.reset_index(level=0).dropna(subset=ITEM)
    else:
        if _POSITION not in frame:
            frame[_POSITION] = frame.groupby([_VERSION, _TASK]).cumcount() + 1
        if (item := grid.named(*ITEMS, among=others)) is not None:
            frame[ITEM] = grid[item].astype(object)
        stated = {name: grid.find(name) for name in column_names(hints.attributes)}
        attributes = stated or {grid.headings[at].name: at for at in others if at != item}
        frame = frame.join(grid.typed(attributes))
    if (twice := frame.duplicated([_VERSION, _TASK, _POSITION])).any():
        raise ReadError(f"row {twice.idxmax()} of {grid.source.name} repeats a concept of its task")
    levels = [name for name in attributes if _is_levels(frame[name])]
    frame[levels] = frame[levels].astype("category")
    return frame.astype({_POSITION: float}), list(attributes), levels


def _is_levels(column: pd.Series) -> bool:
    """Sawtooth numbers an attribute's levels from 1, and writes 0 where it does not apply."""
    values = set(column.dropna()) - {0}
    return column.dtype.kind in "if" and values == set(range(1, len(values) + 1))


def _versions(grid: Grid, exercise: str, design: pd.DataFrame) -> tuple[np.ndarray, list[int]]:
    """Each row's version, and the column that gave it."""
    found = [
        at for at in grid.own if any(word in key(grid.headings[at].name) for word in _VERSIONS)
    ]
    found = [at for at in found if key(grid.headings[at].name).endswith(exercise)] or found
    found = found or column_names(grid.named("ver", "vers"))
    versions = design[_VERSION][design[_VERSION] != 0].unique()
    if len(found) == 1 and (len(versions) > 1 or grid[found[0]].nunique() == 1):
        return as_numbers(grid[found[0]], EITHER).numbers, found
    if len(versions) > 1:
        raise ReadError(
            f"the design has {len(versions):,} versions, so {grid.source.name} needs one column "
            "headed version"
        )
    return np.full(len(grid.cells), versions[0] if len(versions) else 0), []


def _read(grid: Grid, hints: Hints, exercise: str, answers: dict[int, Answer]) -> Reading:
    design, attributes, levels = _design(hints, grid.decimal)
    versions, used = _versions(grid, exercise, design)
    tasks, faults = _tasks(grid, answers, versions, design)
    picks = [pick for pick in (BEST, WORST) if pick in tasks]
    answered = tasks[picks].notna().any(axis=1)
    frame = tasks[answered].merge(design, "left", on=[_VERSION, _TASK])
    lacking = frame.loc[frame[_POSITION].isna(), [_ROW, _VERSION, _TASK]]
    for row, version, task in lacking.to_numpy():
        faults[int(row)] = f"answers task {task:g} of version {version:g}, which the design lacks"
    frame = frame.dropna(subset=_POSITION)

    count = frame.groupby(ORDER)[_POSITION].transform("max")
    has_none = picks == [BEST] and (frame[BEST] == count + 1).any()
    by = frame[_POSITION]
    if ITEM in frame and hints.answers != "positions":
        items = pd.Series(as_numbers(frame[ITEM], EITHER).numbers, frame.index)
        is_past = frame[picks].gt(count, axis=0).any(axis=None)
        if hints.answers or (is_past and _is_shown(frame, picks, items).mean() >= 0.95):
            by, has_none = items, False
    if has_none:
        nothing = frame.loc[frame[_POSITION] == count, [ORDER, _ROW, _POSITION, *picks]]
        nothing[_POSITION] += 1
        if ITEM in frame:
            nothing[ITEM] = NONE
        frame = pd.concat([frame, nothing], ignore_index=True).sort_values([ORDER, _POSITION])
        by = frame[_POSITION]
    for row in frame.loc[~_is_shown(frame, picks, by), _ROW]:
        faults[row] = "has an answer that is none of its task's options"
    frame[picks] = frame[picks].eq(by, axis=0)

    kind = "best-worst answers" if WORST in picks else "choices"
    what = f"{kind} in {tasks[ORDER].nunique() // len(grid.cells)} tasks of a design"
    frame = frame.set_axis(frame[_ROW].to_numpy())
    reading = Reading.of_choices(what, frame, attributes, np.ones(len(frame), bool))
    reading.faults = faults
    reading.used = [*answers, *used]
    reading.blank = int((~answered).sum())
    given = np.unique(tasks[picks])
    reading.offer_as_missing(given[(given < 1) | (given == 99)].tolist(), grid.missing)
    if levels:
        reading.notes.append(f"The numbers in {listed(levels, 12)} are levels, and so categories.")
    if has_none:
        reading.notes.append("An answer past the last concept is the choice of none.")
    if follow_ups := [at for at, answer in answers.items() if answer.pick is None]:
        reading.notes.append(
            f"Left out the follow-up questions {listed(grid.names(follow_ups), 3)}."
        )
    who = grid.named(*PEOPLE)
    if who is None and grid.own[0] not in reading.used:
        who = grid.own[0]
    reading.answered_by(grid, who, is_row=True)
    return reading


def _tasks(
    grid: Grid, answers: dict[int, Answer], versions: np.ndarray, design: pd.DataFrame
) -> tuple[pd.DataFrame, dict[int, str]]:
    """A row per respondent and task, with its answers; and the rows that hold a word instead."""
    random = set(design[_TASK][design[_VERSION] != 0])
    parts: dict[tuple[bool, int], dict[int, np.ndarray]] = {}
    faults: dict[int, str] = {}
    for at, (task, is_fixed, pick) in answers.items():
        if pick is not None:
            numbers, words = as_numbers(grid.answer(at), EITHER)
            parts.setdefault((is_fixed or task not in random, task), {})[pick] = numbers
            fault = f"has no number in {grid.headings[at].name!r}"
            faults |= dict.fromkeys(grid.cells.index[words], fault)
    if not any(BEST in picks for picks in parts.values()):
        raise ReadError(f"{grid.source.name} has no column for what was chosen")
    rows = np.arange(len(grid.cells))
    frames = [
        pd.DataFrame(
            {ORDER: rows * len(parts) + number, _ROW: grid.cells.index, _TASK: float(task)}
            | {_VERSION: 0.0 if is_fixed else versions}
            | picks
        )
        for number, ((is_fixed, task), picks) in enumerate(parts.items())
    ]
    return pd.concat(frames, ignore_index=True).sort_values(ORDER), faults


def _is_shown(frame: pd.DataFrame, picks: list[int], by: pd.Series) -> pd.Series:
    """For each option, whether all the picks of its task are among that task's values `by`."""
    fits = frame[picks].eq(by, axis=0) | frame[picks].isna()
    return fits.groupby(frame[ORDER]).transform("any").all(axis=1)
