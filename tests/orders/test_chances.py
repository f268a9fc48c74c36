"""Chances of a win and of a draw, their log loss, and the pairs to compare next."""

import numpy as np
import pandas as pd
import pytest

import precede
from precede import Orders
from precede.errors import MethodError
from simulations import schedules

pytestmark = pytest.mark.usefixtures("one_blas_thread")


def league(count, draws=0.3):
    rng = np.random.default_rng(0)
    scores, pairs = np.linspace(-1.5, 1.5, 10), schedules.random_pairs(rng, count, 10)
    return schedules.matches(rng, pairs, scores[pairs] @ [1, -1], draws)


def test_a_chance_is_nearer_even_than_the_scores_say_by_as_much_as_they_are_in_doubt():
    def kept(games):
        model = precede.create("BT").fit(
            Orders([["a", "b"], ["b", "a"]], weights=[3 * games, games])
        )
        chance = model.preference(["a", "b"]).loc["a", "b"]
        return np.log(chance / (1 - chance)) / np.ptp(model.scores(["a", "b"]))

    assert 0.5 < kept(1) < 0.95 < kept(1000) <= 1


def test_wins_draws_and_losses_sum_to_one_and_draws_are_as_common_as_they_were():
    orders = Orders.from_pairs(table := league(4000))
    model = precede.create("BT").fit(orders)
    first, win, draw = (model.preference(range(10), outcome=x) for x in ("first", "win", "draw"))
    assert np.allclose(win + draw + win.T, 1)
    assert np.allclose(first, win + draw / 2)
    assert draw.loc[4, 5] == pytest.approx(0.3, abs=0.05)  # the league is not Davidson's
    assert 0 < draw.loc[0, 9] < 0.12
    share = (table["winner"] == "tie").mean()
    assert model.predict_table(orders)["draw"].mean() == pytest.approx(share, abs=1e-3)


def test_without_draws_none_is_foreseen():
    model = precede.create("BT").fit(orders := Orders.from_pairs(league(200, draws=0)))
    assert "draw" not in model.predict_table(orders)
    assert not model.preference([0, 1], outcome="draw").to_numpy().any()


def test_log_loss_counts_a_draw_half_for_each_side():
    model = precede.create("BT", penalty=0).fit(Orders([["a", "b"], ["b", "a"]], weights=[3, 1]))
    found = model.log_loss_each(Orders([["a", "b"], ["b", "a"], [{"a", "b"}]]))
    assert found == pytest.approx(-np.log([0.75, 0.25, (0.75 * 0.25) ** 0.5]), abs=1e-5)


def test_compare_reports_log_loss_for_the_methods_that_give_chances():
    summary = precede.compare(["BT"], Orders.from_pairs(league(600))).summary
    assert 0.5 < summary.loc["BT", "log_loss"] < summary.loc["BT", "log_loss_upper"] < np.log(2)
    assert np.isnan(summary.loc["baseline", "log_loss"])
    assert summary["examples"].nunique() == 1


def test_suggested_pairs_are_close_and_seek_out_a_newcomer():
    table = league(3000, draws=0)
    pairs = precede.create("BT").fit(Orders.from_pairs(table)).suggest(4)
    assert len({frozenset(pair) for pair in pairs}) == 4
    assert np.abs(np.diff(pairs)).max() <= 2
    table = pd.concat([table, pd.DataFrame({"left": [99], "right": [4], "winner": ["left"]})])
    assert all(99 in pair for pair in precede.create("BT").fit(Orders.from_pairs(table)).suggest(3))


def test_suggest_gives_no_more_pairs_than_there_are_and_needs_a_model_of_chances():
    orders = Orders([["a", "b", "c"]])
    assert len(precede.create("PL").fit(orders).suggest(10)) == 3
    assert precede.create("auto").fit(orders).suggest(items=["a", "c"]) == [("a", "c")]
    with pytest.raises(MethodError, match="borda can't suggest"):
        precede.create("borda").fit(orders).suggest()
