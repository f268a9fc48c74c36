"""Readers, writers and the constructors that take a table."""

import io
import tempfile
from collections.abc import Iterator
from csv import QUOTE_ALL
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from preflibtools.instances import OrdinalInstance

import precede
from benches import DATA
from benches.speed.case import Case
from benches.speed.shapes import made
from precede import Orders

ROWS = {"tiny": 300, "usual": 100_000, "large": 1_000_000}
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

    count, rng = ROWS[size], np.random.default_rng(0)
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

    top = made("strings", count)
    places = pd.DataFrame(top.labels[top.array[:, :5]]).rename(columns=lambda at: f"rank {at + 1}")
    pairs = places.iloc[:, :2].set_axis(["left", "right"], axis=1)
    pairs["winner"] = rng.choice(["left", "right", "tie"], count)
    wide = pd.DataFrame(rng.random((count, 10)).argsort() + 1, columns=list("abcdefghij"))
    names = "".join(f"# ALTERNATIVE NAME {at}: {x}\n" for at, x in enumerate(top.labels, 1))
    ballots = (f"1: {','.join(map(str, row))}\n" for row in (top.array[:, :5] + 1).tolist())
    csv = partial(pd.DataFrame.to_csv, index=False)
    files = {
        "shuffled long": (csv(shuffled), lambda path: _long(pd.read_csv(path))),
        "pairs": (csv(pairs), _pairs),
        "pairs in quotes": (csv(pairs, quoting=QUOTE_ALL), _pairs),
        "5 positions": (csv(places), lambda path: _coded(pd.read_csv(path))),
        "a column for each of 10 items": (csv(wide), _ranks),
        "lines of 5": (csv(places, header=False).replace(",", " > "), _lines),
        "PrefLib lines of 5": (names + "".join(ballots), _preflib),
    }

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name, (text, script) in files.items():
            path.write_text(text)
            yield Case(
                f"read_orders, {name}, {count:,} rows",
                partial(precede.read_orders, path),
                "read_csv, then sort or factorize",
                partial(script, path),
            )
        precede.datasets.low_rank_matrix(count, 10, gaps=0.2).round(4).to_csv(path)
        yield Case(
            f"read_table, {count:,} by 10",
            partial(precede.read_table, path),
            "read_csv alone",
            partial(pd.read_csv, path, index_col=0),
        )
        yield Case(
            f"write_orders, {count:,} rows",
            partial(precede.write_orders, data.orders(attributes=False), path),
            "to_csv alone",
            partial(long.to_csv, path, index=False),
        )


def _long(table: pd.DataFrame) -> Any:
    return pd.factorize(table.sort_values(["order", "rank"])["item"])


def _coded(table: pd.DataFrame) -> Any:
    codes, labels = pd.factorize(pd.concat([column for _, column in table.items()]))
    return codes.reshape(table.shape[1], -1).T, labels


def _pairs(path: Path) -> Any:
    table = pd.read_csv(path)
    (sides, labels), winner = _coded(table[["left", "right"]]), table["winner"]
    return np.where(winner == "right", sides.T[::-1], sides.T), winner == "tie", labels


def _ranks(path: Path) -> Any:
    return pd.read_csv(path).to_numpy().argsort()


def _lines(path: Path) -> Any:
    codes, labels = _coded(pd.read_csv(path, sep=">", header=None))
    stripped, labels = pd.factorize(labels.str.strip())
    return stripped[codes], labels


def _preflib(path: Path) -> Any:
    """This takes no ties, and leaves the items as numbers."""
    data = path.read_bytes().replace(b":", b",")
    return pd.read_csv(io.BytesIO(data), comment="#", header=None).to_numpy()
