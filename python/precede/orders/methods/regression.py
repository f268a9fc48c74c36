"""R: combine the examples into one order, then regress rank in it on the attributes.

Kamishima and Akaho, "Learning from Order Examples" (2002), section 4.2.
"""

from typing import Any

import numpy as np
import pandas as pd
import scipy

from precede import _core
from precede._runtime.arrays import MOST_DENSE, Floats, rounded
from precede.model_files import State, restored
from precede.orders.base import OrderMethod
from precede.orders.data.dataset import Orders
from precede.orders.effects import effect_rows, with_importance
from precede.registry import register
from precede.tables.encoding import Features
from precede.tables.sparse import Sparse, compact, gram


@register("R")
class Regression(OrderMethod):
    """The paper's regression method, with the intercept that its printed formula leaves out.

    Where the normal equations are singular it takes the minimum-norm solution on centred
    indicators, so that no category is special. Its effects are in places of the combined order.

    >>> sizes = {"name": ["a", "b", "c", "d"], "size": [1, 2, 3, 4]}
    >>> Regression().fit(Orders([["c", "b", "a"]], items=sizes)).sort(["a", "d"])
    ['d', 'a']
    """

    uses_context, effect_unit = False, "places of the combined order"

    def learn(self, orders: Orders) -> None:
        attributes, seen = orders.attributes, orders.exposure() > 0
        ranks = combined_ranks(orders, seen)
        self.places_ = len(ranks)
        labels = attributes.columns.empty
        self.features_ = Features.of(attributes, seen.astype(float), far_tails=True, labels=labels)
        earliness = (ranks.mean() - ranks) / self.places_
        columns = self.features_.rows(attributes)[np.flatnonzero(seen)]
        self.coefficients_ = _least_squares(columns, self.features_, earliness)

    def rate(self, sets: Orders) -> Floats:
        scores = self.features_.rows(sets.attributes) @ self.coefficients_
        return rounded(scores)[sets.row] * self.places_

    def effects(self, level: float) -> pd.DataFrame:
        parts = []
        for at, own in enumerate(self.features_.encodings):
            columns = self.features_.encoding == at
            effects = self.coefficients_[columns] * self.places_
            sd = (self.features_.mean_squares[columns] @ effects**2) ** 0.5
            if own.kind == "number":
                parts.append((effect_rows(own.name, [""], effects / own.values[1]), sd))
            elif own.kind != "tail":
                parts.append((effect_rows(own.name, own.values.tolist(), effects), sd))
        return with_importance(parts)

    def get_state(self) -> State:
        fit = {"features": self.features_, "coefficients": self.coefficients_}
        return fit | {"places": self.places_}

    def set_state(self, state: State) -> None:
        self.features_ = restored(Features, state["features"])
        self.coefficients_ = state["coefficients"].reshape(self.features_.size)
        self.places_ = int(state["places"])


def combined_ranks(orders: Orders, seen: Any) -> Floats:
    """The mid-ranks of the seen rows in the combined order: PC's greedy search over PREF'."""
    offsets, row, flags, weights = orders.flat
    if not seen.all():
        row = np.cumsum(seen, dtype=np.int32)[row] - 1
    steps = _core.combine_orders((offsets, row, flags, weights), seen.sum(), orders.is_top_k)
    leaving = np.bincount(steps)
    return (np.cumsum(leaving) - (leaving - 1) / 2)[steps]


def _least_squares(columns: Sparse, features: Features, target: Floats) -> Floats:
    """The effects of the minimum-norm solution."""
    if features.size <= MOST_DENSE:
        products = gram(compact(columns), np.ones(len(target)))
        products = features.centre_gradient(features.centre_gradient(products).T)
        moments = features.centre_gradient(target @ columns)
        return features.centre(np.linalg.pinv(products, rtol=1e-11, hermitian=True) @ moments)
    centred = scipy.sparse.linalg.LinearOperator(
        columns.shape,
        lambda coefficients: columns @ features.centre(coefficients),
        lambda residuals: features.centre_gradient(residuals @ columns),
    )
    # Started from zero, LSMR never leaves the row space, and so ends at the minimum norm.
    fit = scipy.sparse.linalg.lsmr(centred, target, atol=1e-14, btol=1e-14, maxiter=20_000)
    return features.centre(fit[0])
