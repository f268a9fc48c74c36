"""A row per comparison: two sides, and a winner, two scores or counts of wins."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import numpy as np

from precede.errors import ParameterError, PrecedeError, ReadError, listed
from precede.io.grid import Grid
from precede.io.layouts.evidence import SAMPLE, Found, Hints
from precede.io.layouts.reading import Reading
from precede.io.layouts.vocabulary import CHOICES, ITEMS
from precede.io.names import twins
from precede.orders.dataset import Orders
from precede.tables.cells import EITHER, as_flags, as_numbers
from precede.tables.frames import column_names
from precede.tables.words import key, vocabulary, words_in

OPTIONS = ("left", "right", "winner", "scores", "wins", "outcomes", "advantage", "neutral")


def _pairs(words: str) -> list[tuple[str, str]]:
    return [(one, other) for one, other in (pair.split("/") for pair in words.split())]


_GROUNDS = _pairs(
    "home/away home/visitor home/visiting home/road host/guest host/visitor heim/gast "
    "heim/auswärts local/visitante domicile/extérieur casa/fora casa/trasferta casa/ospite thuis/uit"
)
_DECIDED = _pairs(
    "winner/loser winning/losing chosen/rejected gewinner/verlierer sieger/verlierer "
    "ganador/perdedor gagnant/perdant"
)
_SIDES = _pairs("left/right a/b 1/2") + _GROUNDS
_SIDES += _pairs("white/black weiss/schwarz first/second red/blue team/opponent player/opponent")
_NAMES = {*ITEMS, *vocabulary("name team player club system side fighter teamname playername")}
_WINNERS = vocabulary("winner winnername winningteam sieger gewinner ganador gagnant vainqueur")
_RESULTS = vocabulary(
    "result ftr res outcome verdict judgment judgement preference preferred vote label decision "
    "ergebnis resultado résultat resultat risultato uitslag ft"
)
_SCORES = vocabulary("score goals points pts runs tore punkte goles buts gol gols teamscore")
_SHORT_SCORES = _pairs("fthg/ftag hg/ag gf/ga goalsfor/goalsagainst")
_WINS = {*vocabulary("wins win won winner votes siege")}
_TIES = {*vocabulary("tie ties tied draw draws unentschieden remis")}


class Sides(NamedTuple):
    """Two columns of items, and the words of their headings that say which is which."""

    left: int
    right: int
    words: tuple[str, str] | None = None


def find(grid: Grid, hints: Hints, free: list[int]) -> Iterator[Found]:
    """Headings that differ as two sides' do, and others that name a result."""
    for sides in _sides(grid, hints):
        for results, is_named in _results(grid, hints, sides):
            columns = {"left": sides.left, "right": sides.right} | results
            options = {name: _names(grid, at) for name, at in columns.items()}
            left, right, result, *_ = options.values()
            meaning = f"pairs of {left!r} and {right!r}, decided by {listed(column_names(result))}"
            is_told = hints.left or ("winner" in results and key(result) in _WINNERS)
            is_sure = is_named and bool(sides.words or is_told)
            read = partial(_read, grid, hints, sides, results)
            yield Found(meaning, read, is_sure, grid.own, options)
            if is_sure:
                return


def _names(grid: Grid, columns: int | list[int]) -> Any:
    return grid.names(columns) if isinstance(columns, list) else grid.headings[columns].name


def _twins(grid: Grid, words: tuple[str, str]) -> dict[str, tuple[int, int]]:
    return twins(dict(zip(grid.own, grid.names(grid.own), strict=True)), *words)


def _sides(grid: Grid, hints: Hints) -> Iterator[Sides]:
    """Those that the headings name, and then any two columns that draw on one list."""
    named = [
        Sides(*columns, words)
        for words in (*_SIDES, *_DECIDED)
        for stem, columns in sorted(_twins(grid, words).items(), key=lambda twin: "id" in twin[0])
        if not (hints.left and hints.right) and _are_items(grid, stem, columns, words)
    ]
    if hints.left or hints.right:
        left, right = (grid.find(name) if name else None for name in (hints.left, hints.right))
        if left is not None and right is not None:
            known = (
                words
                for words in (*_SIDES, *_DECIDED)
                if (left, right) in _twins(grid, words).values()
            )
            named = [Sides(left, right, next(known, None))]
        yield from (
            each for each in named if left in (None, each.left) and right in (None, each.right)
        )
        return
    yield from named
    texts = [at for at in grid.own[:30] if not named and _is_words(grid, at)]
    shared = (Sides(*both) for both in combinations(texts, 2) if _share_a_list(grid, *both))
    yield from [each for each in shared if not {*map(key, grid.names(each[:2]))} & {*_WINNERS}][:2]


def _are_items(grid: Grid, stem: str, columns: tuple[int, int], words: tuple[str, str]) -> bool:
    third = {"b": "c", "2": "3", "second": "third"}.get(words[1])
    if third and stem in _twins(grid, (words[0], third)):
        return False
    if not stem or key(stem) in _NAMES:
        numbers = as_numbers(grid[columns[0]].iloc[:SAMPLE], EITHER).numbers
        return not (numbers % 1 > 0).any()
    is_match = words in _GROUNDS or words in _DECIDED or grid.named(*_WINNERS) is not None
    return is_match and _is_words(grid, columns[0]) and _share_a_list(grid, *columns)


def _is_words(grid: Grid, at: int) -> bool:
    labels = grid[at].array.categories[:20]
    return len(labels) > 1 and bool(labels.str.contains(r"[^\W\d]").all())


def _share_a_list(grid: Grid, one: int, other: int) -> bool:
    left, right = (grid[at].iloc[:SAMPLE].astype(object) for at in (one, other))
    return bool((left == right).mean() <= 0.02 and left.dropna().isin(right).mean() >= 0.3)


def _results(grid: Grid, hints: Hints, sides: Sides) -> Iterator[tuple[dict[str, Any], bool]]:
    """The columns that may hold the result, likeliest first, and whether a heading says so."""
    lists = {name: getattr(hints, name) for name in ("scores", "wins") if getattr(hints, name)}
    told: dict[str, Any] = {
        name: list(map(grid.find, column_names(each))) for name, each in lists.items()
    }
    if told := told | ({"winner": grid.find(hints.winner)} if hints.winner else {}):
        yield told, True
        return
    if sides.words in _DECIDED:
        yield {"winner": sides.left}, True
    others = [at for at in grid.own if at not in sides[:2]]
    stems = {} if sides.words is None else _twins(grid, sides.words)
    scores = [list(both) for stem, both in stems.items() if key(stem) in _SCORES]
    scores += [
        [at for at in both if at is not None]
        for both in ([grid.named(a), grid.named(b)] for a, b in _SHORT_SCORES)
    ]
    scores = [both for both in scores if len(both) == 2 and not hints.outcomes]
    if (winner := grid.named(*_WINNERS, *_RESULTS, *CHOICES, among=others)) is not None:
        # Beside scores, a winner is often left blank for a draw.
        if not scores or _is_whole(grid, sides, winner):
            yield {"winner": winner}, True
    for stem, both in stems.items():
        if _WINS & {*stem.split()} and not {"rate", "pct", "prob", "odds"} & {*stem.split()}:
            ties = [at for at in others if _TIES & {*words_in(grid.headings[at].name)}]
            ties = [at for at in ties if len(words_in(grid.headings[at].name)) <= 2]
            if not scores:
                yield {"wins": [*both, *ties[:1]]}, True
    yield from (({"scores": both}, True) for both in scores)
    for at in others[:30]:
        words = {*words_in(grid.headings[at].name)}
        is_share = bool(words & {*_WINS, *_SCORES}) and {*grid.values(at)[:9]} <= _POINTS
        if (
            is_share
            and sides.words
            and not (words & {*sides.words} == {sides.words[1]} and not _is_flags(grid, at))
        ):
            yield {"winner": at}, True
    yield from (({"winner": at}, False) for at in others[:30] if _is_whole(grid, sides, at))
    numbers = [at for at in others if as_numbers(grid[at].iloc[:200], EITHER).mostly_numbers]
    yield from [({"scores": [a, b]}, False) for a, b in pairwise(numbers) if b - a <= 2][:2]


_POINTS = {
    "0",
    "1",
    "0.5",
    "0,5",
    "0.0",
    "1.0",
    "½",
    "True",
    "False",
    "TRUE",
    "FALSE",
    "true",
    "false",
}


def _is_flags(grid: Grid, at: int) -> bool:
    numbers, words = as_flags(grid.answer(at))
    return not words.any() and bool(np.isin(np.nan_to_num(numbers), (0, 1)).all())


def _is_whole(grid: Grid, sides: Sides, winner: int) -> bool:
    """Whether a column gives every row a result that needs no `outcomes`."""
    frame = grid.frame([*sides[:2], winner]).iloc[:SAMPLE]
    try:
        return bool(Orders.from_pairs(frame, *frame.columns[:3]).lengths.all())
    except PrecedeError:
        return False


def _read(grid: Grid, hints: Hints, sides: Sides, results: dict[str, Any]) -> Reading:
    columns = [at for each in results.values() for at in column_names(each)]
    arguments = {"left": sides.left, "right": sides.right} | results
    arguments = {name: _names(grid, at) for name, at in arguments.items()}
    frame = grid.frame(sides[:2])
    for name, at in zip(grid.names(columns), columns, strict=True):
        frame[name] = grid.answer(at) if "winner" in results else grid.numbers({name: at})[name]
    what = f"pairs of {arguments['left']!r} and {arguments['right']!r}"
    what += f", decided by {listed(grid.names(columns))}" * (columns != [sides.left])
    labels = grid[sides.left].array.categories.union(grid[sides.right].array.categories)
    reading = Reading(what, "from_pairs", frame, arguments, labels, [*sides[:2], *columns])

    outcomes = hints.outcomes or _outcomes_by_heading(grid, sides, columns)
    arguments |= {"outcomes": outcomes, "attributes": _attributes(grid, hints, sides, reading)}
    is_home = sides.words in _GROUNDS and sides.left not in columns
    if hints.advantage or (hints.advantage is None and (is_home or hints.neutral)):
        _add_advantage(grid, hints, reading)
    elif hints.neutral:
        raise ParameterError("`neutral` has no use without `advantage`")
    return reading


def _outcomes_by_heading(grid: Grid, sides: Sides, columns: list[int]) -> dict[str, str] | None:
    """A 1 under a heading such as `home_win` is a win for that side."""
    words = {*words_in(grid.headings[columns[0]].name)} & {*(sides.words or ())}
    if (
        len(columns) > 1
        or len(words) != 1
        or columns[0] in sides[:2]
        or not _is_flags(grid, columns[0])
    ):
        return None
    own, other = ("left", "right") if words == {(sides.words or "")[0]} else ("right", "left")
    codes = grid.values(columns[0])
    wins = as_flags(grid.answer(columns[0]).array.categories.to_series()).numbers == 1
    return {code: own if won else other for code, won in zip(codes, wins, strict=True)}


def _attributes(grid: Grid, hints: Hints, sides: Sides, reading: Reading) -> dict[str, Any]:
    """A value per side, named by its two columns or by the words that they share."""
    given, found = hints.attributes or {}, {}
    given = given if isinstance(given, Mapping) else dict.fromkeys(column_names(given))
    stems = {
        key(s): both
        for words in (sides.words, *_SIDES)
        if words and given
        for s, both in reversed(_twins(grid, words).items())
    }
    for name, both in given.items():
        if both is None and key(name) not in stems:
            raise ReadError(f"found no column of {name!r} for each side: name both in `attributes`")
        columns = stems[key(name)] if both is None else list(map(grid.find, column_names(both)))
        found[name] = tuple(grid.names(columns))
        for column, cells in grid.typed(dict(zip(found[name], columns, strict=True))).items():
            reading.frame[column] = cells
        reading.used += columns
    return found


def _add_advantage(grid: Grid, hints: Hints, reading: Reading) -> None:
    named = (
        at for at in grid.own if "neutral" in key(grid.headings[at].name) and _is_flags(grid, at)
    )
    neutral = grid.find(hints.neutral) if hints.neutral else next(named, None)
    reading.arguments["advantage"] = True
    note = f"{reading.arguments['left']!r} has an `advantage`, which a model can learn"
    if neutral is not None:
        name = reading.arguments["neutral"] = grid.headings[neutral].name
        reading.frame[name], note = grid[neutral], f"{note}, except where {name!r} is true"
        reading.used.append(neutral)
    reading.notes.append(f"{note}.")
