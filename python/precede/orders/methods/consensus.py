"""Consensus methods: one order of the items, from their labels alone.

Borda, "Mémoire sur les élections au scrutin" (1781); Kemeny, "Mathematics without Numbers" (1959).
"""

import numpy as np
import pandas as pd

from precede._runtime.arrays import Floats, Positions, rounded
from precede.errors import ConvergenceWarning, warn
from precede.model_files import State
from precede.orders.base import OrderMethod
from precede.orders.data.dataset import Orders
from precede.orders.effects import effect_rows, with_importance
from precede.orders.statistics.counts import wins
from precede.orders.statistics.places import earliness, places
from precede.registry import register
from precede.search import best_order
from precede.tables.encoding import ITEM
from precede.tables.folds import copies


class _Consensus(OrderMethod):
    """A score for each item. One that no order compares is in the middle, at 0."""

    uses_attributes = uses_context = False
    scores_: Floats

    def rate(self, sets: Orders) -> Floats:
        return self.by_item(self.scores_, sets)

    def effects(self, level: float) -> pd.DataFrame:
        return with_importance([(effect_rows(ITEM, self.labels_.tolist(), self.scores_), 1.0)])

    def get_state(self) -> State:
        return {"scores": self.scores_}

    def set_state(self, state: State) -> None:
        self.scores_ = state["scores"].reshape(len(self.labels_))


@register("borda")
class Borda(_Consensus):
    """Mean normalised rank: +0.5 for always first and -0.5 for always last, at any length.

    >>> Borda().fit(Orders([["a", "b", "c"], ["a", "c"]])).scores_
    array([ 0.5,  0. , -0.5])
    """

    effect_unit = "lengths of an order"

    def learn(self, orders: Orders) -> None:
        self.scores_ = rounded(places(orders, pad=-1).means)

    def rate_held_out(self, orders: Orders) -> Floats | None:
        if orders.is_top_k:
            return None
        weights, means, _ = places(orders, pad=-1)
        own = orders.per_entry(orders.weights / copies(orders.weights))
        totals = (weights * means)[orders.item] - own * earliness(orders, pad=-1)
        others = weights[orders.item] - own
        return rounded(np.where(others > 0, totals, 0) / np.where(others > 0, others, 1))


@register("kemeny")
class Kemeny(_Consensus):
    """The order that agrees with the most pairs in the examples.

    An item's score is its number of places above the middle. Neighbours that the examples set
    level with each other are tied.

    Args:
        search: "exhaustive" for a proven optimum, or "local" or "greedy" for speed.
        time_limit: Seconds after which the best order so far is kept, with a warning.
        seed: For local search.

    Attributes:
        optimal_: Whether the order is proven best.

    >>> votes = Orders([["a", "b", "c"], ["b", "a", "c"]], weights=[1, 2])
    >>> Kemeny().fit(votes).sort(["a", "b", "c"])
    ['b', 'a', 'c']
    """

    effect_unit = "places"

    def __init__(self, search: str = "exhaustive", time_limit: float | None = 10.0, seed: int = 0):
        self.search = search
        self.time_limit = time_limit
        self.seed = seed

    def learn(self, orders: Orders) -> None:
        seen, counts = np.flatnonzero(orders.exposure()), wins(orders)
        margins = counts - counts.T
        # Listed by what the data say of them, so that labels don't choose among equal optima.
        seen = seen[np.lexsort((-counts.sum(axis=1)[seen], -margins.sum(axis=1)[seen]))]
        best = best_order(counts[np.ix_(seen, seen)], self.search, self.time_limit, self.seed)
        self.optimal_ = bool(best.optimal)
        if self.search == "exhaustive" and not best.optimal:
            warn(
                f"kemeny reached its time limit of {self.time_limit} s without a proof: its order "
                f"agrees with {best.value:,.6g} pairs, and none with more than {best.bound:,.6g}",
                ConvergenceWarning,
            )
        order = seen[np.asarray(best.order)]
        self.scores_ = np.zeros(len(orders.labels))
        self.scores_[order] = (len(order) + 1) / 2 - _level_ranks(margins, order)

    def get_state(self) -> State:
        return super().get_state() | {"optimal": self.optimal_}

    def set_state(self, state: State) -> None:
        super().set_state(state)
        self.optimal_ = bool(state["optimal"])


def _level_ranks(margins: Floats, order: Positions) -> Floats:
    """Mid-ranks, with runs of items tied where no two of them have a margin between them."""
    ranks, start, slack = np.empty(len(order)), 0, 1e-12 * np.abs(margins).max()
    for end in range(1, len(order) + 1):
        if end == len(order) or (np.abs(margins[order[end], order[start:end]]) > slack).any():
            ranks[start:end], start = (start + 1 + end) / 2, end
    return ranks
