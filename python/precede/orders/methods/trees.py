"""Gradient-boosted trees: grown by LightGBM, which is imported on use, and kept as plain arrays."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from precede import _core
from precede._runtime.arrays import MOST_DENSE, Codes, Floats, Positions, batches
from precede.orders.linear.design import Design
from precede.orders.linear.losses import Loss
from precede.orders.linear.model import LinearModel
from precede.orders.linear.profiles import Profiles

_MOST_PRODUCTS = 10


@dataclass(frozen=True)
class Inputs:
    """The columns that trees may split: some of the design's features, and products of two."""

    design: Design
    kept: Positions
    products: Positions
    """A row for each product, with the positions of its factors among the `kept`."""
    score: LinearModel | None = None
    """The trees in files of format 1 also split a linear score."""

    @classmethod
    def of(cls, design: Design, rarest: float = 0) -> Self:
        """Its commonest columns, with no category that has a smaller share than the `rarest`."""
        shares = np.where((means := _column_means(design)) > 0, means, 1)
        kept = np.sort(np.argsort(-shares, kind="stable")[:MOST_DENSE])
        return cls(design, kept[shares[kept] >= rarest], np.zeros((0, 2), np.int64))

    def screened(self, table: Floats, gradient: Floats) -> tuple[Self, Floats]:
        """With the products that a score test finds in its `table`; and that table with them.

        A greedy tree can't find two attributes that matter only together, since neither is worth
        a first split.
        """
        means = _column_means(self.design)[self.kept]
        sums, squares = np.zeros((2, len(means), len(means)))
        for rows in batches(len(table), 1 + len(means)):
            columns = (table[rows] - means).astype(np.float32)
            weighted = columns * gradient[rows, None].astype(np.float32)
            sums, squares = sums + weighted.T @ columns, squares + (weighted**2).T @ columns**2
        z = np.triu(np.abs(sums) / np.sqrt(squares + 1e-30), 1).ravel()
        best = np.argsort(-z, kind="stable")[:_MOST_PRODUCTS]
        best = best[z[best] > 1 + np.sqrt(2 * np.log(z.size / 2 + 1))]  # past the largest of noise
        inputs = replace(self, products=np.column_stack(np.divmod(best, len(means))))
        return inputs, inputs._with_products(table)

    def table(self, profiles: Profiles, at: Positions | slice = slice(None)) -> Floats:
        """A dense row for each profile, or for those at some positions."""
        columns = self.design.side_by_side(profiles, at)[:, self.kept]
        table = self._with_products(columns.toarray())
        return np.column_stack([table, self.score.scores(profiles)]) if self.score else table

    def _with_products(self, table: Floats) -> Floats:
        means = _column_means(self.design)[self.kept]
        factors = table[:, self.products] - means[self.products]
        return np.hstack([table, factors.prod(axis=2)]) if len(self.products) else table


def _column_means(design: Design) -> Floats:
    return np.append(design.items.means, design.context.means)


@dataclass(frozen=True)
class Forest:
    """Trees, laid out as in rust/src/tables/trees.rs."""

    inputs: Inputs
    roots: Codes
    features: Codes
    values: Floats
    children: Codes

    @classmethod
    def of(cls, inputs: Inputs, trees: list[dict[str, Any]]) -> Self:
        """From LightGBM's nested description of each tree."""
        nodes, children = list(trees), list[int]()
        for node in nodes:  # which grows, so that each child comes after its parent
            if "split_feature" in node:
                children += [len(nodes), len(nodes) + 1]
                nodes += [node["left_child"], node["right_child"]]
            else:
                children += [0, 0]
        features = np.array([node.get("split_feature", -1) for node in nodes], np.int32)
        values = np.array([node.get("threshold", node.get("leaf_value")) for node in nodes], float)
        roots = np.arange(len(trees), dtype=np.int32)
        return cls(inputs, roots, features, values, np.array(children, np.int32))

    def scores(self, profiles: Profiles) -> Floats:
        """What the trees add to each profile's score."""
        return self.of_table(self.inputs.table(profiles))

    def of_table(self, table: Floats) -> Floats:
        """The same from the profiles' table of inputs."""
        arrays = self.roots, self.features, self.values, self.children
        parts = (table[rows] for rows in batches(len(table), len(self.roots)))
        leaves = (_core.find_leaves(*arrays, np.ascontiguousarray(each)) for each in parts)
        return np.concatenate([self.values[x].reshape(-1, len(self.roots)).sum(1) for x in leaves])


def grow(
    table: Floats, loss: Loss, start: Floats, learning_rate: float, leaves: int
) -> Iterator[dict[str, Any]]:
    """Trees that lower the loss from the scores `start`, one at a time, for as long as any can."""
    import lightgbm

    seen = np.flatnonzero(loss.orders.exposure())
    table = table if len(seen) == len(table) else table[seen]
    scores, first = start.copy(), loss(start)
    # In units of information, so that LightGBM's penalties mean the same at any order length.
    scale = min(1 / loss.dispersion(first), 1e12 / (first.curvature.sum() + 1))
    lightest = max(3.0, 1e-6 * scale * first.curvature.sum())  # above float32's rounding
    settings = {
        "objective": "none",
        "learning_rate": learning_rate,
        "num_leaves": leaves,
        "max_bin": 63,
        # A row stands for any number of entries, so only sums of curvature may limit a split.
        "min_data_in_leaf": 0,
        "min_data_in_bin": 1,
        "min_sum_hessian_in_leaf": lightest,
        "lambda_l2": 20.0,
        "feature_pre_filter": False,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": _core.thread_count() if table.size > 200_000 else 1,
        "verbosity": -1,
    }

    def objective(grown: Floats, _: Any) -> tuple[Floats, Floats]:
        scores[seen] = start[seen] + grown
        here = loss(scores)
        return scale * here.gradient[seen], scale * here.curvature[seen]

    def next_tree(booster: Any) -> Any:
        if booster.update(fobj=objective):
            return None
        (tree,) = booster.dump_model(1, booster.current_iteration() - 1)["tree_info"]
        return tree["tree_structure"]

    if not (table.max(axis=0) > table.min(axis=0)).any():
        return
    # OpenMP keeps its workers for each calling thread, and in a child of `fork` it would wait for
    # those of the parent. A new thread starts its own.
    with ThreadPoolExecutor(1) as thread:
        rows = lightgbm.Dataset(table, np.zeros(len(table)), params=settings)
        booster = thread.submit(lightgbm.Booster, settings, rows).result()
        while tree := thread.submit(next_tree, booster).result():
            yield tree
