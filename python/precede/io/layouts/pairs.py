"""A row per comparison: two sides, and a winner, two scores or counts of wins."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from precede.errors import Advice, AmbiguousError, ParameterError, ReadError, listed
from precede.io.grid import Grid
from precede.io.layouts.evidence import Found, Hints
from precede.io.layouts.reading import Reading
from precede.io.layouts.sides import (
    GROUNDS,
    SIDES,
    Result,
    Sides,
    names_the_loser,
    results_of,
    rival_scores,
    sides_of,
    ties_of,
)
from precede.orders.data.outcomes import left_shares
from precede.tables.cells import as_flags, is_gap
from precede.tables.frames import column_names
from precede.tables.words import key

OPTIONS = ("left", "right", "winner", "scores", "wins", "outcomes", "advantage", "neutral")

_UNPLAYED = re.compile(
    r"(?i)scheduled|timed|postponed|cancell?ed|upcoming|not[ _]?(started|played)|fixture|ns|tbd"
)
_BY_GROUND = {"H": 1.0, "D": 0.5, "A": 0.0}


def find(grid: Grid, hints: Hints, free: list[int]) -> Iterator[Found]:
    """Headings that differ as two sides' do, and others that name a result."""
    if sum(bool(each) for each in (hints.winner or hints.outcomes, hints.scores, hints.wins)) > 1:
        raise ParameterError("give the results as one of `winner`, `scores` and `wins`")
    for sides in sides_of(grid, hints):
        for result in results_of(grid, hints, sides):
            is_open = result.kind == "scores" and result.is_named and not hints.scores
            rivals = rival_scores(grid, sides, result.columns) if is_open else []
            for each in (result, *(Result("scores", both) for both in rivals)):
                read = partial(_read, grid, hints, sides, each)
                options = _arguments(grid, sides, each)
                yield Found(_described(grid, sides, each), read, each.is_named, grid.own, options)
            if result.is_named:
                return


def _arguments(grid: Grid, sides: Sides, result: Result) -> dict[str, Any]:
    left, right, *names = grid.names([*sides[:2], *result.columns])
    return {
        "left": left,
        "right": right,
        result.kind: names[0] if result.kind == "winner" else names,
    }


def _described(grid: Grid, sides: Sides, result: Result) -> str:
    left, right, *names = grid.names([*sides[:2], *result.columns])
    what = f"pairs of {left!r} and {right!r}"
    if result.kind == "scores":
        return f"{what}, where {left!r} wins if {names[0]!r} is higher than {names[1]!r}"
    return what if names == [left] else f"{what}, decided by {listed(names)}"


def _read(grid: Grid, hints: Hints, sides: Sides, result: Result) -> Reading:
    frame = grid.frame(sides[:2])
    arguments = _arguments(grid, sides, result)
    if result.kind == "winner":
        winner, name = result.columns[0], arguments["winner"]
        _check_direction(grid, hints, sides, winner)
        frame[name] = grid.answer(winner)
        outcomes = hints.outcomes or _outcomes(grid, sides, winner)
        if not outcomes and _is_reversed(grid, sides, winner):
            frame[name], outcomes = _reversed(frame, name)
        arguments["outcomes"] = outcomes
    else:
        numbers = _tallies(grid, result.columns)
        frame = frame.assign(**numbers)
        arguments[result.kind] = numbers.columns.tolist()
    labels = grid[sides.left].array.categories.union(grid[sides.right].array.categories)
    used = [*sides[:2], *result.columns]
    reading = Reading(_described(grid, sides, result), "from_pairs", frame, arguments, labels, used)

    _drop_unplayed(grid, reading)
    if result.columns == [sides.left] or (arguments.get("outcomes") and not hints.outcomes):
        _add_draws(grid, reading)
    if sides.words and sides.words[1].startswith("opp") and _is_mirrored(grid, sides):
        reading.notes.append("Each game seems to stand twice, once for each side: keep just one.")
    _add_attributes(grid, hints, sides, reading)
    is_home = sides.words in GROUNDS and sides.left not in result.columns
    if hints.advantage or (hints.advantage is None and (is_home or hints.neutral)):
        _add_advantage(grid, hints, reading)
    elif hints.neutral:
        raise ParameterError("`neutral` has no use without `advantage`")
    elif sides.words and sides.words[::-1] in GROUNDS:
        reading.notes.append("The home side is not `left`, so its advantage is not learned.")
    return reading


def _tallies(grid: Grid, columns: list[int]) -> pd.DataFrame:
    """Each side's scores or wins, and all kinds of tie as one column."""
    names = grid.names(columns[:3])
    if names[0] == names[1]:
        names[1] += " (right)"
    table = grid.numbers(dict(zip(names, columns, strict=False)))
    if len(columns) > 3:
        ties = (as_flags(grid.answer(at)) for at in columns[2:])
        table[names[2]] = sum(np.where(words, -np.inf, np.nan_to_num(n)) for n, words in ties)
    return table


def _add_draws(grid: Grid, reading: Reading) -> None:
    """Beside `winner` and `loser`, or `home_win`, a flag may say that neither side won."""
    flags = (at for at in ties_of(grid) if at not in reading.used and grid.is_flags(at))
    if (flag := next(flags, None)) is None:
        return
    name = grid.headings[flag].name
    drawn = as_flags(grid[flag]).numbers == 1
    outcomes = reading.arguments["outcomes"]
    winners = reading.frame[reading.arguments["winner"]] if outcomes else "left"
    reading.frame[name] = np.where(drawn, "tie", winners)
    outcomes = (outcomes or {"left": "left"}) | {"tie": "tie"}
    reading.arguments |= {"winner": name, "outcomes": outcomes}
    reading.used.append(flag)


def _drop_unplayed(grid: Grid, reading: Reading) -> None:
    """A fixture may stand at 0 to 0 until it is played."""
    if (status := grid.named("status", "state", "matchstatus")) is not None:
        unplayed = grid[status].isin([*filter(_UNPLAYED.fullmatch, grid.values(status))])
        if unplayed.any():
            results = reading.frame.columns[2:]
            reading.frame[results] = reading.frame[results].mask(unplayed, axis=0)
            reading.notes.append(f"Left out {unplayed.sum():,} games that were not played.")
            reading.used.append(status)


def _is_reversed(grid: Grid, sides: Sides, winner: int) -> bool:
    """Whether a column names the loser, or says whether the right side won or lost."""
    words = grid.words(winner)
    is_the_rights = bool(sides.words and sides.words[1] in words and _says_won(grid, winner))
    return winner not in sides[:2] and (is_the_rights or names_the_loser(grid, winner))


def _says_won(grid: Grid, winner: int) -> bool:
    return not {*map(key, grid.values(winner))}.isdisjoint(("w", "win", "won", "l", "loss", "lost"))


def _reversed(frame: pd.DataFrame, name: str) -> tuple[pd.Series, dict[float, float]]:
    """The left side's shares, where a column gives the opposite; and their `outcomes`."""
    given = frame[[not (pd.isna(cell) or is_gap(str(cell))) for cell in frame[name]]]
    codes, labels = pd.factorize(given.iloc[:, :2].to_numpy(object).ravel())
    names = given.columns[0], given.columns[1]
    shares = 1 - left_shares(given[name], names, codes.reshape(-1, 2), pd.Index(labels), None)
    return pd.Series(shares, given.index), {share: share for share in np.unique(shares).tolist()}


def _is_mirrored(grid: Grid, sides: Sides) -> bool:
    meetings = Counter(zip(grid[sides.left], grid[sides.right], strict=True))
    return all(meetings[right, left] == count for (left, right), count in meetings.items())


def _check_direction(grid: Grid, hints: Hints, sides: Sides, winner: int) -> None:
    """Refuse a result that may be either side's, such as 3-1 where the visitors stand first."""
    if sides.words and not hints.outcomes and _says_won(grid, winner):
        for at in grid.own[:30]:
            if {*map(key, grid.values(at))} == {*sides.words}:
                raise ReadError(
                    f"{grid.headings[winner].name!r} may be the result of the side in "
                    f"{grid.headings[at].name!r}: name each game's winner in a column, or give "
                    "`outcomes` if it is the left side's"
                )
    if sides.words in GROUNDS and sides.right < sides.left and not (hints.left or hints.outcomes):
        home, away = grid.names(sides[:2])
        for code in grid.values(winner)[:9]:
            if re.fullmatch(r"[0-9]+ ?\W ?[0-9]+|[WL]", code):
                readings = [
                    Advice(f"{left!r} first", {"left": left, "right": right})
                    for left, right in ((home, away), (away, home))
                ]
                raise AmbiguousError(f"the result {code!r} may start with either side", readings)


def _outcomes(grid: Grid, sides: Sides, winner: int) -> dict[str, float] | None:
    """The left side's share for each code, where the headings settle it.

    H and A are home and away in any language. Under a heading such as `home_win` or `black_points`,
    a number is that side's share.
    """
    said = {*grid.values(winner)}
    if sides.words in GROUNDS and said <= _BY_GROUND.keys() - {*grid.values(sides.left)}:
        return _BY_GROUND
    words = grid.words(winner)
    named = [word in words for word in sides.words or ()]
    if sum(named) != 1 or winner in sides[:2]:
        return None
    codes = pd.Series([code for code in grid.values(winner) if not is_gap(code)], dtype=object)
    shares = as_flags(codes).numbers
    if not ((shares >= 0) & (shares <= 1)).all():
        return None
    shares = shares if named[0] != ("lost" in words or "loss" in words) else 1 - shares
    return dict(zip(codes, shares.tolist(), strict=True))


def _add_attributes(grid: Grid, hints: Hints, sides: Sides, reading: Reading) -> None:
    """A value per side is named by its two columns, or by the words that they share."""
    reading.arguments["attributes"] = {}
    given = hints.attributes or {}
    given = given if isinstance(given, Mapping) else dict.fromkeys(column_names(given))
    for name, both in given.items():
        twins = (grid.twins(*words) for words in (sides.words, *SIDES) if words)
        found = (each[stem] for each in twins for stem in each if key(stem) == key(name))
        columns = grid.find_all(both) if both else list(next(found, ()))
        if len(columns) != 2:
            raise ReadError(f"found no column of {name!r} for each side: name both in `attributes`")
        names = reading.arguments["attributes"][name] = grid.names(columns)
        reading.frame = reading.frame.assign(**grid.typed(dict(zip(names, columns, strict=True))))
        reading.used += columns


def _add_advantage(grid: Grid, hints: Hints, reading: Reading) -> None:
    named = (at for at in grid.own if "neutral" in key(grid.headings[at].name))
    flagged = next((at for at in named if grid.is_flags(at)), None)
    reading.arguments["advantage"] = True
    note = f"The side in {reading.arguments['left']!r} has the advantage"
    if (neutral := grid.find(hints.neutral) if hints.neutral else flagged) is not None:
        name = reading.arguments["neutral"] = grid.headings[neutral].name
        reading.frame[name] = grid[neutral]
        note += f", except where {name!r} is true"
        reading.used.append(neutral)
    reading.notes.append(f"{note} (see `advantage`).")
