"""Whole fits beside the same fits with a library's routine in place of a hand-written kernel."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from unittest import mock

import numpy as np
import scipy

import precede
from benches.speed.case import Case
from benches.speed.shapes import made
from precede import _core
from precede.datasets import low_rank_matrix
from precede.orders.linear.lbfgs import LBFGS


def cases(size: str) -> Iterator[Case]:
    if size != "tiny":
        yield _cholesky(*{"usual": (1000, 50), "large": (10_000, 100)}[size])
        for method in ("PL", "BT"):
            yield _lbfgs(method, {"usual": 10_000, "large": 200_000}[size])
        yield _pair_counts("plain", {"usual": 10_000, "large": 1_000_000}[size])
        yield _pair_counts("many items", {"usual": 10_000, "large": 200_000}[size])


def _replacing(call: Callable[[], Any], **kernels: Callable[..., Any]) -> Any:
    with mock.patch.multiple(_core, **kernels):
        return call()


def _cholesky(rows: int, columns: int) -> Case:
    """Kriging's factorisations can't be reached from Python, so both sides use ours for those."""
    complete = partial(precede.complete, low_rank_matrix(rows, columns, gaps=0.2))
    return Case(
        f"complete: {rows:,} by {columns}, 20% gaps",
        complete,
        "the same with scipy.sparse and batched LAPACK",
        partial(
            _replacing,
            complete,
            block_solve=_solve,
            factor_posteriors=_posteriors,
            factor_predictions=_predictions,
        ),
        partial(np.allclose, atol=1e-6),
    )


def _blocks(matrix: Any, chosen: Any) -> Iterator[tuple[Any, Any, Any]]:
    """For each size of block: the rows that choose one, their columns, and the stacked blocks."""
    sizes = chosen.sum(axis=1)
    for size in np.unique(sizes[sizes > 0]):
        rows = np.flatnonzero(sizes == size)
        columns = chosen[rows].nonzero()[1].reshape(-1, size)
        yield rows, columns, matrix.take(_cells(columns, len(matrix)))


def _cells(columns: Any, width: int) -> Any:
    return columns[:, :, None] * width + columns[:, None, :]


def _solve(matrix: Any, chosen: Any, right: Any) -> Any:
    solved = np.zeros(chosen.shape)
    for rows, columns, blocks in _blocks(matrix, chosen):
        cells = rows[:, None], columns
        solved[cells] = np.linalg.solve(blocks, right[cells][..., None])[..., 0]
    return solved


def _second_moments(means: Any, covariances: Any) -> tuple[Any, Any]:
    squares = (means[:, :, None] * means[:, None]).reshape(covariances.shape)
    return squares, squares + covariances


def _posteriors(
    offsets: Any, at: Any, values: Any, precisions: Any, columns: Any, prior: Any
) -> Any:
    weights, weighted = (
        scipy.sparse.csr_array((cells, at, offsets), (len(offsets) - 1, len(columns[0])))
        for cells in (precisions, precisions * values)
    )
    sums = weights @ _second_moments(*columns)[1]
    covariances = np.linalg.inv(prior[:-1] + sums.reshape(-1, *prior[:-1].shape))
    return np.einsum("rij,rj->ri", covariances, prior[-1] + weighted @ columns[0]), covariances


def _predictions(offsets: Any, at: Any, rows: Any, columns: Any) -> Any:
    """Whole products, of which the known cells are taken: the quickest way at 20% gaps."""
    cells = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets)) * len(columns[0]) + at
    pairs = (
        (rows[0], columns[0]),
        (rows[1], _second_moments(*columns)[0]),
        (_second_moments(*rows)[1], columns[1]),
    )
    return np.column_stack([(left @ right.T).take(cells) for left, right in pairs])


def _lbfgs(method: str, count: int) -> Case:
    """With one given penalty, since SciPy's search can't be tuned as it goes."""
    data = made("plain", count)
    orders = data.orders()

    def fit() -> float:
        return precede.create(method, penalty=1.0).fit(orders).loss_

    def with_scipy() -> float:
        with mock.patch.object(LBFGS, "run", _scipys_run):
            return fit()

    agree = partial(np.isclose, rtol=1e-5)
    return Case(f"{method} fit, {data.title}", fit, "the same with L-BFGS-B", with_scipy, agree)


def _scipys_run(search: LBFGS, penalty: Any, *_: Any) -> bool:
    def objective(point: Any) -> tuple[float, Any]:
        here, (value, gradient) = search.loss(search.scores_at(point)), penalty.at(point)
        return here.loss + value, gradient + search.gradient_of(here.gradient)

    found = scipy.optimize.minimize(objective, search.point, jac=True, method="L-BFGS-B")
    search.restart(found.x)
    return bool(found.success)


def _pair_counts(shape: str, count: int) -> Case:
    data = made(shape, count)
    fit = partial(_counts, data.orders(attributes=False))
    return Case(
        f"PC fit to labels, {data.title}",
        fit,
        "the same with scipy.sparse",
        partial(_replacing, fit, count_pairs=_count_pairs),
        np.allclose,
    )


def _counts(orders: precede.Orders) -> Any:
    return precede.create("PC").fit(orders).counts_[0].pairs


def _count_pairs(flat: Any, codes: Any, sizes: list[int], top_k: bool) -> list[tuple[Any, ...]]:
    """For untied orders of one length. Summing a COO array is SciPy's quickest way to these."""
    offsets, item, _, weights = flat
    (size,), length = sizes, int(offsets[1])
    values = codes[0, item].reshape(-1, length)
    first, second = (values.take(side, axis=1).ravel() for side in np.triu_indices(length, 1))
    cells = weights.repeat(length * (length - 1) // 2)
    wins = scipy.sparse.coo_array((cells, (first, second)), (size, size)).tocsr()
    return [(wins.indptr.astype(np.int64), wins.indices, wins.data, np.empty(0), np.empty(0))]
