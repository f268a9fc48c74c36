"""The ways in which `Orders.from_pairs` takes results, and codes for a missing answer."""

import numpy as np
import pandas as pd
import pytest

from precede import Orders, PrecedeError, create

SIDES = {"left": ["x", "x", "x"], "right": ["y", "y", "z"]}


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"l": [3, 0, 1], "r": [2, 1, 1]}, {"scores": ("l", "r")}),
        ({"l": [1, 0, 0], "r": [0, 1, None], "t": [False, False, True]}, {"wins": ("l", "r", "t")}),
        ({"winner": ["H", "A", "d"]}, {"outcomes": {"H": "left", "A": "right", "D": "tie"}}),
        ({"winner": [0, 1.0, 2]}, {"outcomes": {0: "left", "1": "right", 2: 0.5}}),
        ({"winner": [1, 0, 0.5]}, {}),
        ({"winner": ["1-0", "0-1", "1/2-1/2"]}, {}),
    ],
)
def test_every_way_to_give_results_gives_the_same_orders(columns, options):
    orders = Orders.from_pairs(SIDES | columns, **options)
    assert (orders.to_lists(), orders.weights.tolist()) == (
        [["x", "y"], ["y", "x"], [{"x", "z"}]],
        [1] * 3,
    )


def test_counts_and_fractions_are_weights_of_orders_that_keep_their_rows_values():
    table = SIDES | {"l": [3, 0, 0], "r": [1, 0, 2], "w": [2, 1, 1], "who": list("pqr")}
    about = {"respondent": "who", "time": [5, 6, 7], "context": {"age": [1, 2, 3]}}
    orders = Orders.from_pairs(table, wins=("l", "r"), **about)
    assert orders.to_lists() == [["x", "y"], ["y", "x"], [], ["z", "x"]]
    assert (orders.weights.tolist(), orders.weighting) == ([3, 1, 1, 2], "counts")
    assert (list(orders.respondent), list(orders.time)) == (list("ppqr"), [5, 5, 6, 7])
    assert orders.context["age"].tolist() == [1, 1, 2, 3]
    doubled = Orders.from_pairs(table, wins=("l", "r"), weights="w", weighting="counts")
    assert doubled.weights.tolist() == [6, 2, 1, 2]
    shares = Orders.from_pairs(SIDES | {"winner": [0.75, 1, 0]})
    assert (shares.weights.tolist(), shares.weighting) == ([0.75, 0.25, 1, 1], "counts")


def test_a_planted_advantage_is_learned_and_neutral_ground_has_none():
    rng, count = np.random.default_rng(0), 4000
    home = rng.integers(8, size=count)
    away, neutral = (home + rng.integers(1, 8, count)) % 8, rng.random(count) < 0.3
    lead = (home - away) / 4 + 0.6 * ~neutral
    winner = np.where(rng.logistic(size=count) < lead, "left", "right")
    table = pd.DataFrame({"left": home, "right": away, "winner": winner, "neutral": neutral})
    orders = Orders.from_pairs(table, advantage=True, neutral="neutral")
    assert orders.attributes["advantage"].to_numpy()[orders.row].sum() == (~neutral).sum()
    effect = create("BT").fit(orders).explain().set_index("attribute").loc["advantage"]
    assert effect["lower"] < 0.6 < effect["upper"] < effect["lower"] + 0.25


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"winner": ["H", "A", "A"]}, {}, "'A', 'H'.*outcomes"),
        ({"winner": [0, 1, 1]}, {}, "'0', '1'.*outcomes"),
        ({"winner": ["H", "A", "?"]}, {"outcomes": {"H": "left", "A": "right"}}, r"row 2 has '\?'"),
        ({"winner": ["H"] * 3}, {"outcomes": {"H": "home"}}, "left, right, tie"),
        ({"l": [1, 2, None], "r": [1, 1, 1]}, {"scores": ("l", "r")}, "row 2 has no number in 'l'"),
        ({"l": [1, 2, 3], "r": [1, -1, 1]}, {"wins": ("l", "r")}, "row 1 has no count in 'r'"),
        ({}, {"scores": ("l", "r"), "wins": ("l", "r")}, "one of"),
        ({}, {"winner": "left", "advantage": True}, "always wins"),
    ],
)
def test_results_that_are_not_plain_are_named(columns, options, message):
    with pytest.raises(PrecedeError, match=message):
        Orders.from_pairs(SIDES | columns, **options)


def test_missing_codes_blank_answers_and_context_but_no_id_and_no_0_outside_the_answers():
    table = {"a": [1, 0], "b": [2, 1], "c": ["99", 2], "age": [99, 0]}
    orders = Orders.from_ranks(table, context="age", missing=[0, 99])
    assert orders.to_lists() == [["a", "b"], ["b", "c"]]
    assert orders.context["age"].fillna(-1).tolist() == [-1, 0]
    long = {"order": [99] * 3, "item": [0, 1, 99], "rank": [2, 99, 1]}
    assert Orders.from_long(long, rank="rank", missing=99).to_lists() == [[99, 0]]
    games = SIDES | {"winner": ["left", "Postponed", "z"]}
    assert Orders.from_pairs(games, missing="postponed").lengths.tolist() == [2, 0, 2]


def test_a_brand_that_is_shown_twice_is_an_attribute():
    table = {"task": 1, "brand": ["n", "n", "s"], "price": [1, 2, 1], "choice": [0, 1, 0]}
    orders = Orders.from_choices(table, "task", "brand", attributes="price")
    assert orders.to_lists() == [["n, 2", {"n, 1", "s, 1"}]]
