"""`best_order`, from a table of weights to an order."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from benches import linear_ordering as lop
from benches.speed.case import Case
from precede import best_order

# A table has ten times the cells at about three times the items.
EXACT_ITEMS = {"usual": 16, "large": 50}
LOCAL_ITEMS = {"usual": 100, "large": 320}
LOCAL_SECONDS = {"usual": 0.01, "large": 0.1}
GREEDY_ITEMS = {"usual": 1000, "large": 3200}


def cases(size: str) -> Iterator[Case]:
    for kind in ("noisy", "uniform"):
        yield _exhaustive(EXACT_ITEMS[size], kind, labelled=False)
    yield _exhaustive(EXACT_ITEMS[size], "noisy", labelled=True)
    # With no limit, search goes on long after it has passed the peer's order.
    for kind, limit in (("noisy", None), ("uniform", None), ("uniform", LOCAL_SECONDS[size])):
        orders, note = lop.ballots(LOCAL_ITEMS[size], kind), f", time_limit={limit}" * bool(limit)
        yield Case(
            f"local search, {LOCAL_ITEMS[size]} items, {kind} voters{note}",
            partial(_disagreements, orders, limit),
            "corankco BioConsert",
            lop.bioconsert(orders),
            lambda ours, peer: ours <= peer,
        )
    weights = np.random.default_rng(0).random((GREEDY_ITEMS[size],) * 2)
    yield Case(
        f"greedy search, {len(weights):,} items",
        partial(best_order, weights, "greedy"),
        "NumPy running sums",
        partial(_greedy, weights),
        lambda ours, peer: (
            ours.order == peer[0] and np.allclose([ours.value, ours.bound], peer[1:])
        ),
    )


def _exhaustive(items: int, kind: str, labelled: bool) -> Case:
    weights = lop.wins(lop.ballots(items, kind))
    labels = [f"item {x}" for x in range(items)]
    table = pd.DataFrame(weights, labels, labels) if labelled else weights
    name, peer = ("igraph", lop.igraph_arcs) if items < 20 else ("HiGHS cuts", lop.highs_cuts)
    return Case(
        f"exhaustive search, {items} {'labelled ' * labelled}items, {kind} voters",
        partial(best_order, table),
        name,
        lambda: peer(np.asarray(table)),
        lambda ours, peer: ours.optimal and ours.value == peer,
    )


def _disagreements(orders: np.ndarray, limit: float | None) -> float:
    weights = lop.wins(orders)
    return weights.sum() - best_order(weights, "local", limit).value


def _greedy(weights: np.ndarray) -> tuple[list[int], float, float]:
    sums, order, value = weights.sum(axis=1) - weights.diagonal(), [], 0.0
    for _ in weights:
        order.append(x := int(sums.argmax()))
        value += sums[x]
        sums -= weights[:, x]
        sums[x] = -np.inf
    return order, value, (np.maximum(weights, weights.T).sum() - weights.trace()) / 2
