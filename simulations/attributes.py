"""Made-up orders of items whose worth follows from their attributes."""

import numpy as np
import pandas as pd

from precede import Orders

INTERACTIONS = {
    "none": lambda x: 0,
    "product": lambda x: 1.5 * x[:, 0] * x[:, 1],
    "both high": lambda x: 3.0 * ((x[:, 0] > 0.3) & (x[:, 7] > 0)),
}


def wide(width: int, kind: str, items: str, seed: int, count: int = 2000) -> list[Orders]:
    """Orders of 10 to learn from, and 500 of new items. Five attributes count, and two interact.

    There are "few" items, 2,000; or each entry is a "new" one; or 50 have attributes that "vary".
    """
    rng, found, fixed = np.random.default_rng(seed), [], items == "few"
    for start, orders in ((0, count), (10**6, 500)):
        size = 2000 if fixed else 10 * orders
        x = rng.normal(size=(size, width))
        worth = x[:, :5] @ [0.8, 0.6, 0.5, 0.4, 0.3] + INTERACTIONS[kind](x)
        sets = np.arange(size).reshape(-1, 10)
        sets = rng.random((orders, size)).argsort()[:, :10] if fixed else sets
        scores = (worth[sets] + rng.gumbel(size=sets.shape)).ravel()
        table = pd.DataFrame(x, start + np.arange(size)).add_prefix("x")
        long = {"order": np.arange(sets.size) // 10, "item": start + sets.ravel(), "score": scores}
        if items == "vary":
            long = table.assign(**long | {"item": sets.ravel() % 50})
            found.append(Orders.from_long(long, score="score", attributes=table.columns))
        else:
            found.append(Orders.from_long(long, score="score", items=table))
    return found


def planted(seed: int, count: int = 300) -> Orders:
    """Plackett-Luce orders with a slope of 0.8 in x, which is 0.5 steeper for each unit of z."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=count)
    order, z = np.repeat(np.arange(count), 5), np.repeat(z - z.mean(), 5)
    x, kind = rng.normal(size=5 * count), rng.integers(2, size=5 * count)
    score = (0.8 + 0.5 * z) * x + 0.6 * kind + rng.gumbel(size=5 * count)
    table = {
        "order": order,
        "item": np.tile(range(5), count),
        "score": score,
        "x": x,
        "kind": kind,
        "z": z,
    }
    return Orders.from_long(table, score="score", attributes=["x", "kind"], context="z")
