"""`auto` beside one default LightGBM ranker, on made-up orders with hundreds of attributes."""

import time
import warnings
from itertools import product

import numpy as np
import pandas as pd

import precede
from benches import rankers
from benches.tables import markdown
from precede import Orders

INTERACTIONS = {
    "none": lambda x: 0,
    "product": lambda x: 1.5 * x[:, 0] * x[:, 1],
    "both high": lambda x: 3.0 * ((x[:, 0] > 0.3) & (x[:, 7] > 0)),
}


def made(width: int, kind: str, items: str, seed: int, count: int = 2000) -> list[Orders]:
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


def main() -> None:
    warnings.simplefilter("ignore")
    methods, rows = {"auto": precede.get("auto"), "LightGBM": rankers.LightGBM}, {}
    for method in methods.values():  # so that neither pays for imports
        method().fit(made(10, "product", "few", 0, 100)[0])
    for width, items, kind in product((200, 300), ("few", "new", "vary"), INTERACTIONS):
        train, test = made(width, kind, items, seed=width)
        row = rows[f"{width}, {items}, {kind}"] = {}
        for name, method in methods.items():
            start = time.perf_counter()
            model = method().fit(train)
            row[f"{name}, seconds"] = time.perf_counter() - start
            row[f"{name}, rho"] = model.score(test)
    print(markdown(pd.DataFrame(rows).T.sort_index(axis=1), "attributes, items, interaction", 2))


if __name__ == "__main__":
    main()
