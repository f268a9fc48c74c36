import lightgbm
import numpy as np
import pytest

import precede
from precede import Orders
from precede.orders.methods import trees
from tests.strategies import random_orders


@pytest.fixture(scope="module")
def crossed():
    """Items are good where x and y have the same sign, which no sum of effects can express."""
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 4000))
    table = {"order": np.arange(4000) // 5, "item": np.arange(4000) % 5, "x": x, "y": y}
    table["score"] = np.sign(x * y) + rng.normal(0, 0.3, 4000)
    return Orders.from_long(table, score="score", attributes=["x", "y"])


def test_trees_find_an_interaction_and_auto_takes_them(crossed):
    linear, boosted, auto = (
        precede.create(n).fit(crossed[:600]) for n in ("BT", "boosted", "auto")
    )
    assert linear.score(crossed[600:]) < 0.2
    assert min(boosted.score(crossed[600:]), auto.score(crossed[600:])) > 0.5
    assert auto.chosen_.startswith("boosted")


def test_trees_are_saved_in_lightgbms_own_format(crossed, tmp_path):
    model = precede.create("boosted", rounds=7).fit(crossed)
    model.save(tmp_path / "model")
    text = precede.load(tmp_path / "model").get_state()["trees"]
    assert lightgbm.Booster(model_str=text).num_trees() == 7
    np.testing.assert_array_equal(
        precede.load(tmp_path / "model").predict_scores(crossed), model.predict_scores(crossed)
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("left_child=", "left_child=0 "),
        ("split_feature=", "split_feature=9"),
        ("num_cat=0", "num_cat=1"),
        ("end of", ""),
    ],
)
def test_trees_that_would_crash_lightgbm_are_refused(crossed, old, new):
    text = precede.create("boosted", rounds=2).fit(crossed).get_state()["trees"]
    assert trees.checked(text, 3) == text
    with pytest.raises(ValueError, match="not well formed"):
        trees.checked(text.replace(old, new, 1), 3)


def test_context_is_used_only_where_it_helps(survey):
    assert precede.create("auto").fit(survey).chosen_.endswith("with context")
    lists, rng = survey[:40].to_lists(), np.random.default_rng(0)
    noisy = (Orders(lists, survey.attributes, {"coin": rng.random(40) < 0.5}) for _ in range(10))
    models = [precede.create("auto").fit(orders) for orders in noisy]
    rejected = [model for model in models if "without context" in model.chosen_]
    assert len(rejected) >= 8
    both = Orders(lists[:1] * 2, context={"coin": [True, False]})
    np.testing.assert_array_equal(*rejected[0].predict_scores(both).reshape(2, -1))


@pytest.mark.parametrize("name", ["auto", "boosted"])
def test_new_items_are_placed_by_their_attributes(name):
    made = precede.datasets.artificial_orders(60, 5, attributes=4, values=5)
    unseen = [item for item in made.absolute if item not in made.orders.item]
    assert precede.rho(precede.create(name).fit(made.orders).sort(unseen), unseen) > 0.95


def test_shifts_with_a_dropped_context_are_still_explained_and_saved(tmp_path):
    lists = [list("abc")] * 60 + [list("bac")] * 40 + [list("abc")] * 95 + [list("bac")] * 5
    model = precede.create("auto").fit(Orders(lists, context={"group": ["x"] * 100 + ["y"] * 100}))
    model.save(tmp_path / "model")
    shifts = precede.load(tmp_path / "model").explain().query("context == 'group=x'")
    assert not model.context_
    assert shifts["value"][shifts["lower"] > 0].tolist() == ["b"]


def test_one_order_is_enough():
    assert precede.create("auto").fit(Orders([[3, 1, 2]])).sort([1, 2, 3]) == [3, 1, 2]


def test_large_data_is_tuned_on_a_subsample(monkeypatch):
    monkeypatch.setattr("precede.orders.methods.auto._MOST_ENTRIES", 500)
    orders = Orders(random_orders(2000, 5, 20))
    model = precede.create("auto").fit(orders)
    assert sum(model.weights_.values()) == pytest.approx(1)
    assert precede.rho(model.sort(range(20)), range(20)) > 0.98
