"""Random tables that hold no ranking: ratings, ticks, ids, dates and codes.

`python -m tests.io.no_rankings COUNT` reads that many, and lists those that were ranked.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np

from precede import PrecedeError, read_orders
from tests.io.files import text

ITEMS = ["Pear", "Plum", "Fig", "Lime", "Kiwi", "Date", "Apple", "Mango"]
SCALE = ["Never", "Rarely", "Sometimes", "Often", "Always"]


def ratings(rng, rows, size):
    top = rng.choice([2, 3, size, 5, 7, 10])
    liking = rng.normal(size=size) + rng.normal(size=(rows, 1)) * rng.random()
    share = 1 / (1 + np.exp(-liking - 1.5 * rng.normal(size=(rows, size))))
    cells = 1 + (share * top).astype(int)
    if top <= 5 and rng.random() < 0.2:
        return np.array(SCALE)[cells - 1]
    return np.where(rng.random(cells.shape) < rng.choice([0, 0, 0.1, 0.5]), "", cells.astype(str))


def ticks(rng, rows, size):
    marks = [("1", ""), ("1", "0"), ("1", "2"), ("yes", "no"), (ITEMS[:size], "")]
    marks.append((np.arange(1, size + 1).astype(str), ""))
    return np.where(rng.random((rows, size)) < rng.uniform(0.1, 0.9), *marks[rng.integers(6)])


def codes(rng, rows, size):
    return rng.integers(1, rng.integers(2, 9, size) + 1, (rows, size)).astype(str)


def dates(rng, rows, size):
    return (np.datetime64("2024-01-01") + rng.integers(0, 40, (rows, size))).astype(str)


def lists(rng, rows, size):
    """Ticked boxes in one cell, in the order of the clicks."""
    mark = rng.choice([";", ", ", " ", "|"])
    ticked = (rng.permutation(ITEMS[:size])[: rng.integers(1, size + 1)] for _ in range(rows))
    return np.array([[mark.join(each)] for each in ticked])


def table(seed):
    """Rows of cells, under the header of one of several survey tools."""
    rng = np.random.default_rng(seed)
    rows, style = rng.choice([12, 20, 60]), rng.integers(5)
    columns = [("id", "", np.arange(rows) + rng.choice([1, 1001]))]
    for number in range(1, rng.integers(2, 5)):
        kind = rng.choice([ratings, ratings, ticks, codes, dates, lists])
        for at, cells in enumerate(kind(rng, rows, rng.integers(2, 9)).T):
            item, tag = ITEMS[at], f"Q{number}_{at + 1}"
            names = [tag, tag, f"Question {number} [{item}]", f"Q{number}[{at + 1}]"]
            columns.append(([*names, item + "s" * number][style], f"Your view? - {item}", cells))
    names, wordings, cells = zip(*columns, strict=True)
    above = [wordings, [json.dumps({"ImportId": name}) for name in names]] if style == 0 else []
    return [names, *above, *zip(*cells, strict=True)]


def is_ranked(seed, folder):
    (path := Path(folder, "table.csv")).write_text(text(table(seed)))
    try:
        read_orders(path)
    except PrecedeError:
        return False
    return True


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print("ranked:", [seed for seed in range(int(sys.argv[1])) if is_ranked(seed, folder)])
