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
from precede.orders.linear.solver import LBFGS


def cases(size: str) -> Iterator[Case]:
    for method in ("PL", "BT"):
        yield _lbfgs(method, {"usual": 10_000, "large": 200_000}[size])
    yield _pair_counts("plain", {"usual": 10_000, "large": 1_000_000}[size])
    yield _pair_counts("many items", {"usual": 10_000, "large": 200_000}[size])


def _replacing(call: Callable[[], Any], **kernels: Callable[..., Any]) -> Any:
    with mock.patch.multiple(_core, **kernels):
        return call()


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


def _scipys_run(search: LBFGS, *_: Any) -> bool:
    terms = search.terms

    def objective(point: Any) -> tuple[float, Any]:
        here, (value, gradient) = search.loss(terms.scores(point)), terms.penalty(point)
        return here.loss + value, gradient + terms.gradient(here.gradient)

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
