"""The distinct pairs of attribute row and context. Entries that share one share a score."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from precede._runtime.arrays import Floats, Positions
from precede.orders.constructors import first_rows
from precede.orders.dataset import Orders


@dataclass(frozen=True)
class Units:
    """Orders of units, and what each unit is made of."""

    orders: Orders
    attributes: pd.DataFrame
    row: Positions
    """Each unit's row of `attributes`."""
    context: pd.DataFrame
    source: Positions
    """For each unit, the row of `context` of an order that holds it."""

    @classmethod
    def of(cls, orders: Orders) -> Self:
        """The units of some orders. With no context, they are the rows of the attributes."""
        attributes, context = orders.attributes, orders.context
        size = len(attributes)
        if context.columns.empty:
            bare = orders.over(orders.row, size)
            return cls(bare, attributes, np.arange(size), context[:1], np.zeros(size, np.int64))
        orders, profile = orders.completed(), np.zeros(len(orders), np.int64)
        for _, column in context.items():
            codes, values = pd.factorize(column, use_na_sentinel=False)
            profile = pd.factorize(profile * len(values) + codes)[0]
        unit, keys = pd.factorize(orders.per_entry(profile) * size + orders.row)
        bare = orders.over(unit.astype(np.int32), len(keys))
        return cls(bare, attributes, keys % size, context.take(first_rows(profile)), keys // size)

    def weights(self) -> Floats:
        """The weight of the entries of each unit."""
        if self.orders.unranked == "last":
            return np.full(len(self.row), self.orders.weights.sum())
        return self.orders.appearances()
