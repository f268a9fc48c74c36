import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, log_expit

import precede
from precede import Orders
from precede.errors import DataWarning, LimitError
from precede.orders.methods.regression import combined_ranks
from precede.orders.statistics.counts import wins
from simulations.schedules import random_orders
from tests.reference import paper
from tests.strategies import as_sets, examples

CRITERIA = [("SC", sum), ("PC", math.prod)]
small_or_large = examples() | examples(most_items=90, most_orders=8, most_values=200)


def predicted(model, items):
    return model.predict(Orders([list(items)])).to_lists()


def by_value(codes, size, weights=1):
    """The weight with which each value precedes each, in orders that are the rows of `codes`."""
    table, (first, second) = np.zeros((size, size)), np.triu_indices(codes.shape[1], 1)
    np.add.at(table, (codes[:, first], codes[:, second]), np.reshape(weights, (-1, 1)))
    return table


@pytest.mark.parametrize("heaviest", [1, 15, 3000, 100_000])
@pytest.mark.parametrize("size", [12, 100])
def test_counts_outgrow_the_narrow_integers_that_they_are_added_in(size, heaviest):
    array = random_orders(40_000, 10, size)
    weights = np.random.default_rng(0).integers(1, heaviest + 1, len(array))
    assert (wins(Orders(array, weights=weights)) == by_value(array, size, weights)).all()


def test_a_few_items_are_sorted_alike_before_and_after_all_are():
    model = precede.create("PC").fit(Orders(random_orders(2000, 10, 600)))
    before = model.preference(range(20)), model.explain()
    model.sort(range(600))
    assert before[0].equals(model.preference(range(20)))
    assert before[1].equals(model.explain())


@given(small_or_large)
def test_wins_count_the_papers_pairs(example):
    counts = paper.pairs(example.full, example.weights)
    expected = [[counts[x, y] for y in example.values] for x in example.values]
    assert wins(example.orders()).tolist() == expected


@settings(max_examples=15)
@given(small_or_large)
def test_pref_is_the_papers_and_its_two_directions_sum_to_one(example):
    items = list(example.values)[:12]
    table = precede.create("SC").fit(example.orders()).preference(items).to_numpy()
    pref = paper.pref(example.full, example.weights, example.values)
    np.testing.assert_allclose(table, [[float(pref(x, y)) for y in items] for x in items], 1e-11)
    np.testing.assert_allclose(table + table.T, 1, 1e-15)


@given(examples())
def test_with_no_attributes_the_label_is_the_one_attribute(example):
    items, labels = list(example.values), {item: (item,) for item in example.values}
    table = precede.create("PC").fit(example.orders(attributes=False)).preference(items)
    pref = paper.pref(example.full, example.weights, labels)
    np.testing.assert_allclose(table, [[float(pref(x, y)) for y in items] for x in items], 1e-11)


@pytest.mark.parametrize(("name", "combine"), CRITERIA)
@given(example=examples(most_items=20))
def test_greedy_search_is_the_papers(name, combine, example):
    pref = paper.pref(example.full, example.weights, example.values)
    expected = as_sets([paper.greedy(example.values, pref, combine)])
    assert predicted(precede.create(name).fit(example.orders()), example.values) == expected


@pytest.mark.parametrize(("name", "combine"), CRITERIA)
@given(example=examples(most_items=6))
def test_exhaustive_search_is_the_best_permutation_and_never_below_greedy(name, combine, example):
    pref = paper.pref(example.full, example.weights, example.values)
    exact, greedy = (
        precede.create(name, search=search).fit(example.orders()).sort(list(example.values))
        for search in ("exhaustive", "greedy")
    )
    assert sorted(exact) == sorted(greedy) == list(example.values)
    found = float(paper.merit(exact, pref, combine))
    assert found == pytest.approx(paper.best_merit(example.values, pref, combine), rel=1e-9, abs=0)
    assert found >= float(paper.merit(greedy, pref, combine)) * (1 - 1e-9)


def test_exhaustive_search_of_many_items_is_proven_or_refused():
    orders = Orders(random_orders(60, 6, 24))
    model = precede.create("SC", search="exhaustive").fit(orders)
    table, order = model.preference(orders.labels).to_numpy(), model.sort(orders.labels)
    assert np.triu(table[np.ix_(order, order)], 1).sum() == pytest.approx(
        precede.best_order(table).value
    )

    noise = np.random.default_rng(0).random((25, 90)).argsort(axis=1)
    with pytest.raises(LimitError, match="time_limit"):
        model.set_params(time_limit=0.01).fit(Orders(noise)).sort(range(90))


@given(examples(most_items=16))
def test_r_is_the_papers_regression_on_the_combined_order(example):
    ranks = paper.regression(example.full, example.weights, example.values)
    scores = precede.create("R").fit(example.orders()).predict_scores(Orders([list(ranks)]))
    expected = -np.array(list(ranks.values()))
    np.testing.assert_allclose(scores - scores.mean(), expected - expected.mean(), atol=1e-6)


@settings(max_examples=6)
@given(st.integers(0, 1000), st.sampled_from([(60, 3), (30, 25)]))
def test_r_combines_many_items_as_the_paper_does(seed, shape):
    array = random_orders(*shape, 100, seed)
    lists, seen = [[[x] for x in order] for order in array.tolist()], np.unique(array).tolist()
    expected = paper.greedy(seen, paper.pref_prime(lists, [1] * len(lists)), math.prod)
    assert predicted(precede.create("R").fit(Orders(array)), seen) == as_sets([expected])


@settings(max_examples=20)
@given(examples(most_items=5, most_orders=60) | examples(most_items=40, most_orders=4))
def test_the_combined_order_is_the_papers_whether_pairs_repeat_or_not(example):
    orders = example.orders(attributes=False)
    every = np.ones(len(example.values), bool)
    pref = paper.pref_prime(example.full, example.weights)
    expected = paper.mid_ranks(paper.greedy(example.values, pref, math.prod))
    assert combined_ranks(orders, every).tolist() == [expected[item] for item in example.values]


def test_r_combines_a_few_pairs_with_ties_among_many_items():
    lists = [[[a], [b, c]] for a, b, c in random_orders(14, 3, 70).tolist()]
    pref = paper.pref_prime(lists, [1] * len(lists))
    expected = paper.mid_ranks(paper.greedy(range(70), pref, math.prod))
    ranks = combined_ranks(Orders(as_sets(lists), np.zeros((70, 1))), np.ones(70, bool))
    assert ranks.tolist() == [expected[item] for item in range(70)]


def test_r_combines_long_orders_of_thousands_of_items():
    order = np.random.default_rng(0).permutation(2100)
    ranks = combined_ranks(Orders(np.array([order, order[::-1], order])), np.ones(2100, bool))
    assert np.argsort(ranks).tolist() == order.tolist()


def test_r_finds_the_same_solution_with_many_columns(monkeypatch):
    made = precede.datasets.artificial_orders(6, 4, attributes=4, values=7).orders
    dense = precede.create("R").fit(made).coefficients_
    monkeypatch.setattr("precede.orders.methods.regression.MOST_DENSE", 0)
    np.testing.assert_allclose(precede.create("R").fit(made).coefficients_, dense, atol=1e-10)


@pytest.mark.parametrize("name", ["SC", "PC"])
@pytest.mark.parametrize(
    ("size", "values", "attributes", "weight"),
    [(2000, 7, 4, 1), (1500, 6, 6, 1), (500, 3, 13, 1), (400, 150, 2, 1), (300, 20, 12, 1e30)],
    ids=["copies", "few contend", "wide", "many values", "odds that could overflow"],
)
def test_many_items_are_sorted_like_a_log_space_reference(name, size, values, attributes, weight):
    items = pd.DataFrame(np.random.default_rng(0).integers(values, size=(size, attributes)))
    array = random_orders(300 if weight == 1 else 10, 10, size)
    orders = Orders(array, items.astype(str), weights=np.full(len(array), weight))
    odds, priors = 0, [1 / column.nunique() ** 2 for _, column in items.items()]
    for codes, prior in zip(items.to_numpy().T, priors, strict=True):
        logs = np.log(by_value(codes[array], values) * weight + prior)
        odds = odds + (logs - logs.T)[np.ix_(codes, codes)]
    model = precede.create(name).fit(orders)
    terms, left, expected = (expit if name == "SC" else log_expit)(odds), np.ones(size, bool), []
    while left.any():
        sums = np.where(left, terms @ left, -np.inf)
        expected.append(np.flatnonzero(sums >= sums.max() - 1e-10).tolist())
        left[expected[-1]] = False
    assert predicted(model, range(size)) == as_sets([expected])


def test_long_orders_are_counted_like_their_pairs():
    order = np.random.default_rng(0).permutation(700)
    items = {"few": (np.arange(700) % 3).astype(str), "many": (np.arange(700) % 300).astype(str)}
    pairs = order[np.column_stack(np.triu_indices(700, 1))]
    tables = [
        precede.create("SC").fit(Orders(o, items)).preference(range(50))
        for o in (order[None], pairs)
    ]
    np.testing.assert_array_equal(*tables)


def test_few_numbers_are_categories_and_many_are_cut_at_trainings_quantiles():
    items = {"few": np.arange(100) % 3 + 0.5, "many": np.arange(100) + 0.5}
    model = precede.create("PC", bins=4).fit(Orders([list(range(40))], items))
    assert [domain.values for domain in model.domains_] == [[0.5, 1.5, 2.5], [9.5, 19.5, 29.5]]
    with pytest.warns(DataWarning, match="few 7.0"):
        assert model.sort({"few": [7, 7], "many": [1000, -5]}) == [1, 0]
