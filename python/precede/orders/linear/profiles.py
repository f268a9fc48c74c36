"""Profiles: each distinct attribute row, context and time. Entries that share one share a score."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from precede._runtime.arrays import Codes, Floats, Positions, first_rows, sums_by
from precede.orders.data.dataset import Orders
from precede.orders.statistics.connectivity import groups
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
    time: Floats | None = None
    """Each profile's time, if the model has a use for it."""

    @classmethod
    def of(cls, orders: Orders, time: Floats | None = None) -> Self:
        """The profiles of some orders, perhaps with a `time` for each order.

        With no context or time, they are the rows of the attributes.
        """
        attributes, context, row = orders.attributes, orders.context, orders.row
        is_plain = time is None and not orders.context_names
        # A row that is in no order takes no part, however far out its attributes are.
        listed = np.zeros(len(attributes), bool)
        listed[row] = True
        if not (orders.is_top_k or listed.all()):
            attributes, row = attributes[listed], (np.cumsum(listed, dtype=np.int32) - 1)[row]
        orders, size = orders.over(row, len(attributes)), len(attributes)
        if is_plain:
            first = np.zeros(size, np.int64)
            return cls(
                orders, attributes, np.arange(size), context[:0].reindex([0]), first, np.ones(1)
            )
        orders, kind = orders.completed(), group_rows(context)
        when, times = (0, np.zeros(1)) if time is None else pd.factorize(time, False, False)
        profile, keys = pd.factorize(orders.per_entry(kind * len(times) + when) * size + orders.row)
        source, when = np.divmod(keys // size, len(times))
        counts = sums_by(kind, orders.weights if orders.units is None else np.ones(len(orders)))
        orders = orders.over(profile.astype(np.int32), len(keys))
        context, time = context.take(first_rows(kind)), None if time is None else times[when]
        return cls(orders, attributes, keys % size, context, source, counts, time)

    @cached_property
    def item(self) -> Codes:
        """Each profile's item, counted among those that take part."""
        return self.owner.astype(np.int32)[self.row]

    @cached_property
    def has_fixed_attributes(self) -> bool:
        """Whether some attribute tells items apart, and is the same wherever an item appears."""
        first = first_rows(self.owner)[self.owner]
        codes = (pd.factorize(column)[0] for _, column in self.attributes.items())
        return any(each.max() > 0 and (each == each[first]).all() for each in codes)

    @cached_property
    def owner(self) -> Positions:
        """The item of each row of `attributes`."""
        return pd.factorize(self.attributes.index)[0]

    @cached_property
    def group(self) -> Positions:
        """Each item's group. Items of different groups never meet."""
        item = self.item
        return groups(self.orders.over(item[self.orders.item], item.max() + 1))
