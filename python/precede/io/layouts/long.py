"""A row per order and item, with a rank or a score."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd

from precede._runtime.arrays import Floats, Positions
from precede.correlation import spearman
from precede.errors import ParameterError, listed
from precede.io.grid import MOST_TRIED, Grid
from precede.io.layouts.evidence import Found, Hints
from precede.io.layouts.keys import has_repeats, keys_that_fit, repeats_within
from precede.io.layouts.reading import Reading
from precede.io.layouts.vocabulary import ITEMS, ORDERS, PEOPLE, TASKS
from precede.io.sources import ROWS_APART
from precede.orders.data.long import RANK_NAMES
from precede.tables.words import LETTER

OPTIONS = ("order", "item", "rank", "score")

_SCORE_NAMES = ("score", "rating", "points", "stars")


def find(grid: Grid, hints: Hints, free: list[int]) -> Iterator[Found]:
    """A column that is headed as ranks or scores, and orders within which no item repeats."""
    if hints.rank and hints.score:
        raise ParameterError("name `rank` if lower is better or `score` if higher is, not both")
    for value, kind, is_named in _values(grid, hints, free):
        is_rank = kind == "rank"
        for order, is_plain in _orders(grid, hints, value, is_rank and is_named):
            items = _items(grid, hints, [at for at in free if at not in (value, *order)], order)
            for item in (at for at in items if is_named or not grid.is_numbers(at)):
                names = grid.names([value, item, *order])
                options = {kind: names[0], "order": names[2:], "item": names[1]}
                direction = "lower" if is_rank else "higher"
                meaning = f"{names[1]!r} ordered by {names[0]!r}, {direction} being better"
                read = partial(_read, grid, hints, order, item, value, kind)
                is_sure = is_named and is_plain
                yield Found(meaning, read, is_sure, [value, item, *order], options)


def _values(grid: Grid, hints: Hints, free: list[int]) -> list[tuple[int, str, bool]]:
    """The columns that may order the items, their direction, and whether a heading says so."""
    if hints.rank:
        return [(grid.find(hints.rank), "rank", True)]
    if hints.score:
        return [(grid.find(hints.score), "score", True)]
    if not grid.header.is_plain or len(grid.own) < 3:
        return []
    named = {"rank": grid.named(*RANK_NAMES, among=free)}
    result = grid.named("result", "finish", among=free)
    if named["rank"] is None and result is not None and _has_places(grid, result):
        named["rank"] = result
    named["score"] = grid.named(*_SCORE_NAMES, among=free)
    found = [(at, kind, True) for kind, at in named.items() if at is not None]
    found = [each for each in found if not np.isnan(grid.ranks(each[0])).all()]
    if hints.layout == "ratings":
        return [each for each in found if each[1] == "score"]
    if len(found) == 2:
        # A position beside a rating may be only where the item was shown.
        ranks, scores = (grid.ranks(at) for at, *_ in found)
        both = ~np.isnan(ranks + scores)
        rho = spearman(ranks[both], scores[both]) if both.sum() > 1 else -1
        is_low_point = rho > 0.9 and named["score"] == grid.named("points")  # as in sailing
        return found if rho > -0.3 and not is_low_point else found[:1]
    if found and hints.guesses and found[0][1] == "score":  # in golf a low score wins
        return [*found, (found[0][0], "rank", False)]
    if found or not hints.guesses or not 2 < len(free) <= MOST_TRIED:
        return found
    numbers = [at for at in free if grid.is_numbers(at) and at != grid.named(*ORDERS, *ITEMS)]
    if not any(not grid.is_numbers(at) and has_repeats(grid, at) for at in free):
        return []
    # The likeliest are those that start from 1, and then those furthest right.
    numbers.sort(key=lambda at: (np.fmin.reduce(grid.ranks(at)) != 1, -at))
    return [(at, kind, False) for at in numbers[:2] for kind in ("rank", "score")]


def _has_places(grid: Grid, at: int) -> bool:
    """Whether a column has whole numbers from 1, no commoner as they rise, and words like DNS."""
    numbers = grid.ranks(at)
    places, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    is_counting = len(places) > 1 and np.array_equal(places, np.arange(len(places)) + 1)
    has_words = grid.sample(at).words.any()
    return bool(is_counting and has_words and (np.diff(counts) <= 0).all())


def _orders(
    grid: Grid, hints: Hints, value: int, is_rank: bool
) -> Iterator[tuple[list[int], bool]]:
    """The columns that may tell one order from another, and whether there is evidence for them."""
    if hints.order:
        yield grid.find_all(hints.order), True
        return
    others = [at for at in grid.own if at != value and has_repeats(grid, at)]
    item = grid.find(hints.item) if hints.item else grid.named("item")
    others = [at for at in others if at != item]
    fits = partial(_ranks_fit, grid.ranks(value))
    if (named := grid.named(*ORDERS, among=others)) is not None:
        keys = [named]
        task = grid.named(*TASKS, among=[at for at in others if at != named])
        if task is not None:
            count, split = grid.groups(keys).max(), grid.groups([named, task])
            if count < split.max() < len(grid.cells) - 1 and (not is_rank or fits(split)):
                keys = [named, task]
        if not is_rank or _are_ranks_within(grid, value, grid.groups(keys)):
            yield keys, True
            return
    if is_rank and (fitting := keys_that_fit(grid, others, fits)):
        yield from ((keys, True) for keys in fitting)
    else:
        yield from (([at], False) for at in islice(others, 2))


def _ranks_fit(ranks: Floats, group: Positions) -> bool:
    """Whether the ranks of each group start at the top, and seldom repeat."""
    table = pd.DataFrame({"group": group, "rank": ranks}).dropna()
    tops = table.groupby("group")["rank"].min() <= 1
    return len(table) > len(tops) and tops.mean() >= 0.9 and table.duplicated().mean() <= 0.25


def _are_ranks_within(grid: Grid, value: int, group: Positions) -> bool:
    """Under a heading that names the order, ranks may also start anywhere, or tie as ranks do."""
    if _ranks_fit(grid.ranks(value), group):
        return True
    table = pd.DataFrame({"group": group, "rank": grid.ranks(value)}).dropna()
    ranks = table.groupby("group")["rank"]
    is_usual = max((ranks.rank(method=way) == table["rank"]).mean() for way in ("min", "dense"))
    return bool(table.duplicated().mean() <= 0.05 or is_usual >= 0.95)


def _items(grid: Grid, hints: Hints, free: list[int], order: list[int]) -> list[int]:
    """The column that is headed so, or else the columns of words in which no order repeats."""
    if hints.item:
        return [grid.find(hints.item)]
    if (named := grid.named(*ITEMS, among=free)) is not None:
        return [named]
    group = grid.groups(order)
    filled = [at for at in free if len(grid[at].array.categories) > 1]
    repeats = {at: repeats_within(grid, at, group).mean() for at in filled}
    fitting = [at for at in filled if repeats[at] == min(repeats.values()) < 0.25]
    words = [at for at in fitting if grid[at].array.categories.str.contains(LETTER.pattern).any()]
    words = [at for at in words if not grid.is_numbers(at)]
    recurring = [at for at in words or fitting if has_repeats(grid, at) or not group.any()]
    distinct = {pd.factorize(grid[at])[0].tobytes(): at for at in reversed(recurring or words)}
    return sorted(distinct.values())


def _read(grid: Grid, hints: Hints, order: list[int], item: int, value: int, kind: str) -> Reading:
    name, label, *keys = grid.names([value, item, *order])
    frame = grid.frame([*order, item, value])
    frame[name] = grid.numbers({name: value})[name]
    what = (
        f"a long table with the order in {listed(keys)}, the item in {label!r} and "
        f"{'its rank' if kind == 'rank' else 'a score, higher being better,'} in {name!r}"
    )
    if len(grid.parts) > 1:
        frame["the file"] = frame.index // ROWS_APART
        keys.append("the file")
    arguments = {"order": keys, "item": label, kind: name, "non_numeric": hints.non_numeric}
    labels = grid[item].array.categories
    reading = Reading(what, "from_long", frame, arguments, labels, [item, value, *order], "orders")
    if not hints.order and len(order) == 2:
        reading.answered_by(grid, grid.named(*PEOPLE, among=order))
    asked = grid.named("question", among=order)
    if asked is not None and not hints.order:
        questions = listed(grid.values(asked))
        reading.notes.append(f"The answers to the questions {questions} are taken together.")
    ranks = grid.ranks(value) if kind == "rank" else np.zeros(0)
    reading.offer_as_missing(np.unique(ranks[ranks < 1]).tolist(), grid.missing)
    return reading
