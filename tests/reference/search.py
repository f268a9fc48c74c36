"""The linear ordering problem, solved naively."""

from itertools import combinations, permutations

import numpy as np


def value(weights, order):
    return sum(weights[x][y] for x, y in combinations(order, 2))


def brute_force(weights):
    """The largest value of any order, found by trying each."""
    n = len(weights)
    orders = np.array(list(permutations(range(n))), dtype=int)
    earned = (weights[orders[:, i], orders[:, j]] for i, j in combinations(range(n), 2))
    return sum(earned, np.zeros(len(orders))).max()


def by_subsets(weights):
    """The same, from best(S) = max over x in S of weights[x, S - x].sum() + best(S - x)."""
    n = len(weights)
    members = (np.arange(2**n)[:, None] >> np.arange(n) & 1).astype(bool)
    sizes = members.sum(axis=1)
    best = np.where(sizes == 0, 0, -np.inf)
    for size in range(n):
        smaller = np.flatnonzero(sizes == size)
        for x in range(n):
            rest = smaller[~members[smaller, x]]
            led = members[rest] @ weights[x] + best[rest]
            best[rest + 2**x] = np.maximum(best[rest + 2**x], led)
    return best[-1]
