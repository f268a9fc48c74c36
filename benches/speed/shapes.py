"""Made-up orders in the shapes that users bring, as the plain arrays that any tool starts from."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from precede import Orders

SHAPES = ("plain", "strings", "ties", "top-k", "weights", "long", "many items", "many values")


@dataclass(frozen=True)
class Made:
    title: str
    array: Any
    """An order per row, as positions in `codes`."""
    codes: Any
    """Five categorical attributes of each item."""
    places: Any
    """Each column's place. Equal places are a tie."""
    weights: Any = None
    top_k: bool = False
    strings: bool = False

    @cached_property
    def labels(self) -> Any:
        size = len(self.codes)
        return (
            np.array([f"item {n:06}" for n in range(size)], object)
            if self.strings
            else np.arange(size)
        )

    @cached_property
    def given(self) -> Any:
        """The orders as a user would hold them: an array, or lists of labels and sets."""
        if self.places[1] == 0:
            return [[{first, second}, *rest] for first, second, *rest in self.array.tolist()]
        return self.labels[self.array].tolist() if self.strings else self.array

    @cached_property
    def items(self) -> pd.DataFrame:
        return (
            pd.DataFrame(self.codes, self.labels)
            .add_prefix("a")
            .rename_axis("item")
            .astype("category")
        )

    def orders(self, attributes: bool = True) -> Orders:
        items = self.items if attributes else self.items[[]] if self.top_k else None
        return Orders(self.given, items, None, self.weights, "last" if self.top_k else "unseen")

    def positions(self) -> Any:
        """What a NumPy program must do first: labels to positions."""
        if self.places[1] == 0:
            return np.array([[*tie, *rest] for tie, *rest in self.given])
        if not self.strings:
            return self.array
        flat = np.array(self.given, object).ravel()
        return pd.Index(self.labels, object).get_indexer(flat).reshape(self.array.shape)


@lru_cache(maxsize=1)
def made(shape: str, count: int) -> Made:
    """About `count` orders of 10 over 1,000 items, but for what the shape changes."""
    rng, length = np.random.default_rng(len(shape)), 10
    size = 30 if count <= 100 else 1000
    if shape == "long":
        length = min(200, size)
        count = max(3, count * 2 // length)
    if shape in ("many items", "many values", "top-k"):
        size = max(size, min(count // 2, 5000 if shape == "top-k" else 100_000))
    codes = rng.integers(5, size=(size, 5))
    if shape == "many values":
        codes[:, 0] = rng.integers(min(size, 3000), size=size)
    worth = rng.normal(0, 0.4, (5, codes.max() + 1))[range(5), codes].sum(axis=1) + rng.normal(
        0, 0.3, size
    )
    chosen = np.sort(rng.integers(size - length + 1, size=(count, length)), axis=1) + np.arange(
        length
    )
    chosen = rng.permutation(size)[(chosen + rng.integers(size, size=(count, 1))) % size]
    array = np.take_along_axis(
        chosen, np.argsort(-worth[chosen] - rng.gumbel(size=chosen.shape)), 1
    )
    places = np.arange(length) - ((np.arange(length) == 1) & (shape == "ties"))
    weights = rng.integers(1, 5, count).astype(float) if shape == "weights" else None
    note = "" if shape in ("plain", "long", "many items") else f", {shape}"
    title = f"{count:,} orders of {length}, {size:,} items{note}"
    data = Made(title, array, codes, places, weights, shape == "top-k", shape == "strings")
    _ = data.given, data.items  # built now, so that neither side's time includes them
    return data
