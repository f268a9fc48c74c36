"""One cell must not decide the result."""

import numpy as np
import pandas as pd
import pytest

import precede
from benches import schedules
from precede import Orders
from precede.errors import DataWarning
from precede.tables.strays import fences

rng = np.random.default_rng(0)


def by_size(size, effect=1.6):
    rng = np.random.default_rng(1)
    sets = schedules.subsets(rng, 400, 5, len(size))
    return schedules.ranked(rng, effect * size[sets], sets)


@pytest.mark.parametrize("stray", [-999, 999, -99, 12_345, 1e9])
@pytest.mark.parametrize("method", ["PL", "auto"])
def test_a_stray_attribute_is_named_and_leaves_the_slope(method, stray):
    size = np.random.default_rng(0).normal(size=60)
    orders = Orders(by_size(size), {"size": np.where(np.arange(60) == 7, stray, size)})
    with pytest.warns(DataWarning, match=r"'size' holds .* for item 7,"):
        slope = precede.create(method).fit(orders).explain().query("attribute == 'size'")
    assert slope["effect"].item() == pytest.approx(1.6, abs=0.2)


@pytest.mark.parametrize("method", ["BT", "ERR", "auto"])
def test_a_stray_context_is_named_and_leaves_the_shifts(method):
    rng = np.random.default_rng(0)
    size, mood, sets = rng.normal(size=20), rng.normal(size=600), schedules.subsets(rng, 600, 5, 20)
    lists = schedules.ranked(rng, mood[:, None] * size[sets], sets)
    clean = Orders(lists, {"size": size}, context={"mood": mood})
    dirty = Orders(lists, {"size": size}, context={"mood": np.append(999, mood[1:])})
    with pytest.warns(DataWarning, match="'mood' holds 999 for order 0,"):
        model = precede.create(method).fit(dirty[:400])
    expected = precede.create(method).fit(clean[:400]).score(clean[400:])
    assert model.score(clean[400:]) == pytest.approx(expected, abs=0.01)
    assert expected > 0.3


def test_a_code_in_later_data_is_blank_but_a_large_number_is_not(tmp_path):
    size = np.random.default_rng(0).normal(size=60)
    precede.create("PL").fit(Orders(by_size(size), {"size": size})).save(tmp_path / "model")
    new = pd.DataFrame({"size": [-999, -1, 1, 250]}, ["unknown", "small", "large", "huge"])
    with pytest.warns(DataWarning, match="-999 for item 'unknown'"):
        assert precede.load(tmp_path / "model").sort(new) == ["huge", "large", "unknown", "small"]


@pytest.mark.parametrize("method", ["PL", "BT", "ERR", "auto", "PC"])
def test_an_item_in_no_order_changes_no_fit(method):
    size = np.random.default_rng(0).normal(size=30)
    orders, more = (Orders(by_size(size), {"size": each}) for each in (size, np.append(size, 40)))
    expected = precede.create(method).fit(orders).predict_scores(orders)
    np.testing.assert_allclose(precede.create(method).fit(more).predict_scores(orders), expected)


@pytest.mark.parametrize(
    "column",
    [
        rng.lognormal(10, 2, 200),
        rng.pareto(1, 500),
        np.append(np.zeros(99), 1),
        np.append(rng.normal(0, 1, 30), rng.normal(100, 1, 30)),
        np.array([9, 19, 29, 49, 59, 79, 99, 149, 199, 999]),
        2.0 ** np.arange(20),
        np.append(np.zeros(90), rng.integers(1, 50, 10)),
    ],
    ids=["incomes", "long tail", "rare flag", "two groups", "prices", "powers", "mostly 0"],
)
def test_columns_that_are_only_skewed_keep_every_value(column):
    column = column.astype(float)
    assert not fences(column, np.ones(len(column))).strays(column).any()


def test_a_negative_code_is_stray_among_positive_numbers_of_any_range():
    incomes = np.random.default_rng(0).lognormal(10, 1, 200)
    column = np.append(incomes, [-999] * 10)
    assert fences(column, np.ones(210)).strays(column).tolist() == [False] * 200 + [True] * 10
    assert fences(incomes, np.ones(200)).strays(np.array([-999, -5.0])).tolist() == [True, False]
