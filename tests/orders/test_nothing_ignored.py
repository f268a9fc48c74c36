"""What is given is used, or a warning names it."""

import datetime
from decimal import Decimal

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor

import precede
from precede import Orders, leaderboard
from precede.errors import UnusedWarning
from precede.report.writing import write_report
from simulations import schedules


def opposed(count=200, values=2):
    """Half of the values of the context want the items one way, and half the other."""
    rng = np.random.default_rng(0)
    group, sets = np.arange(count) % values, np.sort(schedules.subsets(rng, count, 5, 8))
    lists = np.where(group[:, None] % 2, sets, sets[:, ::-1])
    return Orders(lists, context={"group": [f"g{each}" for each in group]})


@pytest.mark.parametrize("method", ["SC", "PC", "R", "borda", "kemeny"])
def test_a_method_names_the_context_that_it_cannot_use(method):
    with pytest.warns(UnusedWarning, match=f"{method} can't use the context 'group'"):
        precede.create(method).fit(opposed())


def test_a_method_names_the_attributes_and_time_that_it_cannot_use():
    orders = Orders([["a", "b"]], {"name": ["a", "b"], "size": [1, 2]}, time=[2020])
    with pytest.warns(UnusedWarning) as caught:
        precede.create("borda").fit(orders)
    assert [str(each.message).split()[-1] for each in caught] == ["'size'", "'time'"]


def test_a_leaderboard_names_context_unless_it_is_split_by_it(recwarn):
    leaderboard(opposed(), by="group")
    assert not recwarn.list
    with pytest.warns(UnusedWarning, match="can't use 'group'"):
        leaderboard(opposed())


def test_attributes_place_an_item_that_was_never_compared(survey):
    lists = [[each for each in order if each != "lasagne"] for order in survey.to_lists()]
    board = leaderboard(Orders(lists, survey.attributes))
    assert board.loc["lasagne", "note"] == "never compared"
    assert board.loc["lasagne", "rank"] <= 10
    assert (board["upper"] - board["lower"]).idxmax() == "lasagne"


def test_many_methods_and_folds_say_it_once():
    with pytest.warns(UnusedWarning, match="SC, R can't use the context 'group'") as caught:
        precede.compare(["SC", "R", "BT"], opposed())
    assert len(caught) == 1


@pytest.mark.filterwarnings("always::precede.errors.UnusedWarning")
def test_a_report_says_it_once_on_its_page(tmp_path):
    orders = precede.datasets.food_survey()[:45]
    write_report(orders, tmp_path / "page.html", method="borda", by=[])
    page = (tmp_path / "page.html").read_text()
    assert page.count("use the attributes") == page.count("are not compared: 'age'") == 1


@pytest.mark.parametrize("values", [200, 201, 1000])
def test_a_context_of_many_equally_common_values_is_used_whole(values):
    orders = opposed(10 * values, values)
    assert precede.create("BT").fit(orders[: 8 * values]).score(orders[8 * values :]) > 0.97


@pytest.mark.parametrize(
    "value",
    [
        lambda day: datetime.date(2020, 1, 1) + datetime.timedelta(day),
        lambda day: pd.Timestamp("2020-01-01", tz="UTC") + pd.Timedelta(days=day),
        lambda day: np.datetime64("2020-01-01") + day,
        lambda day: Decimal(day) / 4,
    ],
    ids=["date", "zoned", "datetime64", "Decimal"],
)
def test_dates_and_decimals_are_numbers_that_place_new_items(value):
    lists = np.sort(schedules.subsets(np.random.default_rng(0), 50, 4, 20))
    model = precede.create("BT").fit(Orders(lists, {"x": [value(2 * day) for day in range(20)]}))
    new = pd.DataFrame({"x": [value(day) for day in (31, 3, 17)]}, list("abc"))
    assert model.sort(new) == ["b", "c", "a"]


@pytest.mark.parametrize(
    "learner", [lightgbm.LGBMRegressor(verbose=-1, n_jobs=1), HistGradientBoostingRegressor()]
)
def test_err_learns_with_a_default_booster(learner, survey):
    assert precede.create("ERR", learner=learner).fit(survey[:200]).score(survey[200:]) > 0.5


@pytest.mark.parametrize("method", ["boosted", "auto"])
def test_two_exactly_opposed_groups_are_learned(method):
    lists = [list("abcde"), list("edcba")] * 30
    orders = Orders(lists, context={"group": ["x", "y"] * 30})
    assert precede.create(method).fit(orders).score(orders) == pytest.approx(1)


def test_a_shift_with_context_is_covered_at_100_orders():
    held = []
    for seed in range(100):
        rng = np.random.default_rng(seed)
        size, mood = rng.normal(size=20), rng.normal(size=100)
        sets = schedules.subsets(rng, 100, 4, 20)
        lists = schedules.ranked(rng, (0.5 + 0.3 * mood[:, None]) * size[sets], sets)
        table = precede.create("PL").fit(Orders(lists, {"size": size}, {"mood": mood})).explain()
        shift = table.query("attribute == 'size' and context == 'mood'").iloc[0]
        held.append(shift["lower"] < 0.3 < shift["upper"])
    assert np.mean(held) >= 0.91


def test_context_for_a_model_that_has_none_is_named():
    model = precede.create("BT").fit(opposed().without_context())
    with pytest.warns(UnusedWarning, match="fitted with no context"):
        model.sort([0, 1], context={"group": "g0"})
