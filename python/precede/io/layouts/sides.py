"""The columns of a table of matches: its two sides, and those that may hold the result."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from precede._runtime.arrays import Floats
from precede.errors import PrecedeError
from precede.io.grid import MOST_TRIED, SAMPLE, Grid
from precede.io.layouts.evidence import Hints
from precede.io.layouts.vocabulary import CHOICES, ITEMS, PEOPLE, RANK_WORDS, opposites, with_ids
from precede.orders.data.dataset import Orders
from precede.tables.cells import EITHER, as_numbers, rank_of
from precede.tables.frames import column_names
from precede.tables.words import LETTER, key, vocabulary

GROUNDS = opposites(
    "home/away home/visitor home/visiting home/road host/guest host/visitor heim/gast thuis/uit "
    "heim/auswärts local/visitante domicile/extérieur casa/fora casa/trasferta casa/ospite "
    "mandante/visitante hemma/borta hjemme/ude hjemme/borte koti/vieras h/a"
)
_DECIDED = opposites(
    "winner/loser winning/losing chosen/rejected gewinner/verlierer sieger/verlierer "
    "ganador/perdedor gagnant/perdant"
)
SIDES = [
    *opposites("left/right a/b 1/2"),
    *GROUNDS,
    *opposites("white/black weiss/schwarz first/second red/blue team/opponent player/opponent"),
    *opposites("team/opp"),
    *_DECIDED,
]
_NAMES = (
    "",
    "name",
    "teamname",
    "playername",
    *with_ids("team player club system side fighter mannschaft equipo équipe spieler"),
    *ITEMS,
    "id",
)
_WINNERS = vocabulary("winner winnername winningteam sieger gewinner ganador gagnant vainqueur")
_LOSERS = vocabulary("loser losername verlierer perdedor perdant")
_RESULTS = vocabulary(
    "result ftr res outcome verdict judgment judgement preference preferred vote label decision "
    "ergebnis resultado résultat resultat risultato uitslag ft"
)
_SCORES = {*vocabulary("score goals points pts runs tore punkte goles buts gol gols")}
_OF_THE_WHOLE = {*vocabulary("team player p t ft final full time total")}
"""Words beside which a score is still that of the whole match."""
_WINS = {*vocabulary("wins win won winner votes siege")}
_TIES = {*vocabulary("tie ties tied draw draws drawn unentschieden remis empate empates")}
_BESIDE_TIES = {*_TIES, *_WINS, *vocabulary("n num count is both bad good bothbad")}
_CHANCES = {*vocabulary("rate pct prob probability odds")}
_CLOCKS = {*vocabulary("time kickoff start hour uhrzeit zeit heure hora")}


class Sides(NamedTuple):
    """Two columns of items, and the words of their headings that say which is which."""

    left: int
    right: int
    words: tuple[str, str] | None = None

    def twins(self, grid: Grid) -> dict[str, tuple[int, int]]:
        """The pairs of columns that differ in those words."""
        return grid.twins(*self.words) if self.words else {}


class Result(NamedTuple):
    """Columns for one of the keywords `winner`, `scores` and `wins`."""

    kind: str
    columns: list[int]
    is_named: bool = True
    """Whether the user or a heading says that they hold the result."""


def sides_of(grid: Grid, hints: Hints) -> list[Sides]:
    """Those that the user or the headings name, or else two columns that draw on one list."""
    left, right = (grid.find(name) if name else None for name in (hints.left, hints.right))
    if left is not None and right is not None:
        ways = (way for words in SIDES for way in (words, words[::-1]))
        words = next((way for way in ways if (left, right) in grid.twins(*way).values()), None)
        return [Sides(left, right, words)]
    # The best are headed as names, then those that are no ids, and then as `SIDES` lists them.
    found = [
        (key(stem) not in _NAMES, key(stem).endswith("id"), place, Sides(*columns, words))
        for place, words in enumerate(SIDES)
        for stem, columns in grid.twins(*words).items()
        if _are_items(grid, stem, columns, words)
    ]
    sides = [each for *_, each in sorted(found)]
    if not sides and (hints.guesses or grid.named(*_WINNERS) is not None):
        texts = [at for at in grid.own[:MOST_TRIED] if _is_words(grid, at)]
        texts = [at for at in texts if at != grid.named(*_WINNERS) and not _is_place(grid, at)]
        sides = [Sides(*both) for both in combinations(texts, 2) if _share_a_list(grid, *both)][:2]
    return [each for each in sides if left in (None, each.left) and right in (None, each.right)]


def results_of(grid: Grid, hints: Hints, sides: Sides) -> Iterator[Result]:
    """The columns that may hold the result, likeliest first."""
    for kind in ("winner", "scores", "wins"):
        if names := column_names(getattr(hints, kind)):
            yield Result(kind, list(map(grid.find, names)))
            return
    scores = _scores(grid, sides)
    if sides.words in _DECIDED:
        # Under `Winner/tie`, only the scores tell a tie from a win.
        if not _TIES.isdisjoint(grid.words(sides.left)):
            yield from (Result("scores", both) for both in scores)
        yield Result("winner", [sides.left])
    others = [at for at in grid.own if at not in sides[:2]]
    winner = grid.named(*_WINNERS, *_RESULTS, *CHOICES, among=others)
    if winner is None:
        lettered = (
            at for at in others[:MOST_TRIED] if {"W", "L"} <= {*grid.values(at)} <= {*"WLDT"}
        )
        winner = next(lettered, grid.named(*_LOSERS, among=others))
    # Beside scores, a winner is often left blank for a draw.
    if winner is not None and (hints.outcomes or not scores or _is_whole(grid, sides, winner)):
        is_named = bool(sides.words or hints.left) or winner == grid.named(*_WINNERS)
        yield Result("winner", [winner], is_named)
    yield from (Result("scores", both) for both in scores)

    headed = {at: {*grid.words(at)} for at in others[:MOST_TRIED]}
    wins = [list(both) for stem, both in sides.twins(grid).items() if _counts_wins({*stem.split()})]
    for both in wins + _both(grid, "wins/losses"):
        if grid.is_numbers(both[0]) or grid.is_flags(both[0]):
            yield Result("wins", both + ties_of(grid))
    # A score says who won only if the other side has none.
    scored = [at for at in headed if sides.words and headed[at] & _SCORES]
    won = [at for at in headed if sides.words and headed[at] & _WINS and not headed[at] & _TIES]
    for at in (each[0] for each in (won, scored) if len(each) == 1):
        is_final = headed[at] <= _SCORES | _OF_THE_WHOLE and not grid.is_numbers(at)
        if _is_points(grid, at) or (is_final and _is_whole(grid, sides, at)):
            yield Result("winner", [at])
    if hints.guesses:
        yield from _guesses(grid, sides, [at for at in headed if at != grid.named(*PEOPLE)])


def _guesses(grid: Grid, sides: Sides, free: list[int]) -> Iterator[Result]:
    """Any column that could name a winner, and numbers that could be scores, high or low."""
    numbers = [at for at in free if grid.is_numbers(at)]
    twins = [both for both in sides.twins(grid).values() if {*both} <= {*numbers}]
    alone = [at for at in free if not any(at in both for both in twins)]
    alone = [at for at in alone if _CLOCKS.isdisjoint(grid.words(at))]
    yield from (Result("winner", [at], False) for at in alone if _is_whole(grid, sides, at))
    for both in (twins or [(a, b) for a, b in pairwise(numbers) if b - a <= 2])[:2]:
        yield from (Result("scores", list(way), False) for way in (both, both[::-1]))


def names_the_loser(grid: Grid, at: int) -> bool:
    """Whether a column's heading says that it holds the side that lost."""
    return not {*_LOSERS, "worse", "lost", "losing"}.isdisjoint(grid.words(at))


def ties_of(grid: Grid) -> list[int]:
    """The columns that count or flag ties."""
    headed = {at: {*grid.words(at)} for at in grid.own}
    return [at for at, words in headed.items() if words & _TIES and words <= _BESIDE_TIES]


def _scores(grid: Grid, sides: Sides) -> list[list[int]]:
    """The pairs of columns that are headed as the two sides' scores."""
    ways = [sides.words, (sides.words[0][0], sides.words[1][0])] if sides.words else []
    allowed = _SCORES | _OF_THE_WHOLE | {*grid.words(sides.left)}
    found = [
        list(both)
        for words in ways
        for stem, both in grid.twins(*words).items()
        if words[0] != words[1] and {*stem.split()} & _SCORES and {*stem.split()} <= allowed
    ]
    found += _both(grid, "fthg/ftag hg/ag" if sides.words in GROUNDS else "gf/ga")
    beside = [at + 1 for at in sides[:2] if at + 1 in grid.own]  # Visitor, PTS, Home, PTS
    names = {*map(key, grid.names(beside))}
    if len(beside) == 2 and len(names) == 1 and names <= _SCORES:
        found.append(beside)
    return found


def rival_scores(grid: Grid, sides: Sides, chosen: list[int]) -> list[list[int]]:
    """Other pairs of scores, by which some game has the opposite winner."""

    def leads(both: list[int]) -> Floats:
        return np.subtract(*(grid.sample(at).numbers for at in both))

    sets = [list(both) for stem, both in sides.twins(grid).items() if stem in ("sets", "games")]
    return [both for both in _scores(grid, sides) + sets if (leads(both) * leads(chosen) < 0).any()]


def _are_items(grid: Grid, stem: str, columns: tuple[int, int], words: tuple[str, str]) -> bool:
    """Whether two columns whose headings differ in these `words` hold the sides of a match."""
    third = {"b": "c", "2": "3", "second": "third"}.get(words[1])
    if third and stem in grid.twins(words[0], third):
        return False
    if any(map(str.isdecimal, stem.split())):
        return False  # one of several players on a side
    if grid.named(*CHOICES) is not None and _share_alike(grid, *columns) > 0.05:
        return False  # options of a task may have one brand
    if key(stem) in _NAMES:
        return not (grid.sample(columns[0]).numbers % 1 > 0).any()
    has_winner = grid.named(*_WINNERS, *_RESULTS) is not None
    has_result = has_winner or bool(_scores(grid, Sides(*columns, words)))
    is_match = words in GROUNDS or words in _DECIDED or (has_result and stem not in RANK_WORDS)
    return is_match and _is_words(grid, columns[0]) and _share_a_list(grid, *columns)


def _is_words(grid: Grid, at: int) -> bool:
    labels = grid[at].array.categories[:20]
    return len(labels) > 1 and bool(labels.str.contains(LETTER.pattern).all())


def _share_a_list(grid: Grid, one: int, other: int) -> bool:
    left, right = ({*grid[at].iloc[:SAMPLE]} for at in (one, other))
    return _share_alike(grid, one, other) <= 0.02 and 4 * len(left & right) >= len(left | right)


def _is_place(grid: Grid, at: int) -> bool:
    """Whether a column is headed as a place behind the winner's."""
    name = grid.headings[at].name
    return key(name) == "runnerup" or (rank_of(name) or 0) > 2


def _share_alike(grid: Grid, one: int, other: int) -> float:
    """The share of the rows that have the same cell in two columns."""
    left, right = (grid[at].iloc[:SAMPLE].to_numpy(object) for at in (one, other))
    return float((left == right).sum() / max(1, len(left)))


def _both(grid: Grid, names: str) -> list[list[int]]:
    """The columns for each pair of headings, such as "gf/ga", of which the file has both."""
    found = ([grid.named(one), grid.named(other)] for one, other in opposites(names))
    return [[one, other] for one, other in found if one is not None and other is not None]


def _counts_wins(words: set[str]) -> bool:
    return bool(words & _WINS) and not words & _CHANCES


def _is_points(grid: Grid, at: int) -> bool:
    """Whether a column is one side's 0 or 1, perhaps with 0.5 for a draw."""
    numbers = np.nan_to_num(as_numbers(grid.answer(at), EITHER).numbers)
    return grid.is_flags(at) or bool(np.isin(numbers, (0, 0.5, 1)).all() and 0.5 in numbers)


def _is_whole(grid: Grid, sides: Sides, winner: int) -> bool:
    """Whether a column gives every row a result that needs no `outcomes`."""
    with suppress(PrecedeError):
        frame = grid.frame([*sides[:2], winner]).iloc[:200]
        return bool(Orders.from_pairs(frame, *frame.columns).lengths.all())
    return False
