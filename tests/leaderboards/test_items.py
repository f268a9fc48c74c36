import numpy as np
import pandas as pd
import pytest

import precede
from precede import Orders, PrecedeError, leaderboard
from precede.errors import DataWarning
from simulations.schedules import random_orders

both_ways = pytest.mark.parametrize("method", ["BT", "PL", "borda"])


def widths(board):
    return board["upper"] - board["lower"]


@pytest.mark.parametrize("method", precede.methods("orders"))
def test_any_method_gives_a_table_whose_intervals_hold_its_estimates(method, survey):
    few = survey[:60].with_items(np.arange(30) < 12)
    board = leaderboard(few, method, resamples=10).dropna()
    assert board["score"].is_monotonic_decreasing
    assert board["score"].between(board["lower"], board["upper"]).all()
    assert board["rank"].between(board["rank_lower"], board["rank_upper"]).all()
    assert board["appearances"].sum() == len(few.item)


@both_ways
def test_a_newcomer_that_won_its_only_game_is_the_least_sure_and_moves_no_one(data, method):
    games = pd.read_csv(data / "orders/llm-judgments.csv")
    newcomer = pd.DataFrame({"left": ["new"], "right": ["GPT 4"], "winner": ["left"]})
    before, after = (
        leaderboard(Orders.from_pairs(t), method) for t in (games, pd.concat([games, newcomer]))
    )
    assert ((after["score"] - before["score"]).abs() / widths(before)).max() < 0.1
    assert np.isfinite(after["score"]["new"])
    assert (after["note"]["new"], widths(after).idxmax()) == ("unbeaten", "new")


@both_ways
def test_an_unbeaten_item_is_first_and_finite_and_level_items_share_a_rank(method):
    board = leaderboard(Orders([list("AB"), list("AC"), list("BC"), list("CB")]), method)
    assert (board["rank"].tolist(), board["note"].tolist()) == ([1, 2, 2], ["unbeaten", "", ""])
    assert np.isfinite(board[["score", "lower", "upper"]].to_numpy()).all()


def test_groups_that_never_meet_are_named():
    with pytest.warns(DataWarning, match="2 groups.*can't be compared"):
        board = leaderboard(Orders([list("AB"), list("BA"), list("CD"), [{"C", "D"}]]))
    assert board["note"].to_dict() == {
        "A": "group 1",
        "B": "group 1",
        "C": "unbeaten, group 2",
        "D": "winless, group 2",
    }


@both_ways
def test_an_item_in_no_order_is_last_with_no_rank(method):
    board = leaderboard(Orders([list("AB"), list("BC"), ["E"]], {"name": list("ABCDE")}), method)
    assert board.index.tolist() == list("ABCDE")
    assert board["rank"].isna().tolist() == [False] * 3 + [True] * 2
    assert board["note"].tolist()[2:] == ["winless", "never compared", "never compared"]


def test_an_item_in_no_order_is_placed_by_its_attributes(survey):
    board = leaderboard(survey.with_items(np.asarray(survey.labels != "lamb kebab")))
    assert board["rank"]["lamb kebab"] < 8
    assert (board["note"]["lamb kebab"], widths(board).idxmax()) == ("never compared", "lamb kebab")


@both_ways
def test_a_chain_is_symmetric_about_its_middle(method):
    scores = leaderboard(Orders([[n, n + 1] for n in range(14)]), method)["score"].sort_index()
    np.testing.assert_allclose(scores, -scores[::-1], atol=1e-4)
    assert scores[0] > 0


def test_top_k_ballots_beat_what_they_leave_out():
    board = leaderboard(Orders([["A"], ["A", "B"]], {"name": list("ABC")}, unranked="last"))
    assert board["note"].to_dict() == {"A": "unbeaten", "B": "", "C": "winless"}


@both_ways
def test_a_weight_is_that_many_copies_in_any_listing(method):
    array, weights = random_orders(30, 3, 5), np.arange(30) % 4
    copies = Orders(np.repeat(array, weights, axis=0)[::-1])
    pd.testing.assert_frame_equal(
        leaderboard(Orders(array, weights=weights), method), leaderboard(copies, method)
    )


@both_ways
def test_copies_within_a_cluster_add_no_certainty(method):
    array = random_orders(150, 4, 6)
    copies = Orders(np.repeat(array, 9, axis=0), context={"judge": np.repeat(range(150), 9)})
    plain, clustered, naive = (
        widths(leaderboard(*given)).mean()
        for given in ((Orders(array), method), (copies, method, "judge"), (copies, method))
    )
    assert clustered == pytest.approx(plain, rel=0.15)
    assert naive == pytest.approx(plain / 3, rel=0.15)


@pytest.mark.parametrize(("method", "runs"), [("BT", 100), ("borda", 40)])
def test_intervals_cover_the_truth_in_orders_of_ten(method, runs):
    truth = leaderboard(Orders(random_orders(100_000, 10, 15, seed=1000)), method, resamples=10)[
        "score"
    ]
    boards = [
        leaderboard(Orders(random_orders(80, 10, 15, seed)), method, resamples=100)
        for seed in range(runs)
    ]
    covered = [truth.between(b["lower"][truth.index], b["upper"][truth.index]) for b in boards]
    assert 0.92 <= np.mean(covered) <= 0.98


def test_each_segment_gets_a_table_and_blanks_are_one():
    lists, group = [[1, 2], [1, 2], [2, 1], [2, 1], [1, 2]], [5, 5, None, None, 10]
    board = leaderboard(Orders(lists, context={"group": group}), by="group")
    assert board.index.tolist() == [
        (5, 1),
        (5, 2),
        (10, 1),
        (10, 2),
        ("(blank)", 2),
        ("(blank)", 1),
    ]
    assert board.index.names == ["group", "item"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "sex"}, "no column 'sex'"),
        ({"cluster": "all"}, "one cluster"),
        ({"method": "blend"}, "not a method for orders"),
        ({"level": 95}, "level"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(PrecedeError, match=message):
        leaderboard(Orders([[1, 2], [2, 1]], context={"all": ["x", "x"]}), **options)
