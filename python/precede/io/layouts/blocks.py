"""Best-worst tasks as Qualtrics holds them: a question per task, with a column per item."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from precede._runtime.arrays import Flags
from precede.errors import Advice, AmbiguousError, ReadError, listed
from precede.io.grid import Grid
from precede.io.layouts.batteries import Battery, batteries, items_of
from precede.io.layouts.evidence import Found, Hints
from precede.io.layouts.reading import BEST, ITEM, ORDER, WORST, Reading
from precede.io.layouts.vocabulary import BEST_AND_WORST, EXTREMES, PEOPLE
from precede.tables.cells import is_gap, plain
from precede.tables.words import key, words_in

OPTIONS = ("question", "best", "worst")

_NO_ANSWER = ("0", "-99")
_ALL_SHOWN = "With no display order in the file, a task is taken to have shown all of its items."


def find(grid: Grid, hints: Hints, free: list[int]) -> Iterator[Found]:
    """Questions over shared items, in each of which a row has two codes, once each."""
    exercises: list[list[Battery]] = []
    for block in batteries(grid, Hints(), free):
        if block.question and len(block.columns) > 2 and _has_two_picks(grid, block.columns):
            sharing = [each for each in exercises if _items(grid, each) & _items(grid, [block])]
            exercises = [each for each in exercises if each not in sharing]
            exercises.append(sorted([block, *(other for each in sharing for other in each)]))
    for blocks in exercises:
        columns = [at for block in blocks for at in block.columns]
        codes = _codes(grid, columns)
        _, question, wording = blocks[0]
        words = {*words_in(" ".join([question, wording, *codes]))}
        is_worded = any({best, worst} <= words for best, worst in EXTREMES)
        # One question in which two items have a 1 and a 2 is a top two, unless it says otherwise.
        is_sure = is_worded or len(blocks) > 1 or hints.best is not None
        if len(codes) == 2 and (is_sure or hints.layout):
            read = partial(_read, grid, hints, blocks, codes, is_worded)
            yield Found("best-worst tasks", read, is_sure, columns, {}, question, wording)


def _items(grid: Grid, blocks: list[Battery]) -> set[str]:
    return {grid.headings[at].item for block in blocks for at in block.columns}


def _codes(grid: Grid, columns: list[int]) -> list[str]:
    said = {value for at in columns for value in grid.values(at)[:9]}
    return sorted(code for code in said if code not in _NO_ANSWER and not is_gap(code))


def _marks(grid: Grid, columns: list[int], code: str) -> Flags:
    return np.column_stack([grid[at] == code for at in columns])


def _has_two_picks(grid: Grid, columns: list[int]) -> bool:
    if len(codes := _codes(grid, columns)) != 2:
        return False
    counts = np.array([_marks(grid, columns, code).sum(axis=1) for code in codes])
    counts = counts[:, counts.any(axis=0)]
    return bool(
        (counts <= 1).all(axis=0).mean() >= 0.95 and (counts == 1).all(axis=0).mean() >= 0.6
    )


def _other(codes: list[str], code: str | None) -> str:
    """The other of two codes."""
    return codes[1] if codes[0] == code else codes[0]


def _best_code(hints: Hints, blocks: list[Battery], codes: list[str], is_worded: bool) -> str:
    best, worst = (None if code is None else str(plain(code)) for code in (hints.best, hints.worst))
    if {best, worst} - {None, *codes} or (best is not None and best == worst):
        raise ReadError(f"`best` and `worst` must each be one of the codes {listed(codes)}")
    if best or worst:
        return best or _other(codes, worst)
    for first, second in (codes, codes[::-1]):
        if any(b in words_in(first) and w in words_in(second) for b, w in BEST_AND_WORST):
            return first
    readings = [Advice(f"{code!r} as the best", {"best": code}) for code in codes]
    if not is_worded and codes == ["1", "2"]:
        ranking = {"layout": "ranks", "question": blocks[0].question}
        readings.append(Advice("a question's top two", ranking))
    raise AmbiguousError(
        f"best-worst tasks hold {listed(codes)}, and either may mean best", readings
    )


def _shown(grid: Grid, block: Battery) -> Flags | None:
    """Which items each row saw: by the display order, or by a code for "seen but unanswered"."""
    ids = [grid.headings[at].name.rpartition("_")[2] for at in block.columns]
    labels = items_of(grid, block.columns)
    tag = re.escape(block.question.lower())
    orders = {at: each.name.lower() for at, each in grid.headings.items() if each.is_display_order}
    by_item = {
        m[1]: at for at, name in orders.items() if (m := re.fullmatch(f"{tag}_do_([0-9]+)", name))
    }
    if {*ids} <= {*by_item}:
        return np.column_stack([grid[by_item[each]].notna() for each in ids])
    for at in (at for at, name in orders.items() if re.fullmatch(f"do-q-{tag}|{tag}_do", name)):
        lists = [set(map(str.strip, each.split("|"))) for each in grid[at].array.categories]
        names = list(zip(ids, labels, strict=True))
        shown = [[bool(own & {*both}) for both in names] for own in lists]
        return np.array([*shown, [True] * len(ids)])[grid[at].array.codes]
    if any(code in grid[at].array.categories for at in block.columns for code in _NO_ANSWER):
        return grid.cells[block.columns].notna().to_numpy()
    return None


def _read(
    grid: Grid, hints: Hints, blocks: list[Battery], codes: list[str], is_worded: bool
) -> Reading:
    best = _best_code(hints, blocks, codes, is_worded)
    frames = []
    faults: dict[int, str] = {}
    notes: list[str] = []
    for number, block in enumerate(blocks):
        first = _marks(grid, block.columns, best)
        last = _marks(grid, block.columns, _other(codes, best))
        if (shown := _shown(grid, block)) is None:
            shown = np.ones_like(first)
            notes = [_ALL_SHOWN]
        unseen = grid.cells.index[((first | last) & ~shown).any(axis=1)]
        faults |= dict.fromkeys(unseen, f"picks an item that {block.question!r} did not show")
        row, item = np.nonzero(shown)
        columns = {ORDER: row * len(blocks) + number, ITEM: items_of(grid, block.columns)[item]}
        columns |= {BEST: first[shown], WORST: last[shown]}
        frames.append(pd.DataFrame(columns, grid.cells.index[row]))
    frame = pd.concat(frames).sort_values(ORDER, kind="stable")
    what = f"{grid.header.kind} with {len(blocks)} best-worst tasks, where {best!r} is the best"
    reading = Reading.of_choices(what, frame, [], (frame[BEST] | frame[WORST]).to_numpy())
    reading.faults = faults
    reading.used = [at for block in blocks for at in block.columns]
    reading.notes += notes
    worded = [at for at in grid.own if key(grid.headings[at].wording) == "responseid"]
    reading.answered_by(grid, next(iter(worded), grid.named(*PEOPLE)), is_row=True)
    return reading
