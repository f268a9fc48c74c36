"""The real orders that several benches use."""

import numpy as np
import pandas as pd

from benches import DATA
from precede import Orders, read_orders


def formula1() -> Orders:
    """Classified drivers only. A start from the pit lane, or a blank, is grid place 21."""
    races = pd.read_csv(DATA / "orders/formula1.csv")
    races["grid"] = pd.to_numeric(races["grid"], errors="coerce").fillna(21)
    attributes = ["constructor", "engine", "grid"]
    return Orders.from_long(
        races,
        ["year", "round"],
        "driver",
        "position",
        attributes=attributes,
        context="year",
        non_numeric="drop",
    )


def game_platforms() -> Orders:
    games = pd.read_csv(DATA / "orders/game-platforms.csv")
    return Orders.from_long(
        games, "chid", "platform", "ch", attributes="own", context=["age", "hours"]
    )


def wheat_trials() -> Orders:
    plots = pd.read_csv(DATA / "orders/wheat-trials.csv")
    return Orders(plots[["first", "second", "third"]].to_numpy(), context=plots[["planting_day"]])


def cities() -> Orders:
    """A line per voter, so that folds and training sizes count voters."""
    voters = read_orders(DATA / "orders/preflib/00034-00000001.soi")
    each = np.repeat(np.arange(len(voters)), voters.weights.astype(int))
    return voters[each].reweighted(np.ones(len(each)))
