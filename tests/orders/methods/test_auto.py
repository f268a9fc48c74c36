import sys

import lightgbm
import numpy as np
import pytest

import precede
from precede import Orders
from precede.orders.methods.trees import Forest
from simulations.attributes import wide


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


def test_explain_says_what_share_the_trees_hold_and_in_what_unit(crossed, survey):
    table = precede.create("auto").fit(crossed).explain()
    shares = table.groupby("attribute")["importance"].first()
    assert shares["(trees)"] > 0.8 and shares.sum() == pytest.approx(1)
    assert table.attrs["unit"] == "log odds"
    assert "(trees)" not in precede.create("auto").fit(survey).explain()["attribute"].tolist()


def test_with_no_gain_from_trees_auto_is_the_linear_model(survey):
    auto, linear = (precede.create(name).fit(survey) for name in ("auto", "BT"))
    assert auto.chosen_ == "BT" and 0.6 < auto.held_out_["BT"] < 0.8
    np.testing.assert_array_equal(auto.predict_scores(survey), linear.predict_scores(survey))


def test_an_interaction_among_many_fixed_attributes_carries_over_to_new_items():
    train, test = wide(60, "product", "few", seed=0, count=500)
    auto, linear = (precede.create(name).fit(train).score(test) for name in ("auto", "BT"))
    assert auto > linear + 0.1


def test_kept_trees_predict_what_lightgbm_does():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(500, 4)).round(1)
    booster = lightgbm.train({"verbosity": -1}, lightgbm.Dataset(table, table.prod(axis=1)), 9)
    forest = Forest.of(None, [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]])
    np.testing.assert_allclose(forest.of_table(table), booster.predict(table), atol=1e-12)


def test_saved_trees_predict_the_same_without_lightgbm(crossed, tmp_path, monkeypatch):
    model = precede.create("boosted", rounds=7).fit(crossed)
    model.save(tmp_path / "model")
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    loaded = precede.load(tmp_path / "model")
    assert loaded.rounds_ == 7
    np.testing.assert_array_equal(loaded.predict_scores(crossed), model.predict_scores(crossed))


@pytest.mark.parametrize(("part", "value"), [("children", 0), ("features", 9), ("roots", -1)])
def test_trees_that_loop_or_point_outside_are_refused(crossed, part, value):
    model = precede.create("boosted", rounds=2).fit(crossed)
    getattr(model.forest_, part)[0] = value
    with pytest.raises(precede.PrecedeError, match="not well formed"):
        model.predict(crossed)


@pytest.mark.parametrize("name", ["auto", "boosted"])
def test_new_items_are_placed_by_their_attributes(name):
    made = precede.datasets.artificial_orders(60, 5, attributes=4, values=5)
    unseen = [item for item in made.absolute if item not in made.orders.item]
    assert precede.rho(precede.create(name).fit(made.orders).sort(unseen), unseen) > 0.95


def test_a_shift_too_small_to_change_an_order_is_still_explained_and_saved(tmp_path):
    lists = [list("abc")] * 60 + [list("bac")] * 40 + [list("abc")] * 95 + [list("bac")] * 5
    model = precede.create("auto").fit(Orders(lists, context={"group": ["x"] * 100 + ["y"] * 100}))
    model.save(tmp_path / "model")
    shifts = precede.load(tmp_path / "model").explain().query("context == 'group=x'")
    assert shifts["value"][shifts["lower"] > 0].tolist() == ["b"]


def test_one_order_is_enough():
    assert precede.create("auto").fit(Orders([[3, 1, 2]])).sort([1, 2, 3]) == [3, 1, 2]


def test_attributes_that_say_nothing_are_no_ground_for_a_forest():
    chosen = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        lists = np.argsort(-2 * rng.normal(size=60) - rng.gumbel(size=(5, 60)))
        chosen.append(precede.create("auto").fit(Orders(lists, rng.normal(size=(60, 2)))).chosen_)
    assert chosen.count("BT") >= 18
