"""Fills and intervals stay within what a column can hold."""

import numpy as np
import pandas as pd
import pytest

import precede
from precede.datasets import low_rank_matrix
from precede.errors import DataError, ParameterError, quietly
from tests.matrix.examples import METHODS, fitted, hidden

TIMES = pd.DataFrame(
    {
        "s1": [1.2, 10.5, 2.2, 5, 7, 8],
        "s2": [3.4, ">5000", 4.1, 9.3, 12, 14],
        "s3": [3, 22, None, 12, 19, "<=30"],
    }
)


def answers(model, rows):
    with quietly():
        return np.array([model.predict(rows), *model.predict_interval(rows)])


def test_a_column_with_zeros_gets_no_negative_fill():
    matrix = pd.DataFrame(
        {"a": [10, 20, 30, 40, 50, 60, 70, 1], "b": [0, 11, 20, 32, 41, 50, 62, None]}
    )
    assert answers(fitted("blend", matrix), matrix).min() == 0


@pytest.mark.parametrize("ceiling", [1, 10, 100])
@pytest.mark.parametrize("bend", [0, 2])
def test_marks_that_rise_with_a_rating_stop_at_their_ceiling(ceiling, bend):
    level = np.linspace(0, 1, 14)
    marks = 0.4 + 0.54 * level + np.random.default_rng(0).normal(0, 0.005, 14)
    matrix = pd.DataFrame(
        {
            "elo": 900 + 290 * level,
            "hard": 2 * np.exp(bend * level) + 5 * level,
            "mark": ceiling * marks,
        }
    )
    new = {"elo": 1330, "hard": 2 * np.exp(bend * 1.48) + 7.4}
    fill, _, upper = answers(fitted("blend", matrix), new)[:, 0, 2]
    assert 0.94 * ceiling < fill <= upper <= ceiling


@pytest.mark.parametrize("together", [True, False])
def test_runtimes_that_happen_to_end_near_100_have_no_ceiling(together):
    matrix = pd.DataFrame({"old": np.linspace(10, 98, 10), "new": np.linspace(10, 98, 10)})
    slow = pd.DataFrame({"old": [10_000]}, [10])
    model = fitted("blend", pd.concat([matrix, slow]) if together else matrix)
    assert model.predict(slow)["new"].item() == pytest.approx(10_000, rel=0.1)


def test_a_heading_shows_a_ceiling_that_a_few_rows_cannot():
    matrix = pd.DataFrame({"elo": [1000, 1040, 1080, 1300], "acc_pct": [60, 72, 83, None]})
    filled = precede.complete(matrix.assign(judge_of_10=matrix["acc_pct"] / 10)).iloc[-1]
    assert 83 < filled["acc_pct"] <= 100 and 8.3 < filled["judge_of_10"] <= 10


def test_stated_bounds_hold_for_all_columns_or_for_one(tmp_path):
    matrix, new = low_rank_matrix(60, 5, rank=1, noise=0).clip(-2.5, 2.5) * 0.99, {"c0": 2.47}
    matrix = matrix[matrix.abs().max(axis=1) < 1]
    assert np.abs(answers(fitted("blend", matrix), new)).max() > 2.5
    assert (
        np.abs(answers(precede.create("blend", bounds=(-2.5, 2.5)).fit(matrix), new)).max() == 2.5
    )
    precede.create("blend", bounds={"c3": (-1, 1), "c1": (None, 9)}).fit(matrix).save(
        tmp_path / "model"
    )
    assert np.abs(answers(precede.load(tmp_path / "model"), new)[..., 3]).max() == 1


def test_an_infinite_bound_lets_a_column_go_negative():
    matrix = pd.DataFrame({"a": np.arange(10.0), "b": np.arange(10.0) + 1})
    assert fitted("blend", matrix).predict({"a": -5})["b"].item() >= 0
    model = precede.create("blend", bounds=(-np.inf, None)).fit(matrix)
    assert model.predict({"a": -5})["b"].item() == pytest.approx(-4, abs=0.2)


@pytest.mark.parametrize(
    ("bounds", "error", "message"),
    [
        ((0, 5), DataError, "row 1 and column 'a' holds 7"),
        ({"b": (0, 9)}, DataError, "'b'"),
        ((5, 0), ParameterError, "low below high"),
        ("0,9", ParameterError, "low below high"),
    ],
)
def test_bounds_that_do_not_fit_are_refused(bounds, error, message):
    with pytest.raises(error, match=message):
        precede.create("blend", bounds=bounds).fit({"a": [1, 7]})


@pytest.mark.parametrize("name", METHODS)
def test_a_cell_that_is_a_bound_is_never_filled_past_it(name):
    fill, lower, upper = answers(fitted(name, TIMES), TIMES)
    assert 5000 <= lower[1, 1] <= fill[1, 1] < upper[1, 1]
    assert lower[5, 2] < upper[5, 2] <= 30 and fill[5, 2] == pytest.approx(22, abs=8)


def test_a_run_that_timed_out_is_filled_as_the_finished_runs_suggest():
    noise = np.exp(np.random.default_rng(0).normal(0, 0.05, (20, 3)))
    times = pd.DataFrame(np.outer(np.geomspace(5, 3000, 20), [1, 1.5, 20]) * noise)
    given = times.astype(object).mask(times > 5000, ">5000")
    np.testing.assert_allclose(precede.complete(given), times, rtol=0.25)


def test_a_row_of_timeouts_has_no_upper_end():
    assert np.isinf(answers(fitted("blend", TIMES), {"s1": ">50", "s2": ">50"})[2]).all()


def test_three_equal_greatest_values_are_no_limit_by_themselves():
    times = pd.DataFrame(np.outer([12, 10, 12, 8, 9, 12, 7, 11], [1, 2, 3]))
    assert fitted("blend", times).predict({1: 30, 2: 45})[0].item() == pytest.approx(15, rel=0.02)


def test_a_timeout_leaves_the_other_fills_alone():
    assert 3.5 < precede.complete(TIMES).loc[2, "s3"] < 9


def test_fills_stop_at_a_time_limit_that_only_other_columns_reach_often():
    times = np.exp(2 * low_rank_matrix(80, 6, rank=1) + [0, 0, 0, 0, 0, -1]).clip(upper=20)
    assert answers(fitted("blend", times), hidden(times, 2)).max() == pytest.approx(20)
