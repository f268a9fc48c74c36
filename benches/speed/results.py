"""What is asked of a fit, beside the fit itself: no peer gives these results."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import precede
from benches.speed.case import Case
from precede import Orders
from simulations import respondents as simulated
from simulations import schedules
from simulations.attributes import INTERACTIONS, wide

_SCALE = {"usual": 1, "large": 10}


def cases(size: str) -> Iterator[Case]:
    scale = _SCALE[size]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from _survey(survey(6_000 * scale), folder)
        yield from _votes(200_000 * scale, folder)
    yield _wide(30 * scale)
    yield from _league(league(20_000 * scale))
    yield from _respondents(2_000 * scale)
    yield _rows(300 * scale)


def survey(count: int) -> Orders:
    """Orders of 10 among 100 items with three attributes, by people of a sex, age and region."""
    rng = np.random.default_rng(0)
    items = pd.DataFrame(rng.normal(size=(100, 2)), columns=["oil", "price"])
    items["kind"] = rng.choice(list("abcde"), 100)
    people = pd.DataFrame({"age": rng.integers(18, 80, count)})
    people["sex"], people["region"] = (rng.choice(list(x), count) for x in ("fm", "nesw"))
    sets = schedules.subsets(rng, count, 10, 100)
    scores = (items["oil"] / 2 + rng.normal(0, 0.5, 100)).to_numpy()[sets]
    scores += 0.3 * (people[["sex"]] == "f").to_numpy() * items["price"].to_numpy()[sets]
    return Orders(schedules.ranked(rng, scores, sets), items, people)


def league(count: int) -> Orders:
    """Games at home among drifting teams, ten on each date."""
    rng, size = np.random.default_rng(0), max(6, int(count**0.5))
    paths = schedules.walks(rng, size, count // 10, sd=3 / count**0.5)
    return schedules.drifting(rng, paths, schedules.random_pairs(rng, count, size))[0]


def _fit(orders: Orders, method: str = "BT") -> precede.OrderMethod:
    return precede.create(method).fit(orders)


def _survey(orders: Orders, folder: Path) -> Iterator[Case]:
    title, fit = f"{len(orders):,} orders of 10 with context", partial(_fit, orders)
    yield Case(f"fit and explain, {title}", lambda: fit().explain(), "the fit", fit)
    yield Case(f"crosstab by age, {title}", lambda: precede.crosstab(orders, "age"), "a fit", fit)
    report = partial(precede.write_report, orders, folder / "page.html")
    yield Case(f"write_report, {title}", report, "a fit", fit)


def _votes(count: int, folder: Path) -> Iterator[Case]:
    rng, size, path = np.random.default_rng(0), min(200, count // 40), folder / "votes.csv"
    pairs = schedules.random_pairs(rng, count, size)
    votes = schedules.matches(rng, pairs, rng.normal(0, 0.6, size)[pairs] @ [1, -1], draws=0.3)
    votes[["left", "right"]] = np.char.mod("model %03d", np.arange(size))[pairs]
    votes.to_csv(path, index=False)
    yield Case(
        f"read and write_report, {count:,} votes",
        lambda: precede.write_report(precede.read_orders(path), folder / "page.html"),
        "reading and ranking",
        lambda: precede.leaderboard(precede.read_orders(path)),
    )


def _wide(width: int) -> Case:
    orders = wide(width, next(iter(INTERACTIONS)), "few", seed=0, count=1000)[0]
    fit = partial(_fit, orders)
    title = f"fit and explain, 2,000 items with {width} attributes"
    return Case(title, lambda: fit().explain(), "the fit", fit)


def _league(orders: Orders) -> Iterator[Case]:
    title, fit = f"{len(orders):,} games on {len(orders) // 10:,} dates", partial(_fit, orders)
    yield Case(f"leaderboard, {title}", lambda: precede.leaderboard(orders), "a fit", fit)
    yield Case(f"fit and history, {title}", lambda: fit().history(), "the fit", fit)
    yield Case(f"fit and suggest, {title}", lambda: fit().suggest(10), "the fit", fit)
    everyone = orders.labels
    yield Case(f"fit and preference, {title}", lambda: fit().preference(everyone), "the fit", fit)


def _respondents(count: int) -> Iterator[Case]:
    orders = simulated.rankings(simulated.segmented(count, 20, [0.5, 0.3, 0.2])[0], 5, tasks=4)
    title, fit = f"{count:,} respondents", partial(_fit, orders, "mixed")
    yield Case(f"fit and utilities, {title}", lambda: fit().utilities(), "the fit", fit)
    yield Case(f"fit and shares, {title}", lambda: fit().shares(range(5)), "the fit", fit)
    yield Case(f"segments, {title}", partial(_fit, orders, "segments"), "a mixed fit", fit)


def _rows(count: int) -> Case:
    scores = precede.datasets.low_rank_matrix(count, 20, gaps=0.3)
    return Case(
        f"leaderboard of rows, {count:,} by 20",
        lambda: precede.leaderboard(scores, best="high"),
        "complete",
        lambda: precede.complete(scores),
    )
