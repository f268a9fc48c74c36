import numpy as np
import pandas as pd
import pytest
import scipy

import precede
from precede import Orders


@pytest.fixture(scope="module")
def table(survey):
    """A row per entry, shuffled, with an index of its own."""
    lists = survey.to_lists()
    rows = [(at, dish, rank) for at, each in enumerate(lists) for rank, dish in enumerate(each, 1)]
    table = pd.DataFrame(rows, columns=["who", "dish", "rank"]).sample(frac=1, random_state=0)
    return table.rename(index="row {}".format)


@pytest.mark.parametrize("method", ["BT", "PL", "auto", "ERR", "PC", "borda"])
def test_its_rows_are_the_input_tables(method, table):
    orders = Orders.from_long(table, "who", "dish", "rank")
    model = precede.create(method).fit(orders)
    found = model.predict_table(orders)
    assert found.columns.tolist() == ["order", "item", "score", "rank", "first"]
    assert found.index.equals(table.index)
    assert (found["item"] == table["dish"]).all()
    assert (found.groupby(table["who"])["order"].nunique() == 1).all()
    np.testing.assert_array_equal(
        found["rank"], found.groupby("order")["score"].rank(ascending=False)
    )
    assert sorted(found["score"]) == sorted(model.predict_scores(orders))


def test_the_true_ranks_change_nothing_in_it(table):
    model = precede.create("BT").fit(Orders.from_long(table, "who", "dish", "rank"))
    first, second = (
        model.predict_table(Orders.from_long(each, "who", "dish", "rank"))
        for each in (table, table.assign(rank=7 - table["rank"]))
    )
    pd.testing.assert_frame_equal(first, second)


def test_first_is_luces_chance_and_blank_where_a_method_gives_none(survey):
    found = precede.create("PL", penalty=1).fit(survey).predict_table(survey)
    expected = found.groupby("order")["score"].transform(scipy.special.softmax)
    np.testing.assert_allclose(found["first"], expected)
    assert precede.create("borda").fit(survey).predict_table(survey)["first"].isna().all()


def test_a_slice_keeps_the_index_of_its_own_rows(table):
    orders = Orders.from_long(table, "who", "dish", "rank")
    model = precede.create("BT").fit(orders)
    whole, part = model.predict_table(orders), model.predict_table(orders[100:])
    pd.testing.assert_series_equal(part["score"], whole.loc[whole["order"] >= 100, "score"])
