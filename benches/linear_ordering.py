"""Instances of the linear ordering problem, and the peers that solve it.

Each exact peer takes a table of weights and returns the optimal value.
"""

import csv
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

VOTERS = 25


def lolib(data: Path, group: str) -> Iterator[tuple[str, np.ndarray, float]]:
    """The name, weights and published value of each instance of a LOLIB group."""
    folder = data / "linear-ordering"
    for row in csv.DictReader((folder / "best-values.csv").read_text().splitlines()):
        if row["set"] == group:
            size, *cells = (folder / group / row["file"]).read_text().split()
            yield row["file"], np.array(cells, float).reshape(int(size), -1), float(row["best"])


def ballots(items: int, kind: str, seed: int = 0) -> np.ndarray:
    """An order per voter: "uniform", or "noisy" (true scores span 1, and the noise's SD is 0.5)."""
    rng = np.random.default_rng(seed)
    truth = rng.permutation(items) / items * (kind == "noisy")
    return np.argsort(truth + rng.normal(0, 0.5, (VOTERS, items)))


def wins(orders: np.ndarray) -> np.ndarray:
    """How many of the orders put x before y."""
    ranks = np.argsort(orders).astype(np.int16)
    return (ranks[:, :, None] < ranks[:, None, :]).sum(axis=0, dtype=np.int16).astype(float)


def igraph_arcs(weights: np.ndarray, method: str = "ip_cg") -> float:
    """igraph's minimum feedback arc set of the margins."""
    import igraph

    margins = weights - weights.T
    arcs, costs = np.argwhere(margins > 0), margins[margins > 0]
    graph = igraph.Graph(len(weights), arcs.tolist(), directed=True)
    lost = costs[graph.feedback_arc_set(costs.tolist(), method)].sum()
    return np.triu(np.maximum(weights, weights.T), 1).sum() - lost


class _Program:
    """A variable for each pair i < j, which is 1 if i is first, and the rows of all triangles."""

    SIGNS = (1.0, 1.0, -1.0)

    def __init__(self, weights: np.ndarray):
        upper = np.triu_indices(len(weights), 1)
        self.costs, self.base = (weights.T - weights)[upper], weights.T[upper].sum()
        pair = np.zeros(weights.shape, np.int32)
        pair[upper] = np.arange(len(self.costs))
        ascending = np.tri(len(weights), k=-1, dtype=bool).T
        i, j, k = np.nonzero(ascending[:, :, None] & ascending)
        self.triangles = np.c_[pair[i, j], pair[j, k], pair[i, k]]

    def violated(self, x: np.ndarray) -> np.ndarray:
        return self.triangles[abs(x[self.triangles] @ self.SIGNS - 0.5) > 0.5 + 1e-6]

    def rows(self, triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The values, columns and starts of a sparse matrix."""
        starts = np.arange(len(triangles) + 1, dtype=np.int32) * 3
        return np.tile(self.SIGNS, len(triangles)), triangles.ravel(), starts

    def value(self, x: np.ndarray) -> float:
        return self.base - self.costs @ x.round()


def scipy_milp(weights: np.ndarray) -> float:
    """`scipy.optimize.milp`, again and again with the triangles that its answer violated."""
    from scipy.optimize import milp
    from scipy.sparse import csr_array

    program = _Program(weights)
    x, added = 1.0 * (program.costs < 0), program.triangles[:0]
    while len(fresh := program.violated(x)):
        added = np.r_[added, fresh]
        rows = csr_array(program.rows(added), shape=(len(added), len(x)))
        limits = {"bounds": (0, 1), "constraints": (rows, 0, 1), "options": {"mip_rel_gap": 0}}
        x = milp(program.costs, integrality=1, **limits).x
    return program.value(x)


def highs_cuts(weights: np.ndarray) -> float:
    """Cutting planes on one warm-started HiGHS model, which turns integer once no cut is left."""
    import highspy

    program, model, rng = _Program(weights), highspy.Highs(), np.random.default_rng(0)
    x = 1.0 * (program.costs < 0)
    n, columns = len(x), np.arange(len(x), dtype=np.int32)
    model.silent()
    model.setOptionValue("mip_rel_gap", 0)
    model.addVars(n, np.zeros(n), np.ones(n))
    model.changeColsCost(n, columns, program.costs)
    while len(fresh := program.violated(x)) or abs(x - x.round()).max() > 1e-6:
        if m := min(len(fresh), n):
            values, pairs, starts = program.rows(rng.permutation(fresh)[:m])
            model.addRows(m, np.zeros(m), np.ones(m), 3 * m, starts[:-1], pairs, values)
        else:
            model.changeColsIntegrality(n, columns, np.ones(n, np.uint8))
        model.run()
        x = np.array(model.getSolution().col_value)
    return program.value(x)


def bioconsert(orders: np.ndarray) -> Callable[[], float]:
    """A call of corankco's BioConsert on loaded orders. It returns the pairs that disagree."""
    from corankco import BioConsert, Dataset, ScoringScheme

    dataset = Dataset.from_raw_list([[{item} for item in order] for order in orders.tolist()])
    scheme = ScoringScheme.get_unifying_scoring_scheme()
    return lambda: BioConsert().compute_consensus_rankings(dataset, scheme, True, True).kemeny_score
