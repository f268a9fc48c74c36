"""Ranks of a matrix's rows when some are patchy, against their ranks in the whole matrix."""

from collections.abc import Callable

import numpy as np
import pandas as pd

import precede
from benches.matrices.tasks import Rows, Task, read
from precede._runtime.arrays import Flags, Floats

DRAWS = 10
KEPT = 5
SPARSE = "llm-frontier-sparse"
BEST = {
    "spec-cpu2006": "high",
    "llm-base-models": "high",
    "openml-weka": "high",
    "davis": "high",
    "sat-runtimes": "low",
}
IN_LOGS = ("spec-cpu2006", "sat-runtimes")
"""Here the peers take their means of logs, as SPEC does."""

Gaps = Callable[[Floats, int, np.random.Generator], Flags]


def runs(ranks: Floats, width: int, random: np.random.Generator) -> Flags:
    """A third of the rows keep a run of neighbouring columns."""
    offsets = np.arange(width) - random.integers(width - KEPT + 1, size=(len(ranks), 1))
    is_patchy = random.permutation(len(ranks)) < len(ranks) // 3
    return is_patchy[:, None] & ((offsets < 0) | (offsets >= KEPT))


def scattered(ranks: Floats, width: int, random: np.random.Generator) -> Flags:
    """Every row keeps half of its cells."""
    return np.asarray(random.random((len(ranks), width)).argsort(axis=1) >= width // 2)


def eras(ranks: Floats, width: int, random: np.random.Generator) -> Flags:
    """Each column is in fashion among rows of one strength. A row keeps the nearest third."""
    distances = np.abs(ranks[:, None] / len(ranks) - random.random(width))
    distances += random.normal(0, 0.15, distances.shape)
    return np.asarray(distances.argsort(axis=1).argsort(axis=1) >= width // 3)


def patchy_rows(_: list[Task], seed: int) -> Rows:
    """The patchy rows' mean error in places, and the coverage and width of 95% rank intervals."""
    for name, best in BEST.items():
        for gaps in (runs, scattered, eras):
            yield (name, gaps.__name__, *_figures(read(name), best, name in IN_LOGS, gaps, seed))


def real_gaps(_: list[Task], seed: int) -> Rows:
    """The share of pairs of held-out cells in a column that the order of the rows puts right.

    A pair has at least one hidden cell. Last, the best quarter of the rows keep only their hardest
    columns.
    """
    table, random = read(SPARSE), np.random.default_rng(seed)
    lots = random.permutation(table.shape[1]) % 5
    whole = [np.broadcast_to(lots == fold, table.shape) for fold in range(5)]
    cells = random.integers(3, size=table.shape)
    yield ("whole columns", *_agreement(table, whole))
    yield ("a third of the cells", *_agreement(table, [cells == third for third in range(3)]))
    # A hard benchmark is one on which scores are low, out of 100.
    hardness = (table * 0 + table.mean()).rank(axis=1, method="first").to_numpy()
    is_strong = _standard(table).mean(axis=1).rank(pct=True).to_numpy() > 0.75
    yield (
        "all but strong rows' hardest",
        *_agreement(table, [is_strong[:, None] & (hardness > KEPT)]),
    )


def _standard(table: pd.DataFrame) -> pd.DataFrame:
    return (table - table.mean()) / table.std(ddof=0)


def _ranks(table: pd.DataFrame, best: str, logs: bool) -> pd.DataFrame:
    """By the mean of what is there, by that of z-scores, by completing first, and by us."""
    values = np.log(table.clip(lower=table[table > 0].min() / 2, axis=1)) if logs else table
    board = precede.leaderboard(table, best=best).loc[table.index]
    completed = precede.leaderboard(precede.complete(table).dropna(axis=1), best=best)
    means = pd.DataFrame({"mean": values.mean(axis=1), "z": _standard(values).mean(axis=1)})
    ranks = means.rank(method="min", ascending=best == "low").assign(completed=completed["rank"])
    return ranks.join(board[["rank", "rank_lower", "rank_upper"]]).astype(float)


def _figures(table: pd.DataFrame, best: str, logs: bool, gaps: Gaps, seed: int) -> list[str]:
    """Each way of ranking is held to its own ranks of the whole matrix."""
    table, random = table.reset_index(drop=True), np.random.default_rng(seed)
    truth, parts = _ranks(table, best, logs), []
    for _ in range(DRAWS):
        hidden = gaps(truth["rank"].to_numpy(), table.shape[1], random)
        found = _ranks(table.mask(hidden), best, logs)
        lower, upper = found["rank_lower"], found["rank_upper"]
        part = (found - truth).abs().iloc[:, :4]
        part = part.assign(width=upper - lower, held=truth["rank"].between(lower, upper))
        parts.append(part[hidden.any(axis=1)])
    *places, held = pd.concat(parts).mean()
    return [*(f"{each:.1f}" for each in places), f"{held:.1%}"]


def _agreement(table: pd.DataFrame, masks: list[Flags]) -> list[str]:
    right, count = np.zeros(4), 0
    for hidden in masks:
        ranks = _ranks(table.mask(hidden), "high", False).to_numpy()[:, :4]
        for cells, is_hidden in zip(table.to_numpy().T, hidden.T, strict=True):
            above, below = np.nonzero((cells[:, None] > cells) & (is_hidden[:, None] | is_hidden))
            right += (1 + np.sign(ranks[below] - ranks[above])).sum(axis=0) / 2
            count += len(above)
    return [f"{share:.1%}" for share in right / count]
