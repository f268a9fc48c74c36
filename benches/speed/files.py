"""Readers, writers and the constructors that take a table."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from preflibtools.instances import OrdinalInstance

import precede
from benches import DATA
from benches.speed.case import Case
from benches.speed.shapes import made
from precede import Orders

ORDERS = {"tiny": 30, "usual": 10_000, "large": 100_000}
PREFLIB = {
    "tiny": "00002-00000001.toc",
    "usual": "00001-00000001.soi",
    "large": "00041-00000001.soc",
}


def cases(size: str) -> Iterator[Case]:
    path = DATA / "orders/preflib" / PREFLIB[size]
    title = f"read_orders, PrefLib, {path.stat().st_size / 1000:,.0f} kB"
    yield Case(
        title,
        partial(precede.read_orders, path),
        "preflibtools",
        partial(OrdinalInstance, str(path)),
    )

    data, rng = made("strings", ORDERS[size]), np.random.default_rng(0)
    order, rank = np.divmod(np.arange(data.array.size), 10)
    long = pd.DataFrame({"order": order, "item": data.labels[data.array.ravel()], "rank": rank + 1})
    wide = pd.DataFrame(rng.random((len(data.array), 10)).argsort() + 1, columns=list("abcdefghij"))
    pairs = pd.DataFrame({"left": long["item"][::2].array, "right": long["item"][1::2].array})
    pairs["winner"] = rng.choice(["left", "right", "tie"], len(pairs))
    matrix = precede.datasets.low_rank_matrix(len(data.array), 30, gaps=0.2).round(4)
    shuffled = long.sample(frac=1, random_state=0)
    yield Case(
        f"from_long, {len(long):,} shuffled rows",
        partial(Orders.from_long, shuffled, rank="rank"),
        "pandas sort and factorize",
        lambda: pd.factorize(shuffled.sort_values(["order", "rank"])["item"]),
    )

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name, table in {"long": long, "a column per item": wide, "pairs": pairs}.items():
            table.to_csv(path, index=False)
            title = f"read_orders, {name}, {len(table):,} rows"
            yield Case(
                title,
                partial(precede.read_orders, path),
                "read_csv alone",
                partial(pd.read_csv, path, dtype=str),
            )
        matrix.to_csv(path)
        title = f"read_table, {len(matrix):,} by 30"
        yield Case(
            title,
            partial(precede.read_table, path),
            "read_csv alone",
            partial(pd.read_csv, path, index_col=0),
        )
        title, orders = f"write_orders, {len(long):,} rows", data.orders(attributes=False)
        yield Case(
            title,
            partial(precede.write_orders, orders, path),
            "to_csv alone",
            partial(long.to_csv, path, index=False),
        )
