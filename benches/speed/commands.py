"""Each command as a new process, beside the shortest script that does the same with a peer."""

import compileall
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import precede
from benches.speed.case import Case
from benches.speed.shapes import made

ORDERS = {"usual": 5_000, "large": 50_000}

_READ = """import pandas as pd, numpy as np
items = pd.read_csv("items.csv", dtype="category").set_index("item", drop=False)
rows = pd.read_csv("orders.csv"); X = items.loc[rows["item"]]; y = 10 - rows["rank"]
"""
_RANKER = """import lightgbm
fit = lambda X, y: lightgbm.LGBMRanker(verbose=-1).fit(X, y, group=[10] * (len(y) // 10))
"""
_SCRIPTS = {
    "rank pairs.csv": (
        "pandas and evalica",
        """import pandas as pd, evalica
rows = pd.read_csv("pairs.csv"); won = [evalica.Winner.X] * len(rows)
print(evalica.bootstrap(evalica.bradley_terry, rows["winner"], rows["loser"], won,
      n_resamples=100, bootstrap_method="percentile"))""",
    ),
    "fit orders.csv --items items.csv -o model": (
        "pandas and LightGBM",
        _READ + _RANKER + 'fit(X, y).booster_.save_model("trees")',
    ),
    "sort model items.csv": (
        "pandas and LightGBM",
        _READ.splitlines()[0] + "\n" + _READ.splitlines()[1] + "\nimport lightgbm\n"
        'print(items.index[np.argsort(-lightgbm.Booster(model_file="trees").predict(items))])',
    ),
    "explain model": (
        "LightGBM",
        'import lightgbm; print(lightgbm.Booster(model_file="trees").feature_importance())',
    ),
    "compare orders.csv --items items.csv --methods BT --cv 2": (
        "pandas and LightGBM",
        _READ + _RANKER + 'for test in (rows["order"] % 2 == k for k in (0, 1)):\n'
        "    print(fit(X[~test.values], y[~test]).predict(X[test.values]))",
    ),
    "convert orders.csv -o copy.csv": (
        "pandas",
        'import pandas; pandas.read_csv("orders.csv").to_csv("copy.csv")',
    ),
    "complete matrix.csv -o filled.csv": (
        "pandas and KNNImputer",
        """import pandas as pd; from sklearn.impute import KNNImputer
filled = KNNImputer().fit_transform(pd.read_csv("matrix.csv", index_col=0))
pd.DataFrame(filled).to_csv("filled.csv")""",
    ),
    "suggest matrix.csv": (
        "pandas and pivoted QR",
        """import pandas as pd, scipy.linalg
print(scipy.linalg.qr(pd.read_csv("matrix.csv", index_col=0).corr(), pivoting=True)[2][:5])""",
    ),
    "report pairs.csv -o page.html": (
        "pandas, evalica and matplotlib",
        """import pandas as pd, evalica; from matplotlib.figure import Figure
rows = pd.read_csv("pairs.csv"); won = [evalica.Winner.X] * len(rows)
found = evalica.bootstrap(evalica.bradley_terry, rows["winner"], rows["loser"], won,
      n_resamples=100, bootstrap_method="percentile")
figure = Figure(); found.result.scores[:60].plot.barh(ax=figure.subplots())
figure.savefig("one.svg")""",
    ),
}


def cases(size: str) -> Iterator[Case]:
    compileall.compile_dir(Path(precede.__file__).parent, quiet=1)  # as installing does
    with tempfile.TemporaryDirectory() as folder:
        run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
        rows = _write_inputs(Path(folder), ORDERS[size])
        for line, (name, script) in _SCRIPTS.items():
            command, *arguments = line.split()
            ours = partial(run, [sys.executable, "-m", "precede", command, *arguments])
            sizes = [f", {rows[name]:,} rows" for name in arguments if name in rows]
            title = f"`precede {command}`{''.join(sizes)}"
            yield Case(title, ours, name, partial(run, [sys.executable, "-c", script]))


def _write_inputs(folder: Path, count: int) -> dict[str, int]:
    """Also gives the number of rows in each file that grows with `count`."""
    data = made("strings", count)
    precede.write_orders(data.orders(attributes=False), folder / "orders.csv")
    items = data.items.map("v{}".format)
    items.to_csv(folder / "items.csv")

    sides = data.labels[data.array[:, [2, 6]] % 60]
    pairs = pd.DataFrame(sides, columns=["winner", "loser"])[np.not_equal(*sides.T)]
    pairs.to_csv(folder / "pairs.csv", index=False)
    matrix = precede.datasets.low_rank_matrix(max(20, count // 10), 20, gaps=0.2)
    matrix.to_csv(folder / "matrix.csv")
    return {
        "orders.csv": data.array.size,
        "pairs.csv": len(pairs),
        "matrix.csv": len(matrix),
    }
