"""The default: a blend of ERR, BT, PL and boosted, weighed by cross-validation."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import scipy

from precede._runtime.arguments import check_count
from precede._runtime.arrays import Floats, Positions
from precede.errors import quietly
from precede.model_files import State
from precede.orders.base import OrderMethod, agreement
from precede.orders.dataset import Orders
from precede.orders.linear import losses
from precede.orders.methods.boosted import Boosted
from precede.orders.methods.expected_rank import ExpectedRank
from precede.orders.methods.logit import BradleyTerry, Linear, PlackettLuce
from precede.orders.places import field_sizes
from precede.orders.resampling import copies, deal, distinct, folds, part
from precede.registry import register
from precede.tables.encoding import settled

_MEMBERS: dict[str, Any] = {
    "BT": BradleyTerry,
    "PL": PlackettLuce,
    "ERR": ExpectedRank,
    "boosted": Boosted,
}
_FOLDS = 5
_MOST_ENTRIES = 150_000
"""Cross-validation works on a subsample of about this size."""
_ENOUGH_HELD_OUT = 1000
"""No more folds are run once this many distinct orders have been held out."""
_CHALLENGERS = ("ERR", "boosted")
"""ERR takes no account of whom an item met, and trees can fit anything. Both need many orders, so
they join only when there are some, and start behind by the widest gap on one order."""
_LEAST_FOR_CHALLENGERS = 50
_LEAST_WEIGHT = 0.1
_WIDEST_GAP = 2.0
"""Between two rhos."""


@register("auto")
class Auto(OrderMethod):
    """Blends the other learners, each by the chance that it is as good as the best of them.

    That chance comes from a paired test of rho on held-out orders. With few orders no test is
    sure, and the blend is near even; with many, clear losers drop out. Context is used only if it
    improves held-out orders.

    `explain` speaks for the leading linear member. That is given the context even where the blend
    does without, since a real shift may be too small to change any order.

    Args:
        seed: For the folds and the subsample.

    Attributes:
        chosen_: What was chosen, in a line.
        weights_: Each member's share of the blend, by name.
        held_out_: Each candidate's mean rho in cross-validation, by name.
    """

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    def learn(self, orders: Orders) -> None:
        check_count("seed", self.seed, least=0)
        orders, offered = distinct(orders)[0], not orders.context.columns.empty
        self._orders, sample = orders, _subsample(orders, self.seed)
        splits = list(_splits(sample, self.seed))
        with quietly():
            self.context_ = offered and _context_helps(splits)
            if not self.context_:
                orders, sample = orders.without_context(), sample.without_context()
                splits = [
                    (train.without_context(), test.without_context()) for train, test in splits
                ]
            candidates = _candidates(orders, sample, self.seed)
            self.held_out_, self.weights_ = _weigh(candidates, splits)

        self.members_ = {name: candidates[name].fit(orders) for name in self.weights_}
        spreads = {name: _spread(member, sample) for name, member in self.members_.items()}
        lead = self._lead()
        self._factors = {
            name: weight * spreads[lead] / spreads[name] for name, weight in self.weights_.items()
        }
        for name, member in self.members_.items():
            if name != lead and isinstance(member, Linear):
                member.without_intervals()
        shares = ", ".join(f"{name} {weight:.0%}" for name, weight in self.weights_.items())
        use = ", with context" if self.context_ else ", without context, which did not help"
        self.chosen_ = shares + (use if offered else "")
        self._explainer = None if offered and not self.context_ else self.members_[lead]

    def rate(self, sets: Orders) -> Floats:
        sets = sets if self.context_ else sets.without_context()
        parts = (self._factors[name] * member.rate(sets) for name, member in self.members_.items())
        return settled(np.sum(list(parts), axis=0))

    def effects(self, level: float) -> pd.DataFrame:
        return self._explaining().effects(level)

    def score_covariance(self, items: Orders, clusters: Positions | None) -> Floats | None:
        return self.members_[self._lead()].score_covariance(items, clusters)

    def get_state(self) -> State:
        explainer = self._explaining()
        return {
            "members": {name: member.get_state() for name, member in self.members_.items()},
            "explainer": None
            if explainer is self.members_[self._lead()]
            else explainer.get_state(),
            "factors": self._factors,
            "weights": self.weights_,
            "held_out": self.held_out_,
            "context": self.context_,
            "chosen": self.chosen_,
        }

    def set_state(self, state: State) -> None:
        self.members_ = {name: _MEMBERS[name]() for name in state["weights"]}
        for name, member in self.members_.items():
            member.set_state(state["members"][name])
        self._factors = {name: float(state["factors"][name]) for name in self.members_}
        self.weights_, self.held_out_ = state["weights"], state["held_out"]
        self.context_, self.chosen_ = bool(state["context"]), str(state["chosen"])
        self._explainer = self.members_[self._lead()]
        if state["explainer"] is not None:
            self._explainer = _MEMBERS[self._lead()]()
            self._explainer.set_state(state["explainer"])

    def _explaining(self) -> Any:
        if self._explainer is None:
            self._explainer = _MEMBERS[self._lead()]().fit(self._orders)
        return self._explainer

    def _lead(self) -> str:
        return next(name for name, member in self.members_.items() if isinstance(member, Linear))


def _subsample(orders: Orders, seed: int) -> Orders:
    listed = orders.lengths if orders.context.columns.empty else field_sizes(orders)
    if listed.sum() <= _MOST_ENTRIES:
        return orders
    size = max(2 * _FOLDS, int(_MOST_ENTRIES / listed.mean()))
    if size >= len(orders):
        return orders
    return part(orders, next(deal(orders.weights, np.array([size]), seed)))


def _splits(orders: Orders, seed: int) -> Iterator[tuple[Orders, Orders]]:
    count = 0
    for held in folds(orders, _FOLDS, seed):
        if count < _ENOUGH_HELD_OUT and (orders.weights - held).any():
            yield part(orders, orders.weights - held), part(orders, held)
            count += int(np.count_nonzero(held))


def _context_helps(splits: list[tuple[Orders, Orders]]) -> bool:
    """Whether context raises held-out rho, and lowers the squared error in ranks by a thousandth.

    Rho alone is too coarse to be sure by, and the error alone can fall while no order improves.
    """
    errors, rhos = np.zeros((2, 2))
    for train, test in splits:
        test = test.completed()
        entries = np.arange(len(test.item), dtype=np.int32)
        loss = losses.Squares(test.over(entries, len(entries)))
        for context in (0, 1):
            scores = ExpectedRank(context=bool(context)).fit(train).predict_scores(test)
            errors[context] += loss(scores).loss
            rhos[context] += np.nan_to_num(agreement(test, scores)) @ test.weights
    return bool(errors[1] < 0.999 * errors[0] and settled(rhos[1] - rhos[0]) > 0)


def _candidates(orders: Orders, sample: Orders, seed: int) -> dict[str, Any]:
    names = ["BT", "PL"] if losses.pairs_are_affordable(orders) else ["PL"]
    candidates = {name: _MEMBERS[name]() for name in names}
    if copies(sample.weights).sum() < _LEAST_FOR_CHALLENGERS:
        return candidates
    candidates["ERR"] = ExpectedRank()
    has_columns = orders.attributes.shape[1] + orders.context.shape[1] > 0
    if has_columns and (rounds := Boosted(seed=seed).best_rounds(sample)):
        candidates["boosted"] = Boosted(rounds, seed=seed)
    return candidates


def _weigh(
    candidates: dict[str, Any], splits: list[tuple[Orders, Orders]]
) -> tuple[dict[str, float], dict[str, float]]:
    """Each candidate's held-out rho, and the shares of those that stay, largest first."""
    names = list(candidates)
    by_fold = [
        [each.fit(train).score_each(test) for each in candidates.values()] for train, test in splits
    ]
    rhos = np.concatenate([np.zeros((len(names), 0)), *by_fold], axis=1)
    weights = np.concatenate([[], *(test.weights for _, test in splits)])
    rhos, weights = rhos[:, ~np.isnan(rhos[0])], weights[~np.isnan(rhos[0])]
    if not len(weights):
        return {}, dict.fromkeys(names, 1 / len(names))

    means, count = settled(rhos @ weights / weights.sum()), copies(weights).sum()
    fair = means - np.isin(names, _CHALLENGERS) * _WIDEST_GAP / count
    gaps = rhos[fair.argmax()] - rhos
    squares = (gaps - np.average(gaps, 1, weights, keepdims=True)) ** 2 @ weights / weights.sum()
    # One more order, with the widest gap, keeps a few orders that agree from looking decisive.
    errors = np.sqrt(squares * count + _WIDEST_GAP**2) / count
    chances = 2 * scipy.special.ndtr((fair - fair.max()) / errors)
    lead = np.where(
        np.isin(names, "boosted"), -np.inf, fair
    ).argmax()  # `explain` needs a linear member
    chances[lead] = max(chances[lead], _LEAST_WEIGHT)
    kept = [at for at in np.argsort(-chances, kind="stable") if chances[at] >= _LEAST_WEIGHT]
    shares = {names[at]: float(chances[at] / chances[kept].sum()) for at in kept}
    return dict(zip(names, means.tolist(), strict=True)), shares


def _spread(member: Any, orders: Orders) -> float:
    """The standard deviation of a member's scores within orders, or 1 if they are all level."""
    if orders.unranked == "last":
        orders = orders[: 1 + _MOST_ENTRIES // len(orders.labels)].completed()
    scores = member.rate(orders)
    scores -= orders.per_entry(np.add.reduceat(scores, orders.offsets[:-1]) / orders.lengths)
    return float(np.sqrt(np.average(scores**2, weights=orders.per_entry(orders.weights)))) or 1.0
