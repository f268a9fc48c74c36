"""What holds for every registered order method."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline

import precede
from precede import Orders, PrecedeError
from precede.errors import DataWarning, quietly
from simulations.schedules import random_orders
from tests.strategies import examples

METHODS = precede.methods("orders")
every_method = pytest.mark.parametrize("name", METHODS)
with_attributes = pytest.mark.parametrize(
    "name", [n for n in METHODS if precede.get(n).uses_attributes]
)


def fitted(name, *args, **options):
    return precede.create(name).fit(Orders(*args, **options))


@every_method
@settings(max_examples=10)
@given(example=examples())
def test_any_orders_can_be_learned_scored_and_explained(name, example):
    orders = example.orders()
    model = precede.create(name).fit(orders)
    assert sorted(model.sort(list(example.values))) == list(example.values)
    expected = precede.rho(model.predict(orders), orders)
    np.testing.assert_allclose(
        np.nan_to_num(model.score_each(orders)), np.nan_to_num(expected), atol=1e-12
    )
    assert model.explain()["effect"].notna().all()


@every_method
def test_shuffling_orders_rows_or_columns_changes_nothing(name, survey):
    rng, train, test = np.random.default_rng(0), survey[:80], survey[200:]
    shuffled = train[rng.permutation(80)]
    items = survey.attributes.reset_index().sample(frac=1, random_state=0).iloc[:, ::-1]
    model = fitted(name, shuffled.to_lists(), items, shuffled.context)
    assert (
        model.predict(test).to_lists() == precede.create(name).fit(train).predict(test).to_lists()
    )


@pytest.mark.parametrize("name", [name for name in METHODS if name != "kemeny"])
@pytest.mark.parametrize("attributes", [True, False])
def test_renaming_items_changes_no_score(name, attributes, survey):
    found = []
    for rename in (str, lambda label: label[::-1]):
        lists = [[rename(label) for label in order] for order in survey]
        items = survey.attributes.rename(index=rename).iloc[:, : 4 * attributes]
        orders = Orders(lists, items, survey.context)
        found.append(precede.create(name).fit(orders[:70]).predict_scores(orders[200:]))
    np.testing.assert_allclose(*found, atol=1e-6)


@every_method
def test_thread_count_changes_nothing(name, threads):
    items = {"kind": (np.arange(150) // 40).astype(str), "size": np.arange(150.0) % 13}
    count = 200 if name in ("mixed", "segments") else 12_000  # enough for several pieces of work
    weights = np.random.default_rng(0).random(count)
    orders = Orders(random_orders(count, 8, 150), items, weights=weights)
    model = precede.create(name, **({"search": "local"} if name == "kemeny" else {}))
    one, three = (threads(n, lambda: model.fit(orders).predict_scores(orders)) for n in (1, 3))
    np.testing.assert_array_equal(one, three)


@pytest.mark.parametrize("name", ["SC", "PC", "R"])
@pytest.mark.parametrize("search", ["greedy", "exhaustive"])
def test_items_with_the_same_attributes_score_zero(name, search):
    orders = Orders([[0, 1, 2, 3]] * 3, {"kind": ["x"] * 4})
    model = precede.create(name, **({} if name == "R" else {"search": search}))
    assert model.fit(orders).score(orders) == 0


@every_method
def test_the_listing_of_a_test_order_does_not_leak(name):
    labels = pd.DataFrame(index=list("abcdef"))
    assert fitted(name, [["a", "b"]], labels).score(Orders([list("cdef")])) == 0


@every_method
def test_an_order_that_is_one_tie_is_left_out_of_the_score(name):
    model = fitted(name, [["a", "b", "c"]] * 3)
    assert (
        model.score(
            Orders([["a", "b"], [{"a", "b"}], ["c"], [], ["c", "a"]], weights=[3, 9, 9, 9, 1])
        )
        == 0.5
    )


@with_attributes
def test_a_new_category_counts_for_nothing_with_one_warning(name, survey):
    model = precede.create(name).fit(survey[:60])
    new = pd.DataFrame(
        {"cooking": ["smoked", "cured", None], "base": "meat", "heat": "mild", "price": 9}
    )
    with pytest.warns(DataWarning, match="cooking 'cured', 'smoked'") as caught:
        assert model.predict(Orders([[0, 1, 2]], new)).to_lists() == [[{0, 1, 2}]]
    assert len(caught) == 1


@every_method
def test_a_ballot_beats_what_it_leaves_out_only_if_that_is_last(name):
    labels = pd.DataFrame(index=list("ABCDE"))
    last, unseen = (fitted(name, [["A", "B"]] * 4, labels, unranked=u) for u in ("last", "unseen"))
    assert last.predict(Orders([list("EDCBA")])).to_lists() == [["A", "B", {"C", "D", "E"}]]
    assert unseen.predict(Orders([list("EDC")])).to_lists() == [[{"C", "D", "E"}]]


@every_method
def test_a_tie_for_first_place_scores_alike_and_above_the_rest(name):
    orders = Orders([[set(range(12)), 12, 13]] * 4)
    assert precede.create(name).fit(orders).predict(orders[0]).to_lists()[0][0] == set(range(12))


@every_method
def test_a_weight_is_that_many_copies_intervals_included(name, survey):
    weights = np.arange(60) % 3 + 1
    heavy = precede.create(name).fit(survey[:60].reweighted(weights))
    copied = precede.create(name).fit(survey[np.repeat(np.arange(60), weights)])
    pd.testing.assert_frame_equal(heavy.explain(), copied.explain(), atol=1e-6)


@every_method
def test_scikit_learn_can_clone_and_cross_validate_it(name, survey):
    model, orders = precede.create(name), survey[:40]
    expected = [clone(model).fit(orders[a]).score(orders[b]) for a, b in KFold(2).split(range(40))]
    assert cross_val_score(model, orders, cv=2).tolist() == expected
    assert make_pipeline(model).fit(orders).score(orders) == model.score(orders)


def test_a_grid_search_tries_each_setting(survey):
    grid = GridSearchCV(
        precede.create("PC"), {"search": ["greedy", "exhaustive"], "bins": [2, 5]}, cv=3
    )
    assert len(set(grid.fit(survey).cv_results_["mean_test_score"])) == 4


@every_method
def test_unknown_keywords_and_empty_data_are_errors(name):
    with pytest.raises(PrecedeError, match="has no 'serch'"):
        precede.create(name, serch="greedy")
    with pytest.raises(PrecedeError, match="nothing to learn"):
        fitted(name, [["a"], []])
    with pytest.raises(PrecedeError, match="expected Orders"):
        precede.create(name).fit([["a", "b"]])


@every_method
@pytest.mark.parametrize("context", [None, {"group": ["x", "y"] * 30}])
def test_ballots_that_list_only_the_favourites_are_learned(name, context):
    ballots = Orders([["c"], ["b"]] * 30, {"name": list("abc")}, context, unranked="last")
    assert precede.create(name).fit(ballots).sort(list("abc"))[-1] == "a"


@every_method
@pytest.mark.parametrize("weights", [[1e18, 1e17, 1, 1, 3e18, 5], [1e-170] * 6, [1e7] * 6])
def test_extreme_weights_give_a_model_and_a_leaderboard(name, weights):
    lists = [list(order) for order in ("abc", "bcd", "acd", "abd", "bad", "dc")]
    orders = Orders(
        lists, {"name": list("abcd"), "p": [1, 2, 3, 4], "k": list("uvuv")}, None, weights
    )
    with quietly():
        assert precede.create(name).fit(orders).score(orders) >= 0
        assert precede.leaderboard(orders, name, resamples=10)["score"].notna().all()
