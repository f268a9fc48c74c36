"""ERR: regress each item's rank, as a share of its order's length, on what is known of it."""

import copy
import inspect
from typing import Any

import numpy as np
import pandas as pd

from precede._runtime.arrays import Floats, Positions
from precede.errors import MethodError, ParameterError
from precede.model_files import State
from precede.orders.dataset import Orders
from precede.orders.linear.design import Design
from precede.orders.linear.losses import Squares
from precede.orders.linear.rows import Units
from precede.orders.methods.logit import Linear
from precede.registry import register
from precede.tables.encoding import settled

_MOST_COPIES = 1_000_000
"""A learner that takes no weights gets copies of rows, in proportion, up to about this many."""


@register("ERR")
class ExpectedRank(Linear):
    """Expected rank regression. Squared error in ranks is the error that rho measures.

    An effect of 1 moves an item forward by a quarter of the order.

    Args:
        learner: None for the penalised linear model, or a scikit-learn regressor. That gets
            standardised numbers and an indicator per category, for attributes and context; and
            per item, if there are no attributes. The other arguments are those of `BT` and `PL`.

    >>> from sklearn.tree import DecisionTreeRegressor
    >>> heat = {"name": ["a", "b", "c"], "heat": [1, 2, 3]}
    >>> orders = Orders([["b", "a", "c"]], items=heat)
    >>> ExpectedRank(DecisionTreeRegressor()).fit(orders).sort(["a", "b", "c"])
    ['b', 'a', 'c']
    """

    _loss = Squares

    def __init__(
        self,
        learner: Any = None,
        penalty: float | str = "auto",
        item_effects: bool = True,
        context: bool = True,
        max_iter: int = 500,
    ) -> None:
        super().__init__(penalty, item_effects, context, max_iter)
        self.learner = learner

    def learn(self, orders: Orders) -> None:
        if self.learner is None:
            super().learn(orders)
            return
        if isinstance(self.learner, type) or not hasattr(self.learner, "predict"):
            raise ParameterError(f"learner must be a scikit-learn regressor, not {self.learner!r}")
        units = Units.of(orders if self.context else orders.without_context())
        self.design_ = Design.of(units, curves=False, item_effects=units.attributes.columns.empty)
        loss, self.learner_ = Squares(units.orders), copy.deepcopy(self.learner)
        columns, seen = self.design_.side_by_side(units), np.flatnonzero(loss.weights)
        if "sample_weight" in inspect.signature(self.learner.fit).parameters:
            self.learner_.fit(columns[seen], loss.targets[seen], sample_weight=loss.weights[seen])
        else:
            times = loss.weights[seen] * min(1, _MOST_COPIES / loss.weights.sum())
            each = np.repeat(seen, np.rint(times).astype(np.int64).clip(1))
            self.learner_.fit(columns[each], loss.targets[each])

    def rate(self, sets: Orders) -> Floats:
        if self.learner is None:
            return super().rate(sets)
        units = Units.of(sets)
        scores = self.learner_.predict(self.design_.side_by_side(units))
        return settled(np.ravel(scores))[units.orders.item]

    def effects(self, level: float) -> pd.DataFrame:
        if self.learner is not None:
            raise MethodError("only the linear ERR has effects: look into `learner_` instead")
        return super().effects(level)

    def score_covariance(self, items: Orders, clusters: Positions | None) -> Floats | None:
        return super().score_covariance(items, clusters) if self.learner is None else None

    def get_state(self) -> State:
        return super().get_state() if self.learner is None else {"learner": self.learner_}
