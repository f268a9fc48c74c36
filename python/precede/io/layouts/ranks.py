"""A row per person and a column per item, with ranks in the cells."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from precede._runtime.arrays import Flags, Floats
from precede.errors import Advice, AmbiguousError, are_few, listed
from precede.io.grid import SAMPLE, Grid
from precede.io.layouts.batteries import Battery, batteries, items_of
from precede.io.layouts.evidence import Found, Hints
from precede.io.layouts.rank_patterns import are_rankings, share_of_permutations
from precede.io.layouts.reading import MOST_CODES, Reading
from precede.io.layouts.wording import casts_doubt, is_upside_down, says_rank
from precede.tables.cells import EITHER, as_ranks

OPTIONS = ("question", "columns")

_SIDE_BY_SIDE = re.compile(r"#[0-9]+_[0-9]+$")


def find(grid: Grid, hints: Hints, free: list[int]) -> Iterator[Found]:
    """Rows that use their numbers as ranks are used, and as ratings or codes seldom would be."""
    meaning = "ranks, where 1 is best"
    is_told = hints.layout == "ranks"
    for columns, question, wording in batteries(grid, hints, free):
        if not question and not hints.columns:
            ranked = _ranked(grid, columns, len(columns))
            if (wider := _ranked(grid, columns, max(10, len(columns)))) != ranked:  # a longer scale
                is_plain = ranked and (has_ranks(grid, ranked) or _parts(grid, ranked, False))
                ranked = ranked if is_plain else wider
            columns = ranked
        if len(columns) < 2:
            continue
        is_sure = has_ranks(grid, columns)
        parts = [] if question or hints.columns else _parts(grid, columns, is_sure)
        if len(parts) > 1:
            for part in parts:
                read = partial(_read, grid, part.columns, is_told)
                yield Found(meaning, read, True, part.columns, {}, part.question)
        elif parts and not is_told:
            ask = partial(_ask_which, grid, columns, parts[0].columns)
            yield Found(meaning, ask, True, columns)
        else:
            read = partial(_read, grid, columns, is_told)
            options = {} if question or hints.columns else {"columns": grid.names(columns)}
            yield Found(meaning, read, is_sure, columns, options, question, wording)


def has_ranks(grid: Grid, columns: list[int]) -> bool:
    """Whether some columns can only be a ranking in which 1 is best."""
    headings = [grid.headings[at] for at in columns]
    asked = [f"{each.question or each.name} {each.wording}" for each in headings]
    if all(map(casts_doubt, asked)) or all(_SIDE_BY_SIDE.search(each.name) for each in headings):
        return False
    if any(is_upside_down(value) for at in columns[:3] for value in grid.values(at)[:20]):
        return False  # such as "1 (worst)"
    return are_rankings(_table(grid, columns), all(map(says_rank, asked)))


def _is_code(numbers: Floats, size: int) -> Flags:
    """Which numbers are such as stand for no answer, in a ranking of some size."""
    return (numbers < 1) | (
        np.isin(numbers, (9, 77, 88, 97, 98, 99, 998, 999, 9999)) & (numbers > size + 1)
    )


def _table(grid: Grid, columns: list[int]) -> Floats:
    """The first rows' numbers. Codes for no answer are blank if few, and else out of range."""
    table = np.column_stack([grid.sample(at).numbers for at in columns])
    codes = _is_code(table, len(columns))
    return np.where(codes, np.nan if len(np.unique(table[codes])) <= MOST_CODES else 1e9, table)


def _ranked(grid: Grid, columns: list[int], most: int) -> list[int]:
    """Which of a plain table's columns are items: those that hold ranks, and any between them."""
    shares = {at: _share(grid, at, most) for at in columns}
    ranked = [at for at in columns if shares[at] >= 0.5]
    if len(ranked) < 2:
        return []
    found = [at for at in columns if ranked[0] <= at <= ranked[-1] and shares[at] != 0]
    # A column with no rank is an item too, if it holds the same code or the ranks run that high.
    highest = np.fmax.reduce(_table(grid, ranked), axis=None)
    said = {value for at in ranked for value in grid[at].array.categories[:50]}
    for end, step in ((-1, 1), (0, -1)):
        at = found[end] + step
        while np.isnan(shares.get(at, 0)):
            if not (len(found) < highest or said & {*grid[at].array.categories}):
                break
            found = sorted([*found, at])
            at += step
    return found


def _share(grid: Grid, at: int, most: int) -> float:
    """The share of a column's answers that are ranks up to `most`, or NaN if it has none."""
    ranks, words = grid.sample(at)
    if len(ranks) > most and (np.diff(ranks) == 1).all():  # it counts the rows
        return 0.0
    fitting = (ranks >= 1) & (ranks <= most) & (ranks % 0.5 == 0)
    is_code = _is_code(ranks, most) & (ranks % 1 == 0)
    answers = np.count_nonzero(~np.isnan(ranks) & ~is_code)
    # A few kinds of word among ranks stand for no answer. Any other words are answers.
    if words.any() and not (fitting.any() and grid[at].iloc[:SAMPLE][words].nunique() < MOST_CODES):
        answers += words.sum()
    return float(fitting.sum() / answers) if answers else np.nan


def _parts(grid: Grid, columns: list[int], is_ranking: bool) -> list[Battery]:
    """The rankings among some columns, where all of them together are none, or a worse one."""
    table = _table(grid, columns)
    whole = share_of_permutations(table)
    if is_ranking and whole >= 0.7:
        return []
    stems: dict[str, list[int]] = {}
    for at, name in zip(columns, grid.names(columns), strict=True):
        stems.setdefault(re.sub(r"[_.:][^_.:]*$|(?<=[0-9])[a-z][0-9]*$", "", name), []).append(at)
    found = [Battery(own, stem) for stem, own in stems.items() if 1 < len(own) < len(columns)]
    if found := [part for part in found if has_ranks(grid, part.columns)]:
        return found
    # A small code beside the ranks, such as 1 or 2 for sex, looks like one more item with ties.
    for start, cut in sorted(product(range(4), repeat=2), key=sum)[1:]:
        part = table[:, start : max(start, len(columns) - cut)]
        is_large = 2 * part.shape[1] >= max(4, len(columns)) and len(table) > 2
        if is_large and share_of_permutations(part) >= max(0.9, whole + 0.3) and are_rankings(part):
            return [Battery(columns[start : len(columns) - cut])]
    return []


def _ask_which(grid: Grid, columns: list[int], part: list[int]) -> Reading:
    others = grid.names(at for at in columns if at not in part)
    raise AmbiguousError(
        f"{listed(others)} may be items or other answers",
        [
            Advice("the ranking without them", {"columns": grid.names(part)}),
            Advice("them as items", {"layout": "ranks", "columns": grid.names(columns)}),
        ],
    )


def _read(grid: Grid, columns: list[int], is_told: bool) -> Reading:
    names = items_of(grid, columns)
    answers = [grid.answer(at) for at in columns]
    ranks, words = map(np.column_stack, zip(*(as_ranks(x, EITHER) for x in answers), strict=True))
    blank = (np.isnan(ranks) & ~words).all(axis=1)
    frame = pd.concat(answers, axis=1, keys=names)[~blank]
    what = f"{grid.header.kind} with a column per item, where 1 is best"
    reading = Reading(what, "from_ranks", frame, {}, names, columns, blank=int(blank.sum()))

    if not (odd := (words | _is_code(ranks, len(columns)))[~blank]).any():
        return reading
    codes = sorted(set(frame.to_numpy(object)[odd]))
    reading.offer_as_missing([] if any(map(is_upside_down, codes)) else codes, grid.missing)
    if reading.remedies and not is_told and not are_few(int(odd.any(axis=1).sum()), len(frame)):
        if codes == ["0"] and (odd.sum(axis=1) == 1).all():
            reading.remedies.append(Advice("0 as the best rank", {"layout": "ranks"}))
        row, column = np.argwhere(odd)[0]
        raise AmbiguousError(
            f"column {names[column]!r} holds {frame.iat[row, column]!r} in row {frame.index[row]} "
            f"and not a rank from 1 to {len(names)}",
            reading.remedies,
        )
    return reading
