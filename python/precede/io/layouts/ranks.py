"""A row per person and a column per item, with ranks in the cells."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from precede._runtime.arrays import Flags, Floats
from precede.errors import Advice, AmbiguousError, ReadError, are_few, listed
from precede.io.grid import SAMPLE, Grid
from precede.io.layouts.evidence import Found, Hints, beyond_chance, has_no_repeat
from precede.io.layouts.reading import MOST_CODES, Reading
from precede.io.layouts.vocabulary import COUNTS, ORDERS, PEOPLE
from precede.io.layouts.wording import casts_doubt, is_upside_down, says_rank
from precede.tables.cells import EITHER, distinct_ranks
from precede.tables.frames import column_names
from precede.tables.words import key

OPTIONS = ("question", "columns")

_NOT_ITEMS = {*ORDERS, *PEOPLE, *COUNTS, "", "no", "row", "index"}
_SIDE_BY_SIDE = re.compile(r"#[0-9]+_[0-9]+$")


class Battery(NamedTuple):
    """Columns that may be one question, with an item in each."""

    columns: list[int]
    question: str = ""
    wording: str = ""


def find(grid: Grid, hints: Hints, free: list[int]) -> Iterator[Found]:
    """Rows that use their numbers as ranks are used, and as ratings or codes seldom would be."""
    meaning, is_told = "ranks, where 1 is best", hints.layout == "ranks"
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
        for part in parts if len(parts) > 1 else ():
            read = partial(_read, grid, part.columns, is_told)
            yield Found(meaning, read, True, part.columns, {}, part.question)
        if len(parts) == 1 and not is_told:
            yield Found(
                meaning, partial(_ask_which, grid, columns, parts[0].columns), True, columns
            )
        elif len(parts) <= 1:
            read = partial(_read, grid, columns, is_told)
            options = {} if question or hints.columns else {"columns": grid.names(columns)}
            yield Found(meaning, read, is_sure, columns, options, question, wording)


def batteries(grid: Grid, hints: Hints, free: list[int]) -> list[Battery]:
    """The questions that have a column per item. A plain table's other columns are one more."""
    if columns := [grid.find(name) for name in column_names(hints.columns)]:
        return [Battery(columns)] if set(columns) <= set(free) or hints.layout else []
    groups: dict[str, list[int]] = {}
    for at in free:
        name, question, *_ = grid.headings[at]
        if question or (grid.header.kind == "a table" and key(name) not in _NOT_ITEMS):
            groups.setdefault(question, []).append(at)
    return [
        Battery(columns, name, grid.headings[columns[0]].wording if name else "")
        for name, columns in groups.items()
    ]


def items_of(grid: Grid, columns: list[int]) -> pd.Index:
    """The labels that some columns stand for. In an SPSS file they are the variables' labels."""
    headings, is_plain = [grid.headings[at] for at in columns], grid.header.kind == "a table"
    names = pd.Index([each.item or each.wording * is_plain or each.name for each in headings])
    if names.has_duplicates:
        raise ReadError(f"more than one column ranks {listed(names[names.duplicated()].unique())}")
    return names


def has_ranks(grid: Grid, columns: list[int]) -> bool:
    """Whether some columns can only be a ranking in which 1 is best."""
    headings = [grid.headings[at] for at in columns]
    asked = [f"{each.question or each.name} {each.wording}" for each in headings]
    if all(map(casts_doubt, asked)) or all(_SIDE_BY_SIDE.search(each.name) for each in headings):
        return False
    if any(is_upside_down(value) for at in columns[:3] for value in grid.values(at)[:20]):
        return False  # such as "1 (worst)"
    return are_rankings(_table(grid, columns), all(map(says_rank, asked)))


def are_rankings(table: Floats, is_named: bool = False) -> bool:
    """Whether rows of numbers are rankings. If the question `is_named` one, less is needed.

    >>> are_rankings(np.array([[1, 2, 3], [3, 1, 1]])), are_rankings(np.array([[3, 3, 2.0]] * 2))
    (True, False)
    """
    table = table[~np.isnan(table).all(axis=1)]
    counts = np.count_nonzero(~np.isnan(table), axis=1)
    compares, size = counts > 1, table.shape[1]
    if not compares.any():
        return False
    # A ticked box may hold its column's own number, and a code may be the same in every row.
    varies = (np.fmax.reduce(table) > np.fmin.reduce(table)).any()
    if not (varies or ((counts == size).all() and (size > 2 or is_named or len(table) == 1))):
        return False
    beyond = (table > size).any(axis=1)
    strict = has_no_repeat(table) & ~beyond
    exact, tied = strict & (np.fmin.reduce(table, axis=1) == 1), _ties_skip(table) & ~strict
    if is_named and (strict | tied)[compares].mean() >= 0.5:
        return True
    is_valid = exact | tied | (beyond & are_few(int(beyond.sum()), len(table)))
    if size == 2:  # any two codes of 1 and 2 differ half the time
        is_plain = exact.all() and (compares.sum() > 11 or 2 * compares.sum() > len(table))
    else:
        is_plain = exact[compares].mean() >= (0.5 if is_valid.all() else 0.9)
    if is_plain:
        return True
    return any(
        rule(table[compares]).mean() >= share and beyond_chance(table[compares], rule, 1e-5)
        for rule, share in ((_is_strict, 0.5), (_ties_skip, 0.8), (_ties_go_on, 0.95))
    )


def _is_strict(table: Floats) -> Flags:
    return (
        has_no_repeat(table)
        & (np.fmin.reduce(table, axis=1) == 1)
        & ~(table > table.shape[1]).any(axis=1)
    )


def _ties_skip(table: Floats) -> Flags:
    """The rows of two levels or more that go 1, 1, 3 or 1.5, 1.5, 3."""
    ranks = pd.DataFrame(table)
    ways = (ranks.rank(axis=1, method=method).to_numpy() for method in ("min", "average"))
    fits = [(np.isnan(table) | (table == way)).all(axis=1) for way in ways]
    return (fits[0] | fits[1]) & (np.fmax.reduce(table, axis=1) > np.fmin.reduce(table, axis=1))


def _ties_go_on(table: Floats) -> Flags:
    """The rows of three levels or more that go 1, 1, 2, 3."""
    steps = np.nan_to_num(np.diff(np.sort(table, axis=1), prepend=0))
    return np.isin(steps, (0, 1)).all(axis=1) & (steps.sum(axis=1) > min(2, table.shape[1] - 1))


def _is_code(numbers: Floats, size: int) -> Flags:
    """Which numbers are such as stand for no answer, in a ranking of some size."""
    return (numbers < 1) | (
        np.isin(numbers, (9, 77, 88, 97, 98, 99, 998, 999, 9999)) & (numbers > size + 1)
    )


def _table(grid: Grid, columns: list[int]) -> Floats:
    """Some rows' numbers, with a blank for each word or code if there are only a few kinds."""
    table = np.column_stack([grid.sample(at).numbers for at in columns])
    codes = _is_code(table, len(columns))
    return np.where(codes, np.nan if len(np.unique(table[codes])) <= MOST_CODES else 1e9, table)


def _ranked(grid: Grid, columns: list[int], most: int) -> list[int]:
    """Which of a plain table's columns are items: those that hold ranks, and any between them."""
    shares = {at: _share(grid, at, most) for at in columns}
    if len(ranked := [at for at in columns if shares[at] >= 0.5]) < 2:
        return []
    found = [at for at in columns if ranked[0] <= at <= ranked[-1] and shares[at] != 0]
    # A column with no rank is an item too, if it holds the same code or the ranks run that high.
    highest = np.fmax.reduce(_table(grid, ranked), axis=None)
    said = {value for at in ranked for value in grid[at].array.categories[:50]}
    for end, step in ((-1, 1), (0, -1)):
        while np.isnan(shares.get(at := found[end] + step, 0)):
            if not (len(found) < highest or said & {*grid[at].array.categories}):
                break
            found = sorted([*found, at])
    return found


def _share(grid: Grid, at: int, most: int) -> float:
    """The share of a column's answers that are ranks up to `most`, or NaN if it has none."""
    ranks, words = grid.sample(at)
    if len(ranks) > most and (np.diff(ranks) == 1).all():  # it counts the rows
        return 0.0
    fitting = (ranks >= 1) & (ranks <= most) & (ranks % 0.5 == 0)
    is_coded = (
        words.any() and fitting.any() and grid[at].iloc[:SAMPLE][words].nunique() < MOST_CODES
    )
    answers = (
        (words & (not is_coded)) | ~(np.isnan(ranks) | (_is_code(ranks, most) & (ranks % 1 == 0)))
    ).sum()
    return float(fitting.sum() / answers) if answers else np.nan


def _parts(grid: Grid, columns: list[int], is_ranking: bool) -> list[Battery]:
    """The rankings among some columns, where all of them together are none, or a worse one."""
    table = _table(grid, columns)
    whole = _share_of_permutations(table)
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
        if (
            is_large
            and _share_of_permutations(part) >= max(0.9, whole + 0.3)
            and are_rankings(part)
        ):
            return [Battery(columns[start : len(columns) - cut])]
    return []


def _share_of_permutations(table: Floats) -> float:
    """The share of the rows that use each rank once, as far as they go."""
    table = np.sort(table[~np.isnan(table).all(axis=1)], axis=1)
    exact = (np.isnan(table) | (table == np.arange(1, table.shape[1] + 1))).all(axis=1)
    return float(exact.mean()) if len(table) else 0.0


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
    parsed, blank = (
        [distinct_ranks(each, EITHER) for each in answers],
        np.ones(len(grid.cells), bool),
    )
    for coded, (ranks, words) in parsed:
        blank[blank] = (np.isnan(ranks) & ~words)[coded[blank]]
    frame = pd.concat(answers, axis=1, keys=names)
    frame = frame[~blank] if blank.any() else frame
    what = f"{grid.header.kind} with a column per item, where 1 is best"
    reading = Reading(what, "from_ranks", frame, {}, names, columns, blank=int(blank.sum()))

    kinds = [(coded, words | _is_code(ranks, len(columns))) for coded, (ranks, words) in parsed]
    if not any(is_odd.any() for _, is_odd in kinds):
        return reading
    odd = np.column_stack([is_odd[coded] for coded, is_odd in kinds])[~blank]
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
