"""A reader and a constructor, each beside a peer that does the same job."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from preflibtools.instances import OrdinalInstance

import precede
from benches import DATA
from benches.speed.case import Case
from benches.speed.shapes import made
from precede import Orders

ROWS = {"usual": 100_000, "large": 1_000_000}
PREFLIB = {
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

    count = ROWS[size]
    data = made("strings", count // 10)
    order, rank = np.divmod(np.arange(count), 10)
    long = pd.DataFrame({"order": order, "item": data.labels[data.array.ravel()], "rank": rank + 1})
    shuffled = long.sample(frac=1, random_state=0)
    yield Case(
        f"from_long, {count:,} shuffled rows",
        partial(Orders.from_long, shuffled, rank="rank"),
        "pandas sort and factorize",
        partial(_long, shuffled),
    )


def _long(table: pd.DataFrame) -> Any:
    return pd.factorize(table.sort_values(["order", "rank"])["item"])
