"""rho, tau, spearman, kendall and rho_test."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import precede
from benches.speed.case import Case

PAIRS = {"usual": 10_000, "large": 100_000}
LENGTH = {"usual": 100_000, "large": 1_000_000}


def cases(size: str) -> Iterator[Case]:
    rng, count, length = np.random.default_rng(0), PAIRS[size], LENGTH[size]
    shapes = {
        f"{count:,} pairs of 10": rng.random((2, count, 10)),
        f"{count // 30:,} pairs of 300": rng.random((2, count // 30, 300)),
        f"one pair of {length:,}": rng.normal(size=(2, length)),
        f"one pair of {length:,}, 7 values": rng.integers(7, size=(2, length)).astype(float),
    }
    for title, (x, y) in shapes.items():
        peer = partial(_statistic, stats.spearmanrho, x, y)
        yield Case(
            f"spearman, {title}", partial(precede.spearman, x, y), "SciPy", peer, np.allclose
        )
        name, peer = "SciPy", partial(_statistic, stats.kendalltau, x, y)
        if x.shape[-1] == 10:
            name, peer = "NumPy signs", partial(_tau_by_signs, x, y)
        yield Case(f"kendall, {title}", partial(precede.kendall, x, y), name, peer, np.allclose)

    a, b = ([f"item {n}" for n in rng.permutation(length)] for _ in "ab")
    for ours, theirs in ((precede.rho, stats.spearmanrho), (precede.tau, stats.kendalltau)):
        title = f"{ours.__name__}, two orders of {length:,} strings"
        yield Case(
            title,
            partial(ours, a, b),
            "pandas and SciPy",
            partial(_of_labels, theirs, a, b),
            np.allclose,
        )
    first, second = rng.random((2, count, 10)).argsort()
    yield Case(
        f"rho, two Orders of {count:,} by 10",
        partial(precede.rho, precede.Orders(first), precede.Orders(second)),
        "SciPy",
        lambda: _statistic(stats.spearmanrho, first.argsort(), second.argsort()),
        np.allclose,
    )


def _statistic(measure: Any, x: Any, y: Any) -> Any:
    return measure(x, y, axis=-1).statistic


def _tau_by_signs(x: Any, y: Any) -> Any:
    i, j = np.triu_indices(x.shape[1], 1)
    return (np.sign(x[:, i] - x[:, j]) * np.sign(y[:, i] - y[:, j])).mean(axis=1)


def _of_labels(measure: Any, a: list[str], b: list[str]) -> Any:
    return _statistic(
        measure, np.arange(len(a)), pd.Index(b, object).get_indexer(pd.Index(a, object))
    )
