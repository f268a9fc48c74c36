"""`auto` beside one default LightGBM ranker, on made-up orders with hundreds of attributes."""

import time
import warnings
from itertools import product

import pandas as pd

import precede
from benches import rankers
from benches.tables import markdown
from simulations.attributes import INTERACTIONS, wide


def main() -> None:
    warnings.simplefilter("ignore")
    methods, rows = {"auto": precede.get("auto"), "LightGBM": rankers.LightGBM}, {}
    for method in methods.values():  # so that neither pays for imports
        method().fit(wide(10, "product", "few", 0, 100)[0])
    for width, items, kind in product((200, 300), ("few", "new", "vary"), INTERACTIONS):
        train, test = wide(width, kind, items, seed=width)
        row = rows[f"{width}, {items}, {kind}"] = {}
        for name, method in methods.items():
            start = time.perf_counter()
            model = method().fit(train)
            row[f"{name}, seconds"] = time.perf_counter() - start
            row[f"{name}, rho"] = model.score(test)
    print(markdown(pd.DataFrame(rows).T.sort_index(axis=1), "attributes, items, interaction", 2))


if __name__ == "__main__":
    main()
