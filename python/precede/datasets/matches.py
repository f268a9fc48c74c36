"""A made-up league and a made-up arena. No game was played: the results come from seeded models."""

from itertools import permutations

import numpy as np
import pandas as pd

from precede.orders.data.dataset import Orders

# Each club's strength in the first season and in the last, in log goals.
_CLUBS = {
    "Anchor": (0.45, 0.35),
    "Beacon": (-0.45, 0.6),
    "Cinder": (0.55, -0.35),
    "Delta": (0.1, 0.2),
    "Ember": (0.0, -0.1),
    "Fathom": (-0.2, 0.05),
    "Granite": (0.2, 0.0),
    "Harbour": (-0.1, -0.25),
    "Iron": (-0.35, -0.45),
    "Juniper": (0.3, 0.3),
}
_SEASONS, _HOME, _JUNIPER_LEAVES = 8, 0.15, "2022-07-01"

# Each model's true strength in log odds, and the usual length of its answers in hundreds of words.
_MODELS = {
    "ash": (1.0, 2.5),
    "birch": (0.3, 6.0),
    "cedar": (0.4, 3.0),
    "damson": (-0.2, 4.0),
    "elm": (-0.5, 2.0),
    "fir": (-1.0, 4.5),
}
_VOTES, _JUDGES, _PER_HUNDRED_WORDS = 3000, 60, 0.3


def league_results() -> Orders:
    """Eight seasons of ten made-up clubs, at home and away. Beacon rises, and Juniper leaves.

    >>> league_results()
    <Orders: 1,296 orders of 10 items>
    """
    goals = "home_goals", "away_goals"
    return Orders.from_pairs(
        league_table(), "home", "away", scores=goals, advantage=True, time="date"
    )


def league_table() -> pd.DataFrame:
    """The same, with a row per match."""
    rng, names = np.random.default_rng(0), np.array(list(_CLUBS))
    fixtures = list(permutations(range(len(names)), 2))
    pairs = np.vstack([rng.permutation(fixtures) for _ in range(2 * _SEASONS)])
    elapsed = np.linspace(0, 1, len(pairs), endpoint=False)
    first, last = np.transpose(list(_CLUBS.values()))
    leads = (first[pairs] + elapsed[:, None] * (last - first)[pairs]) @ [1, -1] + _HOME
    weeks = pd.to_timedelta((52 * _SEASONS * elapsed).astype(int), "W")
    table = pd.DataFrame({"date": pd.Timestamp("2018-07-07") + weeks})
    table[["home", "away"]] = names[pairs]
    table[["home_goals", "away_goals"]] = rng.poisson(1.3 * np.exp(np.outer(leads, [0.7, -0.7])))
    has_left = (names[pairs] == "Juniper").any(axis=1) & (table["date"] > _JUNIPER_LEAVES)
    return table[~has_left].reset_index(drop=True)


def arena_battles() -> Orders:
    """3,000 votes of 60 made-up judges on six made-up language models. Long answers win more.

    >>> arena_battles()
    <Orders: 3,000 orders of 6 items>
    """
    sides = {"length": ("length_a", "length_b")}
    table = arena_table()
    return Orders.from_pairs(table, "model_a", "model_b", attributes=sides, respondent="judge")


def arena_table() -> pd.DataFrame:
    """The same, with a row per vote. A length is in hundreds of words."""
    rng, names = np.random.default_rng(0), np.array(list(_MODELS))
    strengths, usual = np.transpose(list(_MODELS.values()))
    tastes = strengths + rng.normal(0, 0.4, (_JUDGES, len(names)))
    judge = rng.integers(_JUDGES, size=_VOTES)
    pairs = rng.random((_VOTES, len(names))).argsort()[:, :2]
    lengths = (usual[pairs] * rng.lognormal(0, 0.35, pairs.shape)).round(1)
    worth = tastes[judge[:, None], pairs] + _PER_HUNDRED_WORDS * lengths
    leads = worth @ [1, -1] + rng.logistic(size=_VOTES)
    table = pd.DataFrame({"judge": judge + 1})
    table[["model_a", "model_b"]], table[["length_a", "length_b"]] = names[pairs], lengths
    table["winner"] = np.select([leads > 0.3, leads < -0.3], ["model_a", "model_b"], "tie")
    return table
