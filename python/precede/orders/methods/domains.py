"""Attributes as the paper has them: every one a category."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from precede._runtime.arrays import Codes, Floats
from precede.errors import DataWarning, listed, warn
from precede.orders.data.dataset import Orders
from precede.orders.data.items import Items
from precede.tables.components import attribute_of
from precede.tables.encoding import ITEM
from precede.tables.labels import locate


@dataclass(frozen=True)
class Domain:
    """The values that one attribute takes.

    `kind` is "category"; "label", for the item itself; "number", for a few distinct numbers; or
    "bin", for numbers that are cut at `values`.
    """

    name: str
    kind: str
    values: list[Any]

    @classmethod
    def of(cls, name: str, orders: Orders, bins: int) -> Self:
        """The domain of a column of `orders.attributes`."""
        if isinstance(numbers := orders.attributes[name].values, pd.Categorical):
            return cls(name, "category", numbers.categories.tolist())
        distinct = np.unique(numbers[~np.isnan(numbers)])
        if len(distinct) <= bins and attribute_of(name) == name:
            return cls(name, "number", distinct.tolist())
        return cls(name, "bin", cuts(numbers[orders.exposure() > 0], bins).tolist())

    @property
    def size(self) -> int:
        """The paper's #a."""
        return len(self.values) + (self.kind == "bin")

    def codes(self, items: Items) -> Any:
        """Each row's value, counted from 1, or 0 if it is missing or new."""
        if self.kind == "label":
            return locate(items.attributes.index, pd.Index(self.values), "the model") + 1
        if self.kind == "category":
            return items.attributes[self.name].array.codes.astype(np.int32) + 1
        numbers = items.attributes[self.name].to_numpy()
        codes = np.searchsorted(self.values, numbers) + 1
        known = ~np.isnan(numbers) if self.kind == "bin" else np.isin(numbers, self.values)
        if len(new := np.unique(numbers[~known & ~np.isnan(numbers)])):
            message = f"training never saw {self.name} {listed(new)}, which counts for nothing"
            warn(message, DataWarning)
        return codes * known

    def names(self) -> list[Any]:
        """What to call each value."""
        if self.kind != "bin":
            return self.values
        ends = [f"{cut:.4g}" for cut in self.values]
        inner = [f"over {low}, up to {high}" for low, high in pairwise(ends)]
        return [f"up to {ends[0]}", *inner, f"over {ends[-1]}"] if ends else ["any"]


def domains(orders: Orders, bins: int) -> list[Domain]:
    """The domain of each attribute, by name. With none, an item's label is its one attribute."""
    found = [Domain.of(name, orders, bins) for name in sorted(orders.item_table.columns)]
    return found or [Domain(ITEM, "label", orders.labels.tolist())]


def encode(domains: list[Domain], orders: Orders) -> Codes:
    """The codes of each attribute for each row of `orders.attributes`."""
    return np.array([domain.codes(orders.item_table) for domain in domains], np.int32)


def cuts(numbers: Floats, bins: int) -> Floats:
    """The quantiles that cut numbers into at most `bins` bins, none of them empty."""
    numbers = numbers[~np.isnan(numbers)]
    if not len(numbers):
        return numbers
    quantiles = np.unique(np.quantile(numbers, np.arange(1, bins) / bins, method="inverted_cdf"))
    return quantiles[quantiles < numbers.max()]
