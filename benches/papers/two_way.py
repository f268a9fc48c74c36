"""Tables 2 and 3 of "Predictive Learning in Two-way Datasets", rerun on public data."""

import argparse
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import ttest_rel

import precede
from benches.matrices.tasks import read
from benches.tables import markdown

LEARNERS = {"neural network": "mlp", "SVM": "svm", "linear regression": "linear"}
DIRECTIONS = ("row", "transposed")
PREDICTIVE_MACHINES = (10, 30, 100)
TAXA = 14

# By learner, and then row-based and transposed.
PUBLISHED_RHO = (0.82, 0.93, 0.77, 0.90, 0.82, 0.91)
PUBLISHED_MSE = (1.127, 0.9, 2.43, 1.46, 3.07, 4.04)


def _methods() -> dict[str, Any]:
    return {
        f"{name}, {direction}": precede.create(direction, learner=learner)
        for name, learner in LEARNERS.items()
        for direction in DIRECTIONS
    } | {"blend": "blend"}


def _show(published: tuple[float, ...], ours: dict[str, pd.Series]) -> None:
    table = pd.DataFrame(ours).rename(index={"baseline": "column means"})
    table.insert(0, "published", pd.Series(published, table.index[: len(published)]))
    print(markdown(table, "method"))


def _gains(results: dict[str, pd.DataFrame]) -> None:
    """Transposed minus row-based, with the p of a paired t-test over the held-out rows."""

    def gain(scores: pd.DataFrame, name: str) -> str:
        row, transposed = (scores[f"{name}, {direction}"] for direction in DIRECTIONS)
        return f"{(transposed - row).mean():+.3f} (p = {ttest_rel(transposed, row).pvalue:.2g})"

    table = {
        key: {name: gain(scores, name) for name in LEARNERS} for key, scores in results.items()
    }
    print(markdown(pd.DataFrame(table), "transposed minus row"))


def processors() -> None:
    """Table 2: rho over the target machines, leaving out one program at a time."""
    programs, scores = read("spec-cpu2006").T, {}
    for count in PREDICTIVE_MACHINES:
        known = np.random.default_rng(0).choice(programs.columns, count, replace=False)
        result = precede.compare(_methods(), programs, "loo", known=known.tolist(), n_jobs=-1)
        scores[f"{count} machines"] = result.scores
    _show(PUBLISHED_RHO, {key: each.mean() for key, each in scores.items()})
    _gains(scores)


def rivers() -> None:
    """Table 3: mean squared error in the chemical columns, given the taxa, over five folds."""
    samples = read("water-quality")
    raw = {
        "linear regression, transposed, raw": precede.create(
            "transposed", learner="linear", standardize=False
        )
    }
    result = precede.compare(_methods() | raw, samples, known=samples.columns[-TAXA:], n_jobs=-1)
    _show(PUBLISHED_MSE, {"ours": (result.rmse**2).mean()})
    _gains({"MSE": result.rmse**2})


def main(tables: tuple[int, ...] = (2, 3)) -> None:
    for table in tables:
        print(f"Table {table}\n")
        {2: processors, 3: rivers}[table]()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", type=int, choices=(2, 3), default=(2, 3))
    main(parser.parse_args().tables)
