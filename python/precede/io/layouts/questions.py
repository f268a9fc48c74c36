"""Ranking questions in a table with a row per respondent.

A question takes a column per position, a column per item, or one cell.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from precede._runtime.arrays import Floats
from precede.errors import ReadError, listed
from precede.io.headers import Grid, shortened
from precede.io.layouts import lines, ranks
from precede.io.layouts.reading import Reading
from precede.io.sources import as_text, clean
from precede.tables.cells import EITHER, ORDINAL, as_ranks, rank_of

_NOUN = r"(?:rank(?:ing)?|choice|pref(?:erence)?|place|pos(?:ition)?|pick|top|priority)"
_POSITION = re.compile(
    rf"(?<![^\W_])(?:({ORDINAL})(?![^\W_])|{_NOUN}[\s_#]*([0-9]{{1,4}})(?![-\w]))"
)
_SCORED = re.compile(r"(?<![a-z])(points|score|rating)$", re.IGNORECASE)


class Question(NamedTuple):
    """Some columns that may hold a ranking."""

    name: str
    wording: str
    layout: str
    columns: list[int]
    likely: bool
    """Whether the answers look like rankings, and not like ratings or ticks."""

    def read(self, grid: Grid) -> Reading:
        """The answers."""
        reading = _READERS[self.layout](grid, self.columns)
        reading.description = f"{grid.header.kind} with {reading.description}"
        if self.name:
            reading.description += f", in {shortened(self.name)!r}"
        return reading


def find(grid: Grid, taken: list[int], layout: str | None) -> list[Question]:
    """The questions among the columns that are not `taken`, in one layout or in all."""
    free = [at for at in grid.headings if at not in taken]
    found: list[Question] = []
    for name, search in (("positions", _by_position), ("cell", _in_one_cell), ("ranks", _by_item)):
        if layout in (None, name):
            found += search(grid, free, layout is not None)
            free = [at for at in free if not any(at in q.columns for q in found if q.likely)]
    return sorted(found, key=lambda question: question.columns[0])


def _by_position(grid: Grid, free: list[int], stated: bool) -> Iterator[Question]:
    groups: dict[str, list[tuple[float, int]]] = {}
    for at in free:
        name, question, item, _ = grid.headings[at]
        text = (item or name).casefold()
        found = list(_POSITION.finditer(text))
        if len(found) == 1:
            rest = question or text[: found[0].start()] + text[found[0].end() :]
            rest = rest if question else re.sub(rf"\b{_NOUN}\b|\(.*\)", "", rest)
            groups.setdefault(rest.strip(" -_:"), []).append(
                (rank_of(found[0][1] or found[0][2]) or 0, at)
            )
        elif text.isdecimal() and (stated or ranks.share(grid[at], len(free)) < 0.5):
            groups.setdefault(question, []).append((rank_of(text) or 0, at))
    numbered = {at for places in groups.values() if len(places) > 1 for _, at in places}
    for name, places in groups.items():
        columns = [at for _, at in sorted(places)]
        if len(places) > 1 and sorted(place for place, _ in places) == list(
            range(1, len(places) + 1)
        ):
            values = pd.Series([v for at in columns for v in grid[at].array.categories.tolist()])
            # Columns such as "first run" and "second run" may hold measurements.
            if stated or 2 * values.str.fullmatch(r"-?[0-9]*[.,][0-9]+").sum() < len(values):
                _check_whole(grid, columns, [at for at in free if at not in numbered], set(values))
                yield Question(name, grid.headings[columns[0]].wording, "positions", columns, True)
    if stated and not groups:
        yield Question("", "", "positions", free, True)


def _check_whole(grid: Grid, columns: list[int], others: list[int], items: set[str]) -> None:
    """A neighbour such as "last" is one more position if it never repeats an item of its row."""
    for at in {min(columns) - 1, max(columns) + 1}.intersection(others):
        answers = grid.cells[[*columns, at]][:2000].apply(as_text).astype(object).dropna(subset=at)
        repeats = answers[columns].eq(answers[at], axis=0).any(axis=None)
        words = any(re.search(r"[^\W\d]", item) for item in items)
        if words and answers[at].isin(items).any() and not repeats:
            name = grid.headings[at].name
            raise ReadError(
                f"{name!r} may be one more position: list them, best first, with `columns`"
            )


def _in_one_cell(grid: Grid, free: list[int], stated: bool) -> Iterator[Question]:
    for at in free:
        answers = grid[at].array.categories[:200].tolist()
        arrows = sum(bool(re.search(r"\S\s*>\s*\S", answer)) for answer in answers)
        # Microsoft Forms writes ticked boxes the same way, but a ranking holds every option.
        lists = [frozenset(_listed(answer)) for answer in answers if ";" in answer.rstrip(";")]
        if answers and 2 * max(arrows, len(lists)) >= len(answers):
            likely = bool(arrows) or stated or (len(lists) == len(answers) and len(set(lists)) == 1)
            yield Question(grid.headings[at].name, grid.headings[at].wording, "cell", [at], likely)


def _by_item(grid: Grid, free: list[int], stated: bool) -> Iterator[Question]:
    groups: dict[str, list[int]] = {}
    for at in free:
        groups.setdefault(grid.headings[at].question, []).append(at)
    for name, columns in groups.items():
        if not name:
            columns = (
                ranks.item_columns(grid, columns, stated) if grid.header.kind == "a table" else []
            )
        if len(columns) > 1:
            scored = all(_SCORED.search(grid.headings[at].name) for at in columns)
            likely = stated or (not scored and ranks.look_like_rankings(_rank_table(grid, columns)))
            yield Question(name, grid.headings[columns[0]].wording, "ranks", columns, likely)


def _read_positions(grid: Grid, columns: list[int]) -> Reading:
    return Reading.of_positions("a column per position", grid.cells[columns])


def _read_cell(grid: Grid, columns: list[int]) -> Reading:
    answers = grid[columns[0]].array
    arrows = answers.categories.str.contains(">", regex=False).mean() >= 0.5
    parsed = [
        lines.split(text) if arrows else [[x] for x in _listed(text)] for text in answers.categories
    ]
    rows = zip(grid.cells.index, answers.codes.tolist(), strict=True)
    lists = {row: parsed[code] for row, code in rows if code >= 0}
    reading = Reading.of_lists("a ranking in one cell", lists)
    reading.used, reading.blank = columns, int(answers.isna().sum())
    return reading


def _read_ranks(grid: Grid, columns: list[int]) -> Reading:
    names = pd.Index([grid.headings[at].item or grid.headings[at].name for at in columns])
    if names.has_duplicates:
        raise ReadError(f"more than one column ranks {listed(names[names.duplicated()].unique())}")
    blank = np.isnan(_rank_table(grid, columns)).all(axis=1)
    frame = grid.cells.loc[~blank, columns].set_axis(names, axis=1)
    what = "a column per item, where 1 is best"
    return Reading(what, "from_ranks", frame, {}, names, columns, blank=int(blank.sum()))


def _rank_table(grid: Grid, columns: list[int]) -> Floats:
    """Ranks, with NaN for a blank and 0 for a word."""
    parsed = (as_ranks(grid.cells[at], EITHER) for at in columns)
    return np.column_stack([np.where(words, 0, numbers) for numbers, words in parsed])


def _listed(answer: str) -> list[str]:
    return [clean(label) for label in answer.removesuffix(";").split(";")]


_READERS = {"positions": _read_positions, "cell": _read_cell, "ranks": _read_ranks}
