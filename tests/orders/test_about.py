"""Respondents, times, weighting and choices."""

import numpy as np
import pandas as pd
import pytest

from precede import Orders, PrecedeError, read_orders
from precede.errors import AmbiguousError
from precede.orders.data.dataset import informative
from precede.orders.statistics.resampling import distinct

TASKS = pd.DataFrame(
    {
        "who": ["x"] * 6 + ["y"] * 3,
        "task": [1, 1, 1, 2, 2, 2, 1, 1, 1],
        "brand": list("nnsnssnss"),
        "price": [1, 2, 2, 1, 2, 2, 2, 1, 2],
        "choice": [0, 1, 0, 0, 0, 1, 0, 0, 0],
    }
)


def test_respondent_time_and_weighting_survive_slicing():
    days = pd.to_datetime(["2020-01-01", "2020-01-02", "2020-01-03"])
    orders = Orders([[1, 2]] * 3, weights=[1, 0.5, 2], respondent=[7, 8, 9], time=days)[[2, 0]]
    assert (orders.respondent.tolist(), orders.time.tolist()) == ([9, 7], [days[2], days[0]])
    assert (orders.weighting, orders.units.tolist()) == ("sampling", [1, 0])


@pytest.mark.parametrize(
    ("options", "weights"),
    [
        ({}, [4]),
        ({"respondent": list("xxyy")}, [2, 2]),
        ({"time": [1, 1, 1, 2]}, [1, 3]),
        ({"weighting": "sampling"}, [1, 1, 1, 1]),
    ],
)
def test_equal_orders_merge_only_if_nothing_tells_them_apart(options, weights):
    orders = Orders([[1, 2]] * 4, **options)
    merged, position = distinct(orders)
    assert (sorted(merged.weights), merged.weighting) == (weights, orders.weighting)
    for name in set(options) - {"weighting"}:
        assert getattr(merged, name)[position].tolist() == options[name]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"weights": [1, 3]}, "counts"),
        ({"weights": [1, 0.5]}, "sampling"),
        ({"weights": [1, 3], "respondent": [1, 2]}, "sampling"),
        ({"weights": [1, 0.5], "weighting": "counts"}, "counts"),
        ({"weights": [1, 3], "weighting": "sampling"}, "sampling"),
    ],
)
def test_whole_numbers_are_counts_unless_there_are_respondents(options, expected):
    assert Orders([[1, 2]] * 2, **options).weighting == expected


def test_options_with_no_item_are_known_by_their_attributes():
    orders = Orders.from_choices(
        TASKS, ["who", "task"], attributes=["brand", "price"], respondent="who"
    )
    assert orders.to_lists()[:2] == [["n, 2", {"n, 1", "s, 2"}], ["s, 2 (2)", {"n, 1", "s, 2"}]]
    assert (orders.respondent.tolist(), informative(orders).tolist()) == (
        list("xxy"),
        [True, True, False],
    )


def test_a_best_worst_answer_leaves_its_middle_unordered():
    table = {
        "task": 1,
        "item": list("abcd"),
        "best": [0, 0, 1, 0],
        "worst": [True, False, False, False],
    }
    orders = Orders.from_choices(table, "task", "item", "best", "worst")
    assert orders.to_lists() == [["c", {"b", "d"}, "a"]]
    assert (orders.unordered.tolist(), orders.worst.tolist()) == ([0, 1, 1, 0], [0, 0, 0, 1])


def test_only_a_last_tie_below_another_place_is_unordered():
    orders = Orders([[1, {2, 3}], [{1, 2}, 3], [{1, 2}]])
    assert orders.per_order(orders.unordered).tolist() == [2, 0, 0]
    assert orders.with_items(np.array([False, True, True])).unordered[:2].all()
    assert Orders([[{1, 2}], [3]], unranked="last").completed().unordered.tolist() == [
        0,
        0,
        1,
        0,
        1,
        1,
    ]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Orders([[1, 2]], respondent=[1, 2]), "respondent must be one value for each of 1"),
        (lambda: Orders([[1, 2]], respondent="who"), "no table with a column 'who'"),
        (lambda: Orders([[1, 2]], time=["soon"]), "order 0 has the time 'soon'"),
        (lambda: Orders([[1, 2]], time=["01/02/2020"]), "day or the month first"),
        (lambda: Orders([[1, 2]], weighting="shares"), "'counts', 'sampling'"),
        (lambda: Orders.from_choices(TASKS, "task"), "`item` or `attributes`"),
        (
            lambda: Orders.from_choices(TASKS, "task", None, "price", None, "brand"),
            "row 1 has neither 0 nor 1",
        ),
        (
            lambda: Orders.from_choices(TASKS, "task", None, "choice", "choice", "brand"),
            "both the best and",
        ),
        (
            lambda: Orders.from_choices(TASKS, "task", attributes="brand", respondent="who"),
            "add it to `order`",
        ),
        (lambda: Orders.from_pairs(TASKS, attributes=["price"]), "a column for each side"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(PrecedeError, match=message):
        make()


def test_an_order_with_no_answer_needs_no_weight_or_time(tmp_path):
    rows = "1,a,1,2,2024-01-01", "1,b,2,2,2024-01-01", "2,a,,,", "3,b,1,1,2024-01-02"
    header = "order,item,rank,Order Weight,ORDER_TIME"
    (tmp_path / "long.csv").write_text("\n".join([header, *rows]))
    orders = read_orders(tmp_path / "long.csv")
    assert (orders.weights.tolist(), orders.time.day.tolist()) == ([2, 1], [1, 2])
    assert Orders([["a", "b"], []], weights=[2, None]).weights.tolist() == [2, 0]


@pytest.mark.parametrize("heading", ["weight", "w", "voters_wt"])
def test_whole_numbers_in_a_named_column_are_asked_about(heading):
    table = {"tea": [1, 2], "milk": [2, 1], heading: [800, 2500]}
    with pytest.raises(AmbiguousError, match="counts of 3,300 orders") as caught:
        Orders.from_ranks(table, weights=heading)
    for _, options in caught.value.readings:
        assert (
            Orders.from_ranks(table, weights=heading, **options).weighting == options["weighting"]
        )
    assert Orders.from_ranks(table | {heading: [1, 1]}, weights=heading).weighting == "counts"


@pytest.mark.parametrize("heading", ["count", "N", "Number of voters"])
def test_a_heading_may_say_that_they_are_counts(heading):
    table = {"tea": [1, 2], "milk": [2, 1], heading: [800, 2500]}
    assert Orders.from_ranks(table, weights=heading).weighting == "counts"
