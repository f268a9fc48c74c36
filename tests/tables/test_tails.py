"""A few far values must not bend the fit of the rest, and stay what they are."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import precede
from precede import Orders
from simulations import schedules

pytestmark = pytest.mark.usefixtures("one_blas_thread")


def by_size(size, effect=1.6):
    rng = np.random.default_rng(1)
    sets = schedules.subsets(rng, 400, 5, len(size))
    return schedules.ranked(rng, effect * size[sets], sets)


@pytest.mark.parametrize("far", [-999, 999, -99, 12_345, 1e9])
@pytest.mark.parametrize("method", ["PL", "auto", "mixed"])
def test_a_far_attribute_leaves_the_slope(method, far):
    size = np.random.default_rng(0).normal(size=60)
    orders = Orders(by_size(size), {"size": np.where(np.arange(60) == 7, far, size)})
    clean = Orders(by_size(size), {"size": size})
    slope, expected = (
        precede.create(method).fit(each).explain().query("attribute == 'size'")["effect"].item()
        for each in (orders, clean)
    )
    assert slope == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize("method", ["BT", "ERR", "auto"])
def test_a_far_context_leaves_the_shifts(method):
    rng = np.random.default_rng(0)
    size, mood, sets = rng.normal(size=20), rng.normal(size=600), schedules.subsets(rng, 600, 5, 20)
    lists = schedules.ranked(rng, mood[:, None] * size[sets], sets)
    clean = Orders(lists, {"size": size}, context={"mood": mood})
    dirty = Orders(lists, {"size": size}, context={"mood": np.append(999, mood[1:])})
    model = precede.create(method).fit(dirty[:400])
    expected = precede.create(method).fit(clean[:400]).score(clean[400:])
    assert model.score(clean[400:]) == pytest.approx(expected, abs=0.01)
    assert expected > 0.3


def priced(prices, utilities, count=900):
    """Choices between two unnamed products, each respondent making six."""
    rng = np.random.default_rng(0)
    shown = schedules.subsets(rng, count, 2, len(prices))
    chosen = np.eye(2, dtype=int)[(utilities[shown] + rng.gumbel(size=shown.shape)).argmax(axis=1)]
    task = np.arange(count).repeat(2)
    table = {
        "task": task,
        "price": prices[shown].ravel(),
        "choice": chosen.ravel(),
        "who": task // 6,
    }
    return Orders.from_choices(table, "task", attributes="price", respondent="who")


@pytest.mark.parametrize("bend", [lambda price: -price / 30, lambda price: -1.5 * np.log(price)])
@pytest.mark.parametrize("method", ["PL", "BT", "auto", "boosted", "mixed", "segments"])
def test_a_price_of_99_beside_low_ones_gets_its_share(method, bend):
    prices = np.array([15.0, 25, 35, 99])
    model = precede.create(method).fit(priced(prices, bend(prices)))
    truth = np.exp(bend(prices)) / np.exp(bend(prices)).sum()
    np.testing.assert_allclose(model.shares(pd.DataFrame({"price": prices})), truth, atol=0.05)


@pytest.mark.parametrize("method", ["auto", "PL", "ERR", "mixed"])
def test_new_prices_sort_in_order_on_both_sides_of_a_far_one(method):
    prices = np.array([120.0, 150, 180, 200, 220, 250, 280, 300, 320, 350, 999])
    model = precede.create(method).fit(Orders(by_size(-2 * np.log(prices), 1), {"price": prices}))
    new = pd.DataFrame({"price": [1200, 999, 350, 250, 150]}, list("edcba"))
    assert model.sort(new) == list("abcde")


@given(st.floats(0.2, 22), st.sampled_from(["PL", "ERR", "R"]))
def test_moving_a_value_from_100_to_99_moves_the_result_a_little(step, method):
    found = []
    for last in (100, 99):
        size = np.append(10 + step * np.arange(5), last)
        model = precede.create(method).fit(Orders(by_size(np.arange(6.0), 0.5), {"size": size}))
        found.append(model.scores(range(6)).sort_index())
    assert np.abs(found[0] - found[1]).max() < 0.03 * np.ptp(found[0])


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("runaway", [lambda u: 4000 + 4000 * u, lambda u: 2000 / u, lambda u: -999])
def test_runaway_answers_leave_the_worth_of_length(runaway, timed):
    rng = np.random.default_rng(0)
    pairs, lengths = schedules.random_pairs(rng, 3000, 6), rng.normal(450, 150, (3000, 2))
    table = schedules.matches(rng, pairs, (0.4 * pairs + 0.006 * lengths) @ [1, -1], 0)
    table = table.assign(a=lengths[:, 0], b=lengths[:, 1], day=np.arange(3000) // 100)
    dirty = table.copy()
    dirty.loc[:29, "a"], dirty.loc[:29, "winner"] = runaway(rng.random(30)), "right"
    options = {"attributes": {"length": ("a", "b")}, "time": "day" if timed else None}
    clean, found = (
        precede.leaderboard(Orders.from_pairs(each, **options), adjust="length")
        for each in (table, dirty)
    )
    slope, expected = (each.attrs["adjustments"][0]["effect"] for each in (found, clean))
    assert slope == pytest.approx(expected, rel=0.1) and found.index.equals(clean.index)


@pytest.mark.parametrize("method", ["PL", "BT", "ERR", "auto", "PC"])
def test_an_item_in_no_order_changes_no_fit(method):
    size = np.random.default_rng(0).normal(size=30)
    orders, more = (Orders(by_size(size), {"size": each}) for each in (size, np.append(size, 40)))
    expected = precede.create(method).fit(orders).predict_scores(orders)
    np.testing.assert_allclose(precede.create(method).fit(more).predict_scores(orders), expected)
