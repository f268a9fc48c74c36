import choix
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from xlogit import MultinomialLogit

import precede
from precede import Orders, PrecedeError
from precede.errors import ConvergenceWarning, DataWarning
from simulations.attributes import planted
from simulations.schedules import random_orders

each_linear = pytest.mark.parametrize("name", ["BT", "PL", "ERR"])


def centred(values):
    return np.asarray(values) - np.mean(values)


def effects(model, attribute, context=""):
    table = model.explain()
    return table[(table["attribute"] == attribute) & (table["context"] == context)].set_index(
        "value"
    )


@pytest.fixture(scope="module")
def wheat(data):
    return Orders(
        pd.read_csv(data / "orders/wheat-trials.csv")[["first", "second", "third"]].to_numpy()
    )


def test_unpenalised_fits_agree_with_choix(wheat):
    rankings = wheat.item.reshape(-1, 3).tolist()
    pairs = [(order[i], order[j]) for order in rankings for i, j in ((0, 1), (0, 2), (1, 2))]
    expected = {"PL": choix.ilsr_rankings(16, rankings), "BT": choix.ilsr_pairwise(16, pairs)}
    for name, scores in expected.items():
        found = effects(precede.create(name, penalty=0).fit(wheat), "item")["effect"]
        np.testing.assert_allclose(centred(found), centred(scores), atol=1e-5)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_plackett_luce_agrees_with_xlogit_on_coefficients_and_errors(data):
    games = pd.read_csv(data / "orders/game-platforms.csv")
    games["hours"] = centred(games["hours"])
    choices = pd.concat(
        games.assign(
            choice=games["chid"] * 10 + place,
            chosen=games["ch"] == place,
            open=games["ch"] >= place,
        )
        for place in range(1, 6)
    )
    choices = choices.reset_index(drop=True)
    columns = choices[["own"]].join(pd.get_dummies(choices["platform"], drop_first=True) * 1.0)
    columns = columns.join(columns.mul(choices["hours"], axis=0).add_suffix("*"))
    theirs = MultinomialLogit()
    theirs.fit(
        columns, choices["chosen"], list(columns), choices["platform"], choices["choice"],
        avail=choices["open"], num_hess=True, verbose=0,
    )  # fmt: skip

    orders = Orders.from_long(games, "chid", "platform", "ch", attributes="own", context="hours")
    model = precede.create("PL", penalty=0).fit(orders)
    own, shifts = effects(model, "own").iloc[0], effects(model, "item", "hours")["effect"]
    assert model.loss_ == pytest.approx(-theirs.loglikelihood)
    assert own["effect"] == pytest.approx(theirs.coeff_[0], abs=1e-3)
    assert (own["upper"] - own["effect"]) / 1.9858 == pytest.approx(theirs.stderr[0], rel=2e-3)
    np.testing.assert_allclose(shifts.iloc[1:] - shifts.iloc[0], theirs.coeff_[7:], atol=1e-3)


def test_planted_effects_are_recovered():
    model = precede.create("PL").fit(planted(0, 4000))
    found = [
        effects(model, *key)["effect"].item()
        for key in (["x"], ["x", "z"], ["kind"], ["kind", "z"])
    ]
    np.testing.assert_allclose(found, [0.8, 0.5, 0.6, 0], atol=0.06)
    assert model.explain()["attribute"].unique().tolist() == ["x", "kind", "item"]


def test_intervals_cover_planted_effects():
    covered = []
    for seed in range(150):
        table = (
            precede.create("PL").fit(planted(seed)).explain().set_index(["attribute", "context"])
        )
        rows, truth = table.loc[[("x", ""), ("x", "z"), ("kind", "")]], [0.8, 0.5, 0.6]
        covered.append((rows["lower"] < truth) & (truth < rows["upper"]))
    assert 0.93 <= np.mean(covered) <= 0.97


def test_intervals_take_an_order_and_not_a_pair_as_the_unit():
    fits = [
        precede.create("BT").fit(Orders(random_orders(200, 10, 10, seed))).explain()
        for seed in range(60)
    ]
    spread = np.std([fit["effect"] for fit in fits], axis=0).mean()
    assert np.mean([fit["upper"] - fit["effect"] for fit in fits]) == pytest.approx(
        1.96 * spread, rel=0.1
    )


@each_linear
def test_intervals_past_the_exact_size_are_of_about_the_same_width(name, monkeypatch):
    orders = Orders(random_orders(400, 6, 40))
    exact = precede.create(name).fit(orders).explain()
    monkeypatch.setattr("precede.orders.linear.covariance.MOST_EXACT", 10)
    rough = precede.create(name).fit(orders).explain()
    assert (
        0.9 < ((rough["upper"] - rough["lower"]) / (exact["upper"] - exact["lower"])).mean() < 1.5
    )


@pytest.mark.parametrize("name", ["BT", "PL"])
def test_a_fit_with_no_maximum_is_reported_and_kept(name):
    orders = Orders([["a", "b"], ["a", "c"], ["b", "c"], ["c", "b"]])
    with pytest.warns(ConvergenceWarning, match="infinite"):
        model = precede.create(name, penalty=0).fit(orders)
    assert not model.converged_
    assert model.predict(Orders([["c", "b", "a"]])).to_lists() == [["a", {"b", "c"}]]


def test_a_fit_that_runs_out_of_steps_is_reported(survey):
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        assert precede.create("PL", penalty=1, max_iter=1).fit(survey).score(survey) > 0.5


@each_linear
def test_the_scale_of_a_number_changes_only_its_slope(name, survey):
    items = survey.attributes.assign(price=survey.attributes["price"] * 1e200)
    scaled = precede.create(name).fit(Orders(survey.to_lists(), items))
    plain = precede.create(name, context=False).fit(survey)
    assert effects(scaled, "price")["effect"].item() * 1e200 == pytest.approx(
        effects(plain, "price")["effect"].item()
    )


@each_linear
def test_a_context_column_that_names_each_order_does_no_harm(name, survey):
    named = Orders(survey.to_lists(), survey.attributes, {"id": [f"r{n}" for n in range(300)]})
    with pytest.warns(DataWarning, match="'id' has 300 values"):
        assert precede.create(name).fit(named).model_.design.context.size == 0


def test_unpenalised_err_is_least_squares_on_scaled_ranks():
    items = np.random.default_rng(0).normal(size=(40, 3))
    orders = Orders(random_orders(50, 4, 40), items)
    expected = LinearRegression().fit(items[orders.item], -orders.rank / 5).coef_
    model = precede.create("ERR", penalty=0, item_effects=False).fit(orders)
    np.testing.assert_allclose(
        [effects(model, c)["effect"].item() / 4 for c in "012"], expected, atol=1e-6
    )
    learner = precede.create("ERR", learner=LinearRegression()).fit(orders)
    assert learner.predict(orders).to_lists() == model.predict(orders).to_lists()


def test_err_takes_a_regressor_with_no_sample_weights_but_cannot_save_it(survey, tmp_path):
    model = precede.create("ERR", learner=KNeighborsRegressor()).fit(survey[:200])
    assert model.score(survey[200:]) > 0.5
    with pytest.raises(PrecedeError, match="joblib"):
        model.save(tmp_path / "model")
    assert not list(tmp_path.iterdir())
