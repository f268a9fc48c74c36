"""The artificial data of "Learning from Order Examples"."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from precede._runtime.arguments import check_count, check_number
from precede.errors import LimitError, ParameterError
from precede.orders.data.dataset import Orders

_MOST_ITEMS = 10_000_000


class Artificial(NamedTuple):
    """Example orders, and what to score a method against."""

    orders: Orders
    """The examples, with their noise."""
    truth: Orders
    """The same sets of items, without noise."""
    absolute: list[int]
    """The absolute order of all items."""


def artificial_orders(
    examples: int = 30,
    length: int = 5,
    attributes: int = 3,
    values: int = 5,
    *,
    swaps: float = 0.0,
    changes: float = 0.0,
    seed: int | None = 0,
) -> Artificial:
    """Made-up orders of items whose score is a weighted sum over categorical attributes.

    There is an item for every combination of values. Its score is the sum of attribute weight
    times value weight, all uniform on 0..1. The weights depend only on `seed`, `attributes` and
    `values`.

    Args:
        examples: The number of orders.
        length: The number of items in each, drawn without replacement.
        attributes: The number of attributes.
        values: The number of values that each takes.
        swaps: The chance that each neighbouring pair, from the top down, changes places.
        changes: The chance that each attribute of each entry is recorded as another value.
        seed: For NumPy's generator.

    >>> made = artificial_orders(examples=2, length=3)
    >>> made.orders.to_lists() == made.truth.to_lists()
    True
    """
    values, attributes = check_count("values", values, 2), check_count("attributes", attributes)
    examples, size = check_count("examples", examples), values**attributes
    if size > _MOST_ITEMS:
        raise LimitError(f"{size:,} items are past the limit of {_MOST_ITEMS:,}")
    if check_count("length", length) > size:
        raise ParameterError(f"length is {length}, but there are only {size} items")
    swaps, changes = check_number("swaps", swaps, most=1), check_number("changes", changes, most=1)

    rng = np.random.default_rng(seed)
    weights = rng.random((attributes, 1)) * rng.random((attributes, values))
    codes = np.column_stack(np.unravel_index(np.arange(size), (values,) * attributes))
    scores = weights[np.arange(attributes), codes].sum(axis=1)
    sets = np.array([rng.choice(size, length, replace=False) for _ in range(examples)])
    true = np.take_along_axis(sets, np.argsort(-scores[sets], axis=1), axis=1)

    noisy = true.copy()
    for place in range(length - 1):
        swapped = rng.random(examples) < swaps
        noisy[swapped, place : place + 2] = noisy[swapped, place : place + 2][:, ::-1]
    names = [f"a{number}" for number in range(1, attributes + 1)]
    items = pd.DataFrame(codes, columns=names).rename_axis("item")
    truth = Orders(true, items=items, categorical=names)
    orders = Orders(noisy, items=items, categorical=names)
    if changes:
        recorded = codes[noisy.ravel()]
        shift = (rng.random(recorded.shape) < changes) * rng.integers(1, values, recorded.shape)
        order, rank = np.divmod(np.arange(noisy.size), length)
        table = pd.DataFrame((recorded + shift) % values, columns=names)
        table = table.assign(order=order, item=noisy.ravel(), rank=rank)
        orders = Orders.from_long(table, rank="rank", attributes=names, categorical=names)
    return Artificial(orders, truth, np.argsort(-scores).tolist())
