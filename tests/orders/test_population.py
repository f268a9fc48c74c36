"""A model of the population holds no respondent's label, and no answer."""

import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import precede
from precede import Orders
from precede.cli import main
from precede.errors import DataError, MethodError, quietly

pytestmark = pytest.mark.usefixtures("one_blas_thread")

COUNT = 397
"""No array of a model has this length, or a multiple of it, unless it runs over the answers."""


@pytest.fixture(scope="module")
def table():
    rng, who = np.random.default_rng(0), np.arange(COUNT) % 23
    pairs = rng.random((COUNT, 5)).argsort(axis=1)[:, :2]
    leads = rng.normal(0, 4, (23, 5))[who[:, None], pairs] @ [1, -1]
    sides = {"left": pairs[:, 0], "right": pairs[:, 1], "a": leads % 1, "b": leads % 2}
    about = {"who": [f"secret-{at}" for at in who], "day": np.arange(COUNT) // 40, "odd": who % 2}
    winner = np.select([leads > 1, leads < -1], ["left", "right"], "tie")
    return pd.DataFrame(sides | about).assign(winner=winner, weight=1.5 + who % 3)


def held(model, path):
    """The bytes of a model's pickle and file, and the lengths of the pickle's arrays."""
    lengths = set()

    class Spy(pickle.Pickler):
        def reducer_override(self, value):
            lengths.update(value.shape if isinstance(value, np.ndarray) else ())
            return NotImplemented

    model.save(path)
    with zipfile.ZipFile(path) as archive, path.with_suffix(".pickle").open("wb") as file:
        Spy(file).dump([model, precede.load(path)])
        document = archive.read("precede.json")
    return document + path.with_suffix(".pickle").read_bytes(), lengths


EXTRAS = {
    "time": "day",
    "context": "odd",
    "weights": "weight",
    "respondent": "who",
    "attributes": {"length": ("a", "b")},
}


@given(st.sampled_from(precede.methods("orders")), st.sets(st.sampled_from(list(EXTRAS))))
def test_no_pickle_or_file_of_one_holds_a_label_or_an_answer(
    table, tmp_path_factory, name, left_out
):
    orders = Orders.from_pairs(table, **{k: v for k, v in EXTRAS.items() if k not in left_out})
    with quietly():
        model = precede.create(name).fit(orders)
        model.score(orders), model.sort([0, 1], at=3), model.explain()  # whatever these remember
        population = model.population()
        content, lengths = held(population, tmp_path_factory.mktemp("model") / "model")
        assert population.scores([0, 1]).equals(model.scores([0, 1]))
    assert b"secret" not in content
    assert not [length for length in lengths if length >= COUNT and length % COUNT < 2]


def test_the_whole_model_does_hold_them(table, tmp_path):
    with quietly():
        model = precede.create("BT").fit(Orders.from_pairs(table, time="day", respondent="who"))
    content, lengths = held(model, tmp_path / "model")
    assert b"secret" in content and 2 * COUNT in lengths


@pytest.mark.parametrize("method", ["BT", "auto"])
def test_the_command_saves_the_population_of_orders_with_times(table, method, tmp_path):
    table.drop(columns=["a", "b"]).to_csv(file := tmp_path / "votes.csv", index=False)
    fit = ["fit", str(file), "--time", "day", "--respondent", "who", "--method", method, "-o"]
    assert main([*fit, str(tmp_path / "whole")]) == 0
    assert main([*fit, str(tmp_path / "bare"), "--population"]) == 0
    model = precede.load(tmp_path / "bare")
    content, lengths = held(model, tmp_path / "again")
    assert b"secret" not in content and 2 * COUNT not in lengths
    assert model.uses_respondent == (method == "auto")


def test_it_has_no_past_to_ask_about(table):
    model = precede.create("BT").fit(Orders.from_pairs(table, time="day")).population()
    for ask in (model.history, lambda: model.sort([0, 1], at=3)):
        with pytest.raises(MethodError, match="holds no orders"):
            ask()


def test_a_context_that_names_the_respondents_is_refused(table):
    model = precede.create("BT").fit(Orders.from_pairs(table, respondent="who", context="who"))
    with pytest.raises(DataError, match="'who' names the respondents"):
        model.population()
