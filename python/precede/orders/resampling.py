"""Folds, subsamples and bootstrap weights over whole orders.

Weights are frequencies, so an order of weight 3 is three copies that may land in different folds.
Every choice starts from `distinct`, so that none depends on how the orders were listed, on whether
copies were written out, or on what the items are called.
"""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from precede._runtime.arrays import Floats, Positions, sums_by
from precede.orders.constructors import first_rows
from precede.orders.dataset import Orders

_Hashes: TypeAlias = NDArray[np.uint64]

_MOST_COPIES = 10**9 - 1  # NumPy's bound on a hypergeometric draw


def distinct(orders: Orders) -> tuple[Orders, Positions]:
    """Each distinct order once with its total weight, in a canonical order.

    Also gives the position there of each order, or -1 for one with no weight.

    >>> merged, position = distinct(Orders([["a", "b"], ["a", "b"]], weights=[1, 2]))
    >>> merged.weights, position
    (array([3.]), array([0, 0]))
    """
    given, position = np.flatnonzero(orders.weights), np.full(len(orders), -1)
    orders = orders if len(given) == len(orders) else orders[given]
    place, context = _mix(orders.rank.view(np.uint64)), _of_rows(orders.context)
    content = _mix(_sums(orders, _mix(place + orders.row.astype(np.uint64))) + context)
    group, contents = pd.factorize(content)
    first = first_rows(group)
    weights = sums_by(group, orders.weights, len(first))

    # Colour refinement: an item is known by its attributes and the orders that it stands in, and
    # an order by its items. Only orders that are alike up to renaming fall back on their labels.
    item, colour = orders.item, _of_rows(orders.attributes)[orders.row]
    own = np.zeros(len(orders), np.uint64)
    own[first] = 1
    own, about = orders.per_entry(own), context + _mix(copies(weights).astype(np.uint64))[group]
    shape = _mix(_sums(orders, _mix(place + colour)) + about)
    for _ in range(2):
        seen_in = np.zeros(len(orders.labels), np.uint64)
        np.add.at(seen_in, item, _mix(orders.per_entry(shape) + place) * own)
        shape = _mix(_sums(orders, _mix(seen_in[item] + place + colour)) + shape)
    canonical = np.lexsort((contents, shape[first]))
    position[given] = np.argsort(canonical)[group]
    return orders[first[canonical]].reweighted(weights[canonical]), position


def copies(weights: Floats) -> Positions:
    """How many copies each weight stands for. A fractional weight is shared evenly among them."""
    most = max(1, _MOST_COPIES // max(1, len(weights)))
    scale = 1 if weights.sum() + len(weights) < _MOST_COPIES else most / weights.max()
    return np.maximum(np.rint(weights * scale), weights > 0).astype(np.int64)


def deal(weights: Floats, sizes: Positions, seed: int) -> Iterator[Floats]:
    """Deal copies at random into hands of the given sizes, and yield the weights of each hand."""
    rng, total = np.random.default_rng(seed), copies(weights)
    left = total.copy()
    for size in sizes:
        hand = rng.multivariate_hypergeometric(left, size)
        left -= hand
        yield weights * (hand / total)


def folds(orders: Orders, count: int, seed: int) -> Iterator[Floats]:
    """The weights that each of up to `count` folds holds out of some distinct orders."""
    total = int(copies(orders.weights).sum())
    count = min(count, total)
    return deal(orders.weights, (total + np.arange(count)) // count, seed)


def part(orders: Orders, weights: Floats) -> Orders:
    """The orders that have any weight left, with those weights."""
    kept = np.flatnonzero(weights)
    return orders[kept].reweighted(weights[kept])


def bootstrap(weights: Floats, clusters: Positions | None, rng: np.random.Generator) -> Floats:
    """The weights of one Bayesian bootstrap resample, in which no order drops out altogether."""
    if clusters is not None:
        return weights * rng.standard_exponential(clusters.max() + 1)[clusters]
    total = copies(weights)
    return weights * rng.standard_gamma(total) / total


def unit_count(orders: Orders, clusters: Positions | None) -> float:
    """How many independent units there are. Uneven clusters count for fewer."""
    if clusters is None:
        return float(copies(orders.weights).sum())
    sizes = np.bincount(clusters, orders.weights)
    return float(sizes.sum() ** 2 / (sizes @ sizes))


def _mix(words: _Hashes) -> _Hashes:
    words = (words ^ words >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1)
    words = (words ^ words >> np.uint64(29)) * np.uint64(0xD6E8FEB86659FD93)
    return words ^ words >> np.uint64(32)


def _sums(orders: Orders, words: _Hashes) -> _Hashes:
    running = np.zeros(len(words) + 1, np.uint64)
    np.cumsum(words, out=running[1:])
    return np.diff(running[orders.offsets])


def _of_rows(frame: pd.DataFrame) -> _Hashes:
    words = np.zeros(len(frame), np.uint64)
    for name in sorted(frame.columns):
        words = _mix(words + pd.util.hash_array(frame[name].to_numpy()))
    return words
