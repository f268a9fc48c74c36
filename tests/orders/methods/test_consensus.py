import numpy as np
import pytest
from hypothesis import given

import precede
from precede import Orders
from precede.errors import ConvergenceWarning
from tests.reference import paper
from tests.strategies import examples


@given(examples())
def test_borda_is_the_mean_normalised_rank(example):
    model = precede.create("borda").fit(example.orders())
    ranked = [(paper.mid_ranks(o), w) for o, w in zip(example.full, example.weights, strict=True)]
    for item in example.values:
        own = [
            ((r[item] - 1) / (len(r) - 1), w) for r, w in ranked if item in r and len(r) > 1 and w
        ]
        expected = 0.5 - np.average([r for r, _ in own], weights=[w for _, w in own]) if own else 0
        assert model.scores_[item] == pytest.approx(expected, abs=1e-8)


@given(examples(most_items=6))
def test_kemeny_agrees_with_the_most_pairs(example):
    counts, model = paper.pairs(example.full, example.weights), precede.create("kemeny")
    order = model.fit(example.orders()).sort(list(example.values))
    assert model.optimal_
    assert paper.merit(order, lambda *p: counts[p], sum) == paper.best_merit(
        order, lambda *p: counts[p], sum
    )


def test_kemeny_says_when_it_reached_its_limit():
    noise = Orders(np.random.default_rng(0).random((25, 90)).argsort(axis=1))
    with pytest.warns(ConvergenceWarning, match="time limit"):
        model = precede.create("kemeny", time_limit=0.05).fit(noise)
    assert not model.optimal_
    assert model.score(noise) > 0.15
