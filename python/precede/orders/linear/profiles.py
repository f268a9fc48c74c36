"""Profiles: distinct pairs of attribute row and context. Entries that share one share a score."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from precede._runtime.arrays import Floats, Positions, first_rows, sums_by
from precede.orders.dataset import Orders
from precede.tables.frames import group_rows


@dataclass(frozen=True)
class Profiles:
    """Orders of profiles, and what each profile is made of."""

    orders: Orders
    attributes: pd.DataFrame
    row: Positions
    """Each profile's row of `attributes`."""
    context: pd.DataFrame
    source: Positions
    """Each profile's row of `context`."""
    counts: Floats
    """The number of orders with each row of `context`."""

    @classmethod
    def of(cls, orders: Orders) -> Self:
        """The profiles of some orders. With no context, they are the rows of the attributes."""
        attributes, context = orders.attributes, orders.context
        size = len(attributes)
        if context.columns.empty:
            bare = orders.over(orders.row, size)
            return cls(
                bare, attributes, np.arange(size), context[:1], np.zeros(size, np.int64), np.ones(1)
            )
        orders, kind = orders.completed(), group_rows(context)
        profile, keys = pd.factorize(orders.per_entry(kind) * size + orders.row)
        bare = orders.over(profile.astype(np.int32), len(keys))
        counts = sums_by(kind, orders.weights if orders.units is None else np.ones(len(orders)))
        return cls(
            bare, attributes, keys % size, context.take(first_rows(kind)), keys // size, counts
        )
