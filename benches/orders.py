"""Held-out rho of `auto` beside its peers, on real and on artificial orders."""

import argparse
import warnings
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import precede
from benches import rankers, real_orders
from benches.tables import markdown
from precede import Orders

PEERS = {
    "mean rank": precede.get("borda"),
    "pairwise logistic": rankers.PairwiseLogistic,
    "LightGBM": rankers.LightGBM,
    "CatBoost": rankers.CatBoost,
}
SETS = {
    "Formula 1": real_orders.formula1,
    "game platforms": real_orders.game_platforms,
    "wheat trials": real_orders.wheat_trials,
    "cities": real_orders.cities,
}


def folds(orders: Orders, repeats: int, size: int | None) -> Iterator[tuple[Orders, Orders]]:
    for seed in range(repeats):
        shuffled = np.random.default_rng(seed).permutation(len(orders))
        for fold in range(5):
            rolled = np.roll(shuffled, -fold * len(orders) // 5)
            test, train = np.split(rolled, [len(orders) // 5])
            yield orders[train[:size]], orders[test]


def cases(repeats: int) -> Iterator[tuple[str, list[tuple[Orders, Orders]]]]:
    for name, read in SETS.items():
        orders = read()
        for size in (None, 100, 20, 5):
            if size is None or size < 0.8 * len(orders):
                yield f"{name}, {size or 'all'}", list(folds(orders, repeats, size))
    races, rng, hidden = real_orders.formula1(), np.random.default_rng(0), []
    for train, test in folds(races, repeats, None):
        hidden.append((train.with_items(rng.permutation(len(races.labels)) % 5 > 0), test))
    yield "Formula 1, a fifth of drivers unseen", hidden


def score(method: Any, train: Orders, test: Orders) -> float:
    with warnings.catch_warnings(action="ignore"):
        return method().fit(train).score(test)


def real(repeats: int, jobs: int) -> None:
    methods, rows = {name: precede.get(name) for name in ("auto", "BT")} | PEERS, {}
    for case, pairs in cases(repeats):
        found = Parallel(jobs)(delayed(score)(m, *pair) for pair in pairs for m in methods.values())
        scores = pd.DataFrame(np.reshape(found, (len(pairs), -1)), columns=list(methods))
        lead = scores["auto"] - scores[scores[list(PEERS)].mean().idxmax()]
        rows[case] = {
            **scores.mean(),
            "lead over the best": lead.mean(),
            "its standard error": lead.sem(),
        }
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table[list(methods)].mean()
    print(markdown(table, "data, training orders", 4))


def artificial(jobs: int) -> None:
    """The paper's 810 settings. Each rule is scored on 100 new orders of the same length."""
    names, rows = ["auto", "SC", "PC", "R"], []
    settings = product((3, 4, 5), (3, 5, 7), range(10))
    for seed, (attributes, values, _) in enumerate(settings):
        for length, examples in product((3, 5, 10), (10, 30, 50)):
            made = precede.datasets.artificial_orders(
                examples + 100, length, attributes, values, seed=seed
            )
            rows.append((length, made.orders[:examples], made.orders[examples:]))
    found = Parallel(jobs)(
        delayed(score)(precede.get(n), *pair) for _, *pair in rows for n in names
    )
    scores = pd.DataFrame(np.reshape(found, (len(rows), -1)), [row[0] for row in rows], names)
    table = pd.concat([scores.mean().to_frame("all").T, scores.groupby(level=0).mean()])
    table["error over the best's"] = (1 - table["auto"]) / (1 - table[names[1:]].max(axis=1))
    print(markdown(table, "order length"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["real", "artificial"])
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    if "real" in options.parts:
        real(options.repeats, options.jobs)
    if "artificial" in options.parts:
        artificial(options.jobs)


if __name__ == "__main__":
    main()
