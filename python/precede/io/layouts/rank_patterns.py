"""Whether rows of numbers are rankings, rather than ratings or codes."""

import numpy as np
import pandas as pd

from precede._runtime.arrays import Flags, Floats
from precede.errors import are_few
from precede.io.layouts.evidence import beyond_chance, has_no_repeat


def are_rankings(table: Floats, is_named: bool = False) -> bool:
    """Whether rows of numbers are rankings. If the question `is_named` one, less is needed.

    >>> are_rankings(np.array([[1, 2, 3], [3, 1, 1]])), are_rankings(np.array([[3, 3, 2.0]] * 2))
    (True, False)
    """
    table = table[~np.isnan(table).all(axis=1)]
    counts = np.count_nonzero(~np.isnan(table), axis=1)
    compares = counts > 1
    size = table.shape[1]
    if not compares.any():
        return False
    # A ticked box may hold its column's own number, and a code may be the same in every row.
    varies = (np.fmax.reduce(table) > np.fmin.reduce(table)).any()
    if not (varies or ((counts == size).all() and (size > 2 or is_named or len(table) == 1))):
        return False
    beyond = (table > size).any(axis=1)
    strict = has_no_repeat(table) & ~beyond
    exact = strict & (np.fmin.reduce(table, axis=1) == 1)
    tied = _is_competition_ranking(table) & ~strict
    if is_named and (strict | tied)[compares].mean() >= 0.5:
        return True
    is_valid = exact | tied | (beyond & are_few(int(beyond.sum()), len(table)))
    if size == 2:  # any two codes of 1 and 2 differ half the time
        is_plain = exact.all() and (compares.sum() > 11 or 2 * compares.sum() > len(table))
    else:
        is_plain = exact[compares].mean() >= (0.5 if is_valid.all() else 0.9)
    if is_plain:
        return True
    return any(
        rule(table[compares]).mean() >= share and beyond_chance(table[compares], rule, 1e-5)
        for rule, share in (
            (_is_strict, 0.5),
            (_is_competition_ranking, 0.8),
            (_is_dense_ranking, 0.95),
        )
    )


def _is_strict(table: Floats) -> Flags:
    """The rows that start at 1, have no tie, and stay within the number of items."""
    return (
        has_no_repeat(table)
        & (np.fmin.reduce(table, axis=1) == 1)
        & ~(table > table.shape[1]).any(axis=1)
    )


def _is_competition_ranking(table: Floats) -> Flags:
    """The rows of two levels or more that go 1, 1, 3 or 1.5, 1.5, 3."""
    ranks = pd.DataFrame(table)
    ways = (ranks.rank(axis=1, method=method).to_numpy() for method in ("min", "average"))
    fits = [(np.isnan(table) | (table == way)).all(axis=1) for way in ways]
    return (fits[0] | fits[1]) & (np.fmax.reduce(table, axis=1) > np.fmin.reduce(table, axis=1))


def _is_dense_ranking(table: Floats) -> Flags:
    """The rows of three levels or more that go 1, 1, 2, 3."""
    steps = np.nan_to_num(np.diff(np.sort(table, axis=1), prepend=0))
    return np.isin(steps, (0, 1)).all(axis=1) & (steps.sum(axis=1) > min(2, table.shape[1] - 1))


def share_of_permutations(table: Floats) -> float:
    """The share of the rows that use each rank once, as far as they go."""
    table = np.sort(table[~np.isnan(table).all(axis=1)], axis=1)
    exact = (np.isnan(table) | (table == np.arange(1, table.shape[1] + 1))).all(axis=1)
    return float(exact.mean()) if len(table) else 0.0
