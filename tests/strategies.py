"""Random examples, in both the form that precede takes and the form of tests/reference."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from hypothesis import strategies as st

import precede

seeds = st.integers(0, 2**32 - 1)


@dataclass
class Example:
    listed: list  # orders as lists of ties
    weights: list
    values: dict
    unranked: str

    @property
    def full(self):
        """The orders with the last tie of a top-k ballot written out."""
        if self.unranked == "unseen":
            return self.listed
        rests = (sorted(set(self.values).difference(*order)) for order in self.listed)
        return [[*o, rest] if o and rest else o for o, rest in zip(self.listed, rests, strict=True)]

    @property
    def items(self):
        table = pd.DataFrame.from_dict(self.values, orient="index", dtype=object)
        return table.add_prefix("a").rename_axis("item")

    def orders(self, attributes=True):
        items = self.items if attributes else self.items[[]]
        return precede.Orders(
            as_sets(self.listed), items, None, self.weights, self.unranked, weighting="counts"
        )


def as_sets(orders):
    return [[set(tie) if len(tie) > 1 else tie[0] for tie in order] for order in orders]


@st.composite
def examples(draw, most_items=12, most_orders=12, most_values=4, unranked=("unseen", "last")):
    """Sizes come from Hypothesis, and the bulk from a seed, so that large cases are quick."""
    size = draw(st.integers(2, most_items))
    count, longest = draw(st.integers(1, most_orders)), draw(st.integers(2, size))
    tie_rate, gap_rate = draw(st.sampled_from([0, 0.3])), draw(st.sampled_from([0, 0.2]))
    domains = draw(st.lists(st.integers(1, most_values), min_size=1, max_size=3))
    weighted, rng = draw(st.booleans()), np.random.default_rng(draw(seeds))

    listed = [[[0], [1]]]
    for _ in range(count):
        order = []
        for item in rng.permutation(size)[: rng.integers(0, longest + 1)].tolist():
            if order and rng.random() < tie_rate:
                order[-1].append(item)
            else:
                order.append([item])
        listed.append(order)
    weights = [1.0, *(rng.choice([0, 0.5, 1, 2, 7], count).tolist() if weighted else [1.0] * count)]
    values = {
        item: tuple(None if rng.random() < gap_rate else f"v{rng.integers(d)}" for d in domains)
        for item in range(size)
    }
    return Example(listed, weights, values, draw(st.sampled_from(unranked)))


def random_orders(count, length, size, seed=0):
    """Noisy orders of distinct items as a 2-D array, in which lower numbers tend to be earlier."""
    rng = np.random.default_rng(seed)
    chosen = rng.random((count, size)).argsort(axis=1)[:, :length]
    noisy = chosen / size * 3 - rng.gumbel(size=chosen.shape)
    return np.take_along_axis(chosen, noisy.argsort(axis=1), axis=1)


def planted(seed, count=300):
    """Plackett-Luce orders with a slope of 0.8 in x, which is 0.5 steeper for each unit of z."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=count)
    order, z = np.repeat(np.arange(count), 5), np.repeat(z - z.mean(), 5)
    x, kind = rng.normal(size=5 * count), rng.integers(2, size=5 * count)
    score = (0.8 + 0.5 * z) * x + 0.6 * kind + rng.gumbel(size=5 * count)
    table = {
        "order": order,
        "item": np.tile(range(5), count),
        "score": score,
        "x": x,
        "kind": kind,
        "z": z,
    }
    return precede.Orders.from_long(table, score="score", attributes=["x", "kind"], context="z")
