import numpy as np
import pytest

import precede
from precede import Orders
from precede.errors import DataError
from precede.orders.statistics.resampling import answer_folds
from simulations import respondents as simulated

ORDERS = simulated.rankings(simulated.low_rank(60, 8), 4, 6)


def test_own_tastes_gain_on_held_out_answers_but_not_on_held_out_people():
    gains = {}
    for hold_out in ("answers", "respondents"):
        result = precede.compare(["PL", "mixed"], ORDERS, cv=3, hold_out=hold_out)
        gains[result.held_out] = result.summary["rho"]["mixed"] - result.summary["rho"]["PL"]
        assert result.held_out in repr(result)
    assert gains["some of each respondent's answers"] > 0.08
    assert abs(gains["whole respondents"]) < 0.03


def test_each_answer_is_held_out_once_and_no_one_loses_all_of_theirs():
    orders = ORDERS[5:]  # the first respondent is left with one
    held = np.array(list(answer_folds(orders, 3, seed=0)))
    assert held.sum(axis=0).tolist() == [0] + [1] * (len(orders) - 1)
    assert (held[:, 1:].reshape(3, -1, 6).sum(axis=2) == 2).all()


@pytest.mark.parametrize("hold_out", ["answers", "respondents"])
def test_neither_can_be_held_out_without_respondents(hold_out):
    with pytest.raises(DataError, match="`respondent`"):
        precede.compare("PL", Orders([["a", "b"], ["b", "a"]] * 5), hold_out=hold_out)
