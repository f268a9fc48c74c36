"""What `OrderMethod` does for any method: matching labels, tables and context."""

import numpy as np
import pandas as pd
import pytest

import precede
from precede import Orders, PrecedeError
from precede.errors import DataWarning
from simulations.schedules import random_orders

RACES = pd.DataFrame(
    {"race": np.repeat(range(20), 3), "car": list("abc") * 20, "grid": [1, 2, 3, 2, 1, 3] * 10}
)
RACES["place"] = RACES["grid"]


@pytest.fixture(scope="module")
def model(survey):
    return precede.create("BT").fit(survey)


@pytest.fixture(scope="module")
def racing():
    return precede.create("BT").fit(
        Orders.from_long(RACES, "race", "car", "place", attributes="grid")
    )


def test_a_table_is_sorted_like_its_labels(model, survey):
    table, expected = survey.attributes, model.sort(survey.labels)
    for given in (table, table.reset_index(names="dish"), table.reset_index(names="name")[::-1]):
        assert model.sort(given) == expected
    assert model.sort({"dish": survey.labels}) == expected
    assert model.sort([]) == []
    assert model.sort(survey.labels, context={}) == expected


def test_a_known_label_keeps_its_own_effect_and_takes_the_tables_attributes(racing):
    assert racing.sort({"car": ["a", "b"], "grid": [3, 1]}) == ["b", "a"]
    assert racing.sort({"car": ["c", "z"], "grid": [2, 2]}) == ["z", "c"]


def test_row_numbers_of_a_new_table_are_not_taken_for_known_items():
    sizes = np.array([[1.0], [1.0], [2.0]])
    model = precede.create("BT").fit(Orders([[1, 0]] * 9 + [[2, 1]] * 9, sizes))
    assert model.sort(sizes) == [2, 1, 0]
    assert model.sort(np.array([[5.0], [5.0]])) == [0, 1]


@pytest.mark.parametrize("name", ["BT", "borda"])
@pytest.mark.parametrize("index", [[10, 20, 30, 40], [0, 1, 2, 9]])
def test_integer_labels_in_the_index_stay_labels(name, index):
    table = pd.DataFrame({"title": list("wxyz"), "size": [1.0, 1, 1, 2]}, index)
    orders = Orders([index[2::-1]] * 5, table).with_attributes(["size"])
    assert precede.create(name).fit(orders).sort(table[:3]) == index[2::-1]


def test_an_edited_copy_of_a_table_without_labels_keeps_its_items():
    model = precede.create("BT").fit(Orders([[2, 1, 0]] * 5, np.array([[1.5], [1.5], [1.5], [2]])))
    assert model.sort(np.array([[1.5], [1.5], [1.501], [2]]))[0] == 2


def test_context_is_a_dict_or_a_row_and_is_average_if_left_out(model):
    dishes = ["lasagne", "jerk chicken"]
    assert model.sort(dishes, {"age": "40 and over"}) == dishes
    assert model.sort(dishes, pd.Series({"age": "under 40"})) == dishes[::-1]
    young, old, anyone = (
        model.predict_scores(Orders([dishes], context={"age": [age]}))
        for age in ("under 40", "40 and over", None)
    )
    assert ((young - anyone) * (old - anyone) < 0).all()


def test_a_new_label_with_no_attributes_to_go_by_is_warned_of():
    model = precede.create("borda").fit(Orders([["toro", "ebi"]]))
    with pytest.warns(DataWarning, match="'tori'.*nearest label is 'toro'"):
        assert model.sort(["ebi", "tori", "toro"]) == ["toro", "tori", "ebi"]


@pytest.mark.parametrize("context", [None, {"half": np.arange(50) % 2}])
def test_top_k_ballots_are_scored_as_if_written_out(context, monkeypatch):
    monkeypatch.setattr("precede.orders.scoring.BATCH_CELLS", 100)
    ballots = Orders(random_orders(50, 3, 12), context=context, unranked="last")
    model = precede.create("PL").fit(ballots)
    np.testing.assert_allclose(model.score_each(ballots), model.score_each(ballots.completed()))


def test_mistakes_in_sorting_are_named(model, racing):
    mistakes = {
        "lacks 'lasagna'.*'lasagne'": lambda: model.sort(["lasagna"]),
        "lists 'falafel' twice": lambda: model.sort(["falafel", "falafel"]),
        "list of labels or a table": lambda: model.sort("falafel"),
        "no column 'sex'": lambda: model.sort(["falafel"], {"sex": "f"}),
        "'grid' vary by order": lambda: racing.sort(["a", "b"]),
        "'grid' must hold finite numbers.*'PL'": lambda: racing.sort(
            {"car": ["a"], "grid": ["PL"]}
        ),
        "has 7 but not '7'": lambda: precede.create("SC").fit(Orders([[7, 8]])).sort(["7"]),
        "'age', not 'Age'": lambda: model.score(Orders([["falafel"]], context={"Age": ["x"]})),
        "'price', not 'Price'": lambda: model.sort({"dish": ["falafel"], "Price": [1]}),
        "not fitted": lambda: precede.create("SC").sort(["a"]),
    }
    for message, mistake in mistakes.items():
        with pytest.raises(PrecedeError, match=message):
            mistake()
