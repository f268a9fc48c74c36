"""Gradient-boosted trees, grown by LightGBM on a loss for whole orders."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from precede._runtime.arguments import check_count, check_number
from precede._runtime.arrays import Floats
from precede.errors import quietly
from precede.model_files import State
from precede.orders.base import OrderMethod
from precede.orders.dataset import Orders
from precede.orders.linear import losses
from precede.orders.linear.design import Design
from precede.orders.linear.rows import Units
from precede.orders.methods import trees
from precede.orders.methods.logit import BradleyTerry, Linear, PlackettLuce
from precede.orders.resampling import distinct, folds, part
from precede.registry import register
from precede.tables.encoding import settled

_MOST_ROUNDS = 1000
_PATIENCE = 20


@register("boosted")
class Boosted(OrderMethod):
    """Trees that learn what a linear model of attributes and items leaves over.

    They see the attributes, the context and the linear score. Their loss is that of every pair in
    an order, so that the last places count as much as the first; LightGBM's own ranking losses
    look mostly at the top. Where there are too many pairs it is Plackett-Luce's.

    Args:
        rounds: The number of trees. "auto" stops when a held-out fifth of the orders gains no more.
        learning_rate: The share of each tree that is kept.
        leaves: The most leaves in a tree.
        seed: For the held-out orders.

    Attributes:
        rounds_: The number of trees that were grown.
    """

    def __init__(
        self, rounds: int | str = "auto", learning_rate: float = 0.1, leaves: int = 8, seed: int = 0
    ) -> None:
        self.rounds = rounds
        self.learning_rate = learning_rate
        self.leaves = leaves
        self.seed = seed

    def learn(self, orders: Orders) -> None:
        check_number("learning_rate", self.learning_rate, 1e-6, 1)
        check_count("leaves", self.leaves, least=2)
        check_count("seed", self.seed, least=0)
        orders = distinct(orders)[0]
        self._pairwise = losses.pairs_are_affordable(orders)
        if self.rounds == "auto":
            rounds = self.best_rounds(orders)
        else:
            rounds = check_count('rounds, unless it is "auto",', self.rounds, least=0)
        self.rounds_ = sum(1 for _ in islice(self._grow(orders), rounds + 1)) - 1
        self._trees = trees.as_text(self._booster) if self.rounds_ else ""
        del self._booster
        self._orders: Orders | None = orders
        self._imitation: Linear | None = None

    def rate(self, sets: Orders) -> Floats:
        units = Units.of(sets)
        return self.scores_of(units)[units.orders.item]

    def scores_of(self, units: Units) -> Floats:
        """Each unit's score."""
        scores = self.start_.scores_of(units)
        if self._trees:
            scores = scores + trees.predict(self._trees, self.design_.side_by_side(units, scores))
        return settled(scores)

    def effects(self, level: float) -> pd.DataFrame:
        """The effects of a linear model that imitates the trees. They have no intervals."""
        return self._imitated().effects(level)

    def get_state(self) -> State:
        return {
            "start": self.start_.get_state(),
            "design": self.design_.to_state(),
            "trees": self._trees,
            "rounds": self.rounds_,
            "imitation": self._imitated().get_state(),
        }

    def set_state(self, state: State) -> None:
        self.start_: Linear = BradleyTerry()
        self._imitation = BradleyTerry()
        self.start_.set_state(state["start"])
        self._imitation.set_state(state["imitation"])
        self.design_, self.rounds_ = Design.from_state(state["design"]), int(state["rounds"])
        self._trees = state["trees"] and trees.checked(state["trees"], sum(self.design_.shape))

    def _grow(self, orders: Orders) -> Iterator[None]:
        """Fit the linear start, and then a tree at a time. Yields after each."""
        self.start_ = (BradleyTerry if self._pairwise else PlackettLuce)(context=False)
        with quietly():
            self.start_.fit(orders).without_intervals()
        units, self._booster = Units.of(orders), None
        self.design_ = Design.of(units, curves=False, item_effects=False)
        yield

        loss, start = self._loss(units), self.start_.scores_of(units)
        seen = np.flatnonzero(units.weights())
        columns = self.design_.side_by_side(units, start)[seen]
        # In units of information, so that LightGBM's penalties mean the same at any order length.
        scores, first = start.copy(), loss(start)
        scale = min(1 / loss.dispersion(first), 1e12 / (first.curvature.sum() + 1))
        curvature = scale * first.curvature.sum()
        self._booster = trees.booster(columns, self.learning_rate, self.leaves, curvature)

        def slopes(grown: Floats, _: Any) -> tuple[Floats, Floats]:
            scores[seen] = start[seen] + grown
            here = loss(scores)
            return scale * here.gradient[seen], scale * here.curvature[seen]

        while self._booster and not self._booster.update(fobj=slopes):
            yield

    def best_rounds(self, orders: Orders) -> int:
        """The number of trees that suits a held-out fifth of some distinct orders best."""
        self._pairwise = losses.pairs_are_affordable(orders)
        held = next(folds(orders, 5, self.seed))
        if not (orders.weights - held).any():
            return 0
        units, history = Units.of(part(orders, held)), list[float]()
        loss = self._loss(units)
        for rounds, _ in enumerate(self._grow(part(orders, orders.weights - held))):
            if rounds == 0:
                scores = self.start_.scores_of(units)
                columns = self.design_.side_by_side(units, scores)
            else:
                scores = scores + trees.predict_last(self._booster, columns)
            history.append(loss(scores).loss)
            if rounds == _MOST_ROUNDS or rounds - np.argmin(history) >= _PATIENCE:
                break
        return int(np.argmin(history))

    def _loss(self, units: Units) -> losses.Loss:
        return (losses.BradleyTerry if self._pairwise else losses.PlackettLuce)(units.orders)

    def _imitated(self) -> Linear:
        if self._imitation is None:
            assert self._orders is not None
            with quietly():
                self._imitation = _Imitation(self).fit(self._orders).without_intervals()
            self._orders = None
        return self._imitation


class _Imitation(Linear):
    """The linear model whose scores are nearest to those of some trees."""

    def __init__(self, model: Boosted) -> None:
        super().__init__()
        self.model = model

    def loss_of(self, units: Units) -> losses.Loss:
        return losses.Squares(units.orders, self.model.scores_of(units))
