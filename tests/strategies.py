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
