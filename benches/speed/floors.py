"""The kernels beside work that none can do without, for their distance from the machine's limit."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

import precede
from benches.speed.case import Case
from benches.speed.paper import sort_case
from benches.speed.shapes import made
from precede import _core


def cases(size: str) -> Iterator[Case]:
    if size != "large":
        return
    data, threads = made("plain", 1_000_000), _core.thread_count()
    orders, (x, y) = data.orders(), np.random.default_rng(0).random((2, 1_000_000, 10))
    shares = [orders[part] for part in np.array_split(np.arange(len(orders)), threads)]
    block = -np.random.default_rng(0).random(50_000)

    with ThreadPoolExecutor(threads) as pool:

        def read(*arrays: Any) -> Any:
            parts = [
                part for a in arrays for part in np.array_split(a.ravel().view(np.uint8), threads)
            ]
            return list(pool.map(np.max, parts))

        def softplus(blocks: int) -> None:
            out = np.empty_like(block)
            for _ in range(blocks):
                np.log1p(np.exp(block, out=out), out=out)

        def count_entries() -> Any:
            return list(pool.map(precede.Orders.appearances, shares))

        reading = "reading the input once"
        title = f"pair counting, {data.title}"
        fit = partial(precede.create("PC").fit, orders)
        yield Case(title, fit, reading, lambda: read(*orders.flat))
        # Reading streams 64 bytes to an instruction, but a count must go where its item says.
        yield Case(title, fit, "one addition to memory for each entry", count_entries)
        yield Case(
            "spearman, 1,000,000 pairs of 10",
            lambda: precede.spearman(x, y),
            reading,
            lambda: read(x, y),
        )
        # A table of PREF needs these. We take one logarithm of a product of odds for many pairs.
        yield Case(
            "greedy search by PC, 5,000 items",
            sort_case(5000, 12).ours,
            "25 million exp and log1p alone, in cache",
            lambda: list(pool.map(softplus, [500 // threads] * threads)),
        )
