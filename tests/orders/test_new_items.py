"""Items that training never saw, placed by numbers, by text or by vectors."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import Ridge

import precede
from precede import Orders
from precede.cli import main
from precede.datasets import judged_replies
from precede.datasets.replies import replies_tables
from precede.errors import DataError, DataWarning, MethodError

KNOWN, NEW = slice(None, 100), slice(100, None)


def ordered_by(worth, items, count=600, seed=0, **options):
    """Noisy orders of five of the first 100 items."""
    rng = np.random.default_rng(seed)
    sets = np.array([rng.choice(100, 5, replace=False) for _ in range(count)])
    places = np.argsort(-worth[sets] - rng.gumbel(size=sets.shape))
    return Orders(np.take_along_axis(sets, places, 1), items, **options)


def numbers(width, count=300):
    x = np.random.default_rng(1).normal(size=(count, width))
    return x, pd.DataFrame(x).add_prefix("x").rename_axis("item")


def rho(model, items, worth):
    return precede.spearman(model.scores(items).sort_index(), worth)


def reloaded(model, tmp_path):
    model.save(tmp_path / "model")
    return precede.load(tmp_path / "model")


def test_a_forest_places_new_items_where_attributes_matter_only_together(tmp_path):
    x, items = numbers(3)
    worth = 2 * np.tanh(3 * x[:, 0] * x[:, 1])
    orders = ordered_by(worth, items[KNOWN])
    model, linear = (precede.create(name).fit(orders) for name in ("auto", "BT"))
    assert rho(model, items[NEW], worth[NEW]) > 0.85 > 0.3 > rho(linear, items[NEW], worth[NEW])
    assert rho(model, items[KNOWN], worth[KNOWN]) > rho(linear, items[KNOWN], worth[KNOWN]) - 0.005
    assert reloaded(model, tmp_path).scores(items).equals(model.scores(items))
    assert (tmp_path / "model").stat().st_size < 300_000


def test_one_new_item_that_is_far_out_does_not_get_a_far_score():
    x, items = numbers(2)
    items["x1"] = np.exp(2 * x[:, 1])
    model = precede.create("BT").fit(ordered_by(x.sum(axis=1), items[KNOWN]))
    far = pd.DataFrame({"x0": 0, "x1": [1e3, 1e9]}, ["far", "farther"])
    assert model.scores(far).abs().max() < 4 * model.scores(items[KNOWN]).abs().max()


@pytest.mark.parametrize("is_bent", [False, True])
def test_a_new_items_chances_allow_for_its_own_unknown_effect(is_bent):
    x, items = numbers(2, 500)
    worth = 2 * np.abs(x[:, 0]) * np.sign(x[:, 1]) if is_bent else 2 * x[:, 0]
    worth += 2 * np.random.default_rng(2).normal(size=len(x))
    chances = precede.create("auto").fit(ordered_by(worth, items[KNOWN])).preference(items[NEW])
    truth = 1 / (1 + np.exp(worth[NEW] - worth[NEW, None]))
    fifths = np.array_split(np.argsort(chances.to_numpy(), None), 5)
    assert max(abs((chances.to_numpy() - truth).flat[each].mean()) for each in fifths) < 0.07


def test_a_forest_of_the_context_ranks_labels_and_stays_out_of_the_population(tmp_path):
    x, context = numbers(2, 400)
    worths = np.column_stack([x[:, 0] * x[:, 1], np.zeros(400), np.cos(2 * x[:, 0])])
    orders = Orders(np.argsort(-worths), context=context)
    model, linear = (precede.create(name).fit(orders[:300]) for name in ("auto", "BT"))
    assert model.score(orders[300:]) > linear.score(orders[300:]) + 0.15
    population = reloaded(reloaded(model, tmp_path).population(), tmp_path)
    assert population.members_ == []
    assert population.score(orders[300:]) == pytest.approx(linear.score(orders[300:]), abs=0.02)


def test_sort_says_when_nothing_tells_the_items_apart():
    items = {"item": list("abcd"), "kind": ["x", "y", "z", "z"]}
    model = precede.create("auto").fit(Orders([["a", "b"]] * 3, items))
    with pytest.warns(DataWarning, match="tells these items apart"):
        assert model.sort(["d", "c"]) == ["c", "d"]


def test_compare_says_that_it_tested_known_items_and_adds_the_new():
    x, items = numbers(2)
    orders = ordered_by(3 * np.random.default_rng(2).normal(size=300) + x[:, 0], items[KNOWN])
    result, new = (precede.compare("BT", orders, hold_out=x) for x in ("examples", "items"))
    assert result.overview["new_items"].equals(new.summary["rho"])
    assert new.summary.loc["BT", "rho"] < result.summary.loc["BT", "rho"] - 0.3
    assert "known items" in repr(result)
    assert "known items" not in repr(new)
    assert precede.compare("BT", orders.without_attributes()).new_items is None


# Text

GOOD, BAD = "Sorry about that. We will send you a new fan", "As we said before: we can't help"
TEXTS = pd.DataFrame({"reply": ["a", "b", "c"], "text": [BAD, GOOD, None]})


@pytest.mark.parametrize("name", ["auto", "PL", "boosted", "ERR", "PC", "mixed"])
def test_new_texts_are_sorted_and_are_one_attribute(name, tmp_path):
    model = reloaded(precede.create(name).fit(judged_replies()), tmp_path)
    assert model.sort(TEXTS[:2]) == ["b", "a"]
    assert model.explain()["attribute"].value_counts().drop("item", errors="ignore").to_dict() in (
        {"text": 1},
        {"text": 1, "(trees)": 1},
    )


def test_a_texts_score_is_the_same_however_it_is_asked_for():
    orders, (replies, _) = judged_replies(), replies_tables()
    model = precede.create("auto").fit(orders)
    scores = model.scores(replies)
    assert model.scores(orders.labels).equals(scores)
    assert model.scores(replies[-2:]).equals(scores[scores.index.isin(replies.index[-2:])])
    assert model.sort(TEXTS) == ["b", "c", "a"]
    with pytest.raises(DataError, match="a table that has 'text'"):
        model.sort(["reply 1", "unheard of"])


@pytest.mark.parametrize("name", ["auto", "SC"])
def test_a_text_of_any_length_gets_a_moderate_score(name):
    texts = [f"{'great' if at % 2 else 'awful'} answer number {37 * at}" for at in range(30)]
    pairs = [[a, b] for a in range(1, 30, 2) for b in range(0, 30, 2) if (a + b) % 3 == 0]
    model = precede.create(name).fit(Orders(pairs, {"item": range(30), "text": texts}))
    scores = model.scores({"item": [*range(30), "a", "b"], "text": [*texts, "ok", "so " * 900]})
    assert np.ptp(scores) < 1.5 * np.ptp(scores.drop(["a", "b"]))


def test_texts_that_are_in_no_order_teach_nothing():
    replies, pairs = replies_tables()
    models = (
        precede.create("BT").fit(Orders.from_pairs(pairs, "left", "right", "winner", items=items))
        for items in (replies, replies[:-6])
    )
    pd.testing.assert_series_equal(*(model.scores(TEXTS) for model in models))


def test_categorical_forces_categories():
    replies, pairs = replies_tables()
    orders = Orders.from_pairs(pairs, "left", "right", "winner", items=replies, categorical="text")
    assert (precede.create("BT").fit(orders).explain()["attribute"] == "text").sum() > 90


def test_texts_serve_a_leaderboard_and_a_past_time(tmp_path):
    replies, pairs = replies_tables()
    pairs["day"] = np.arange(len(pairs)) // 100
    orders = Orders.from_pairs(pairs, "left", "right", "winner", items=replies, time="day")
    model = reloaded(precede.create("BT").fit(orders), tmp_path)
    assert model.sort(TEXTS[:2], at=5) == ["b", "a"]
    board = precede.leaderboard(orders.with_time(None))["score"]
    assert precede.spearman(board, model.scores(replies)[board.index]) > 0.8


def test_a_report_gives_a_text_its_share(tmp_path):
    precede.write_report(judged_replies(), tmp_path / "page.html")
    assert "holds 100% of the differences" in (tmp_path / "page.html").read_text()


def test_a_matrix_takes_text_for_its_rows(tmp_path):
    replies = replies_tables()[0]
    is_kind = replies["text"].str.contains("send you|Hold").to_numpy()
    noise = np.random.default_rng(0).normal(0, 0.2, (len(replies), 4))
    scores = pd.DataFrame(np.outer(is_kind, [2, -2, 1, 0]) + noise, replies.index)
    model = reloaded(
        precede.create("blend").fit(scores[KNOWN], row_attributes=replies[KNOWN]), tmp_path
    )
    filled = model.predict(scores[NEW] * np.nan, row_attributes=replies[NEW])
    assert (filled - scores[NEW]).abs().mean(axis=None) < 0.3


# Vectors

X = numbers(30)[0]
WORTH = X @ np.linspace(-0.5, 0.5, 30)
TABLES = {
    "NumPy": lambda x, at: {"item": at, "v": x},
    "lists": lambda x, at: pd.DataFrame({"item": at, "v": x.tolist()}),
    "polars array": lambda x, at: pl.DataFrame({"item": at, "v": x}),
    "polars list": lambda x, at: pl.DataFrame({"item": at, "v": x.tolist()}),
    "JSON": lambda x, at: {"item": at, "v": [str(row) for row in x.tolist()]},
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_column_of_vectors_is_one_attribute(kind, tmp_path):
    known, new = (TABLES[kind](X[rows], np.arange(300)[rows]) for rows in (KNOWN, NEW))
    model = reloaded(precede.create("auto").fit(ordered_by(WORTH, known)), tmp_path)
    assert rho(model, new, WORTH[NEW]) > 0.95
    assert (model.explain()["attribute"] == "v").sum() == 1


@pytest.mark.parametrize("suffix", ["parquet", "csv", "jsonl"])
def test_the_commands_read_vectors(suffix, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    items = pd.DataFrame({"item": np.arange(300), "v": list(X)})
    for name, table in {"known": items[KNOWN], "new": items[NEW]}.items():
        options = {"orient": "records", "lines": True} if suffix == "jsonl" else {"index": False}
        getattr(table, f"to_{suffix.removesuffix('l')}")(f"{name}.{suffix}", **options)
    precede.write_orders(ordered_by(WORTH, None), "orders.csv")
    assert main(f"fit orders.csv --items known.{suffix} -o model".split()) == 0
    assert main(f"sort model new.{suffix} -o sorted.csv".split()) == 0
    scores = pd.read_csv("sorted.csv").sort_values("item")["score"]
    assert precede.spearman(scores, WORTH[NEW]) > 0.95


def test_vectors_of_another_length_are_named():
    with pytest.raises(DataError, match=r"'v' must hold vectors of 2 numbers.* has 3"):
        Orders([["a", "b"]], {"item": ["a", "b"], "v": [[1, 2], [1, 2, 3]]})
    with pytest.raises(DataError, match="'tags' must hold vectors of finite numbers"):
        Orders([["a", "b"]], {"item": ["a", "b"], "tags": [["x", "y"], ["x"]]})
    model = precede.create("BT").fit(ordered_by(WORTH, TABLES["NumPy"](X, np.arange(300))))
    with pytest.raises(DataError, match=r"vectors of 30 numbers.* has 5"):
        model.sort(TABLES["NumPy"](X[:2, :5], ["a", "b"]))


# Plugins


class Ridged(precede.OrderMethod):
    def learn(self, orders):
        weights = orders.per_entry(orders.weights)
        self.effects_ = Ridge().fit(self.numbers(orders), -orders.rank, weights).coef_

    def rate(self, sets):
        return (self.numbers(sets) @ self.effects_).round(9)

    def get_state(self):
        return {"effects": self.effects_}

    def set_state(self, state):
        self.effects_ = state["effects"]


def test_a_plugin_gets_its_entries_as_numbers():
    assert Ridged().fit(judged_replies()).sort(TEXTS[:2]) == ["b", "a"]
    assert Ridged().fit(Orders([["b", "a"]] * 2)).sort(["a", "b"]) == ["b", "a"]
    precede.testing.check_method(Ridged)


def test_numbers_are_first_asked_for_in_learning():
    class Late(Ridged):
        def learn(self, orders):
            self.effects_ = np.zeros(2)

    with pytest.raises(MethodError, match="first call `numbers` in `learn`"):
        Late().fit(Orders([["b", "a"]])).sort(["a", "b"])


def test_check_method_names_the_rule_in_place_of_another_error():
    class Naive(Ridged):
        def learn(self, orders):
            Ridge().fit(orders.attributes.take(orders.row), orders.rank)

    with pytest.raises(AssertionError, match="breaks a rule: it learns from, and rates, attrib"):
        precede.testing.check_method(Naive)
