"""Each year is predicted from all before it. The score is log loss, with a draw counting half."""

import time
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import scipy

import precede
from benches import DATA
from benches.leaderboards import peers
from benches.tables import markdown
from precede import Orders


def football_games() -> pd.DataFrame:
    table = pd.read_csv(DATA / "matches/football.csv", parse_dates=["date"])
    columns = {
        "left": table["home_team"],
        "right": table["away_team"],
        "share": (np.sign(table["home_score"] - table["away_score"]) + 1) / 2,
        "home": 1.0 * ~table["neutral"],
        "year": table["date"].dt.year + (table["date"].dt.dayofyear - 1) / 366,
    }
    return pd.DataFrame(columns)


def tour_games(seed: int = 0, years: int = 10, size: int = 3000) -> pd.DataFrame:
    """A made-up tour, with a knockout of 64 in most weeks for those who have lately been best.

    Careers of 5 to 16 years rise and fall, and form lasts about five months.
    """
    rng, rows = np.random.default_rng(seed), []
    start, length = rng.uniform(-14, years, size), rng.uniform(5, 16, size)
    talent = rng.normal(0, 0.55, size) + (rng.random(size) < 0.03) * rng.exponential(0.6, size)
    form, standing = rng.normal(0, 0.3, size), talent - 1
    for week in range(-100, 52 * years):
        age = (week / 52 - start) / length
        form = 0.95 * form + rng.normal(0, 0.094, size)
        talent = talent + rng.normal(0, 0.025, size) * (age > 0)
        strength = talent + form - 3.2 * (age.clip(0, 1) - 0.55) ** 2
        standing += (strength - standing) / 40
        entered = np.where((age > 0) & (age < 1), standing + rng.gumbel(0, 0.3, size), -np.inf)
        field = rng.permutation(np.argsort(-entered)[:64])
        while len(field) > 1 and week >= 0 and week % 52 < 44:
            left, right = field.reshape(2, -1)
            won = rng.random(len(left)) < scipy.special.expit(strength[left] - strength[right])
            rows += [(*game, 0.0, week / 52) for game in zip(left, right, 1.0 * won, strict=True)]
            field = np.where(won, left, right)
    return pd.DataFrame(rows, columns=["left", "right", "share", "home", "year"])


def as_orders(games: pd.DataFrame, timed: bool = True) -> Orders:
    table = games.assign(lost=1 - games["share"], neutral=games["home"] == 0)
    sides = {"neutral": "neutral"} if games["home"].any() else {}
    return Orders.from_pairs(
        table, scores=("share", "lost"), time="year" if timed else None, **sides
    )


def football() -> str:
    return _table(football_games(), range(2021, 2026), (0.5, 0.1, 20.0), "football.csv")


def tour() -> str:
    return _table(tour_games(), range(6, 10), (0.05, 0.04, 2.0), "a made-up tour")


def _table(games: pd.DataFrame, years: range, kernel: tuple[float, ...], title: str) -> str:
    """Elo and the half-life take whichever of their settings is best on this very score."""
    folds = [(games[games["year"] < year], games[games["year"] // 1 == year]) for year in years]
    labels = {*games["left"], *games["right"]}
    peers.kickscore_fit(games[:50], labels, kernel)  # compiles it

    def fitted(train: pd.DataFrame, timed: bool) -> Any:
        return precede.create("BT").fit(as_orders(train, timed))

    def ours(model: Any, test: pd.DataFrame) -> Any:
        table = model.predict_table(as_orders(test))
        return table["first"][table["item"] == test["left"].to_numpy()[table["order"]]]

    rows = {
        "`BT` with `time`": _scored(folds, partial(fitted, timed=True), ours),
        "`BT` without": _scored(folds, partial(fitted, timed=False), ours),
        "kickscore": _scored(
            folds,
            partial(peers.kickscore_fit, labels=labels, variances=kernel),
            peers.kickscore_chances,
        ),
    }
    grids = {
        "Elo": [partial(peers.elo, k=k) for k in (0.03, 0.05, 0.08, 0.12, 0.18, 0.25)],
        "Bradley-Terry with a half-life": [
            partial(peers.half_life, years=years, c=c)
            for years, c in product((0.5, 1, 2, 4, 8), (0.3, 1, 3, 10))
        ],
    }
    for name, settings in grids.items():
        rows[name] = [
            min(_scored(folds, lambda train: train, each)[0] for each in settings),
            np.nan,
        ]
    table = pd.DataFrame(rows, ["log loss", "seconds for a fit"]).T
    table["times ours"] = (table.iloc[:, 1] / table.iloc[0, 1]).map("{:.1f}".format, "ignore")
    return markdown(table, title, digits=4)


def _scored(folds: list[Any], fit: Callable[..., Any], chances: Callable[..., Any]) -> list[float]:
    """The log loss over all folds, and the median seconds of a fit."""
    losses, seconds = [], []
    for train, test in folds:
        start, model = time.perf_counter(), fit(train)
        seconds.append(time.perf_counter() - start)
        found, shares = np.asarray(chances(model, test)), test["share"].to_numpy()
        losses.append(-shares * np.log(found) - (1 - shares) * np.log1p(-found))
    return [float(np.concatenate(losses).mean()), float(np.median(seconds))]
