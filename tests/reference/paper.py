"""The formulas of "Learning from Order Examples", written naively, in exact or plain arithmetic.

An order is a list of ties, and a tie is a list of items. `values[item]` is a tuple of categories,
with None for a missing one.
"""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations, permutations

import numpy as np


def pairs(orders, weights):
    """The set P: how often each item precedes each other."""
    found = Counter()
    for order, weight in zip(orders, weights, strict=True):
        for earlier, later in combinations(order, 2):
            for x in earlier:
                for y in later:
                    found[x, y] += Fraction(weight)
    return found


def pref(orders, weights, values):
    """PREF as a function of two items."""
    p, counts = pairs(orders, weights), Counter()
    columns = list(zip(*values.values(), strict=True))
    for (x, y), weight in p.items():
        for s in range(len(columns)):
            counts[s, values[x][s], values[y][s]] += weight

    def likelihood(x, y):
        product = Fraction(1)
        for s, column in enumerate(columns):
            if values[x][s] is not None and values[y][s] is not None:
                prior = Fraction(1, len(set(column) - {None}) ** 2)
                product *= (counts[s, values[x][s], values[y][s]] + prior) / (p.total() + 1)
        return product

    return lambda x, y: likelihood(x, y) / (likelihood(x, y) + likelihood(y, x))


def pref_prime(orders, weights):
    p = pairs(orders, weights)
    return lambda x, y: (p[x, y] + Fraction(1, 2)) / (p[x, y] + p[y, x] + 1)


def greedy(items, preference, combine):
    """Section 4.1, with `sum` for SC and `math.prod` for PC. Equal leaders leave together."""
    table = {(x, y): preference(x, y) for x in items for y in items}
    left, order = list(items), []
    while left:
        merit = {x: combine(table[x, y] for y in left if y != x) for x in left}
        order.append([x for x in left if merit[x] == max(merit.values())])
        left = [x for x in left if x not in order[-1]]
    return order


def merit(order, preference, combine):
    return combine(preference(x, y) for x, y in combinations(order, 2))


def best_merit(items, preference, combine):
    table = {(x, y): float(preference(x, y)) for x in items for y in items}
    return max(merit(order, lambda x, y: table[x, y], combine) for order in permutations(items))


def mid_ranks(order):
    ranks, before = {}, 0
    for tie in order:
        ranks |= dict.fromkeys(tie, before + (len(tie) + 1) / 2)
        before += len(tie)
    return ranks


def regression(orders, weights, values):
    """Section 4.2, with an intercept and the minimum norm: each item's predicted rank."""
    taught = [(o, w) for o, w in zip(orders, weights, strict=True) if w and sum(map(len, o)) > 1]
    seen = sorted({item for order, _ in taught for tie in order for item in tie})
    ranks = mid_ranks(greedy(seen, pref_prime(orders, weights), math.prod))

    def dummies(item):
        row = [0.0]
        for s, own in enumerate(values[item]):
            column = [values[x][s] for x in seen if values[x][s] is not None]
            for value in sorted(set(column)):
                share = column.count(value) / len(column)
                row.append((own == value) - share if own in column else 0.0)
        return row

    target = np.array([ranks[item] for item in seen])
    solution = np.linalg.pinv(np.array([dummies(x) for x in seen]), rtol=1e-9) @ (
        target - target.mean()
    )
    return {item: target.mean() + dummies(item) @ solution for item in values}


def rho(a, b):
    """The paper's formula, for two untied orders."""
    n = len(a)
    return 1 - 6 * sum((a.index(x) - b.index(x)) ** 2 for x in a) / (n**3 - n)
