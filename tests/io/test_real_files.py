import pandas as pd
import pytest
from preflibtools.instances import OrdinalInstance

import precede
from precede import PrecedeError, read_orders, read_table


def test_preflib_files_give_preflibtools_orders(data):
    for path in sorted((data / "orders/preflib").iterdir()):
        theirs, ours = OrdinalInstance(str(path)), read_orders(path)
        names = {number: name.strip() for number, name in theirs.alternatives_name.items()}
        expected = [
            [{names[x] for x in tie} if len(tie) > 1 else names[tie[0]] for tie in o]
            for o in theirs.orders
        ]
        assert ours.to_lists() == expected
        assert ours.weights.tolist() == [theirs.multiplicity[order] for order in theirs.orders]
        assert len(ours.labels) == theirs.num_alternatives


def test_preflibtools_reads_what_is_written(data, tmp_path):
    orders = read_orders(data / "orders/preflib/00005-00000002.toi")
    precede.write_orders(orders, tmp_path / "copy.toi")
    copy = OrdinalInstance(str(tmp_path / "copy.toi"))
    assert (copy.num_voters, len(copy.orders), copy.num_alternatives) == (8980, 384, 6)


@pytest.mark.parametrize(
    ("name", "options", "orders", "items", "entries"),
    [
        ("orders/formula1.csv", {"non_numeric": "drop"}, 228, 59, 4628 - 712),
        ("orders/game-platforms.csv", {"rank": "ch"}, 91, 6, 91 * 6),
        ("orders/wheat-trials.csv", {}, 493, 16, 493 * 3),
        ("orders/llm-judgments.csv", {}, 8931, 59, 8931 * 2),
        ("exports/microsoft-forms.xlsx", {}, 2, 3, 6),
    ],
)
def test_files_have_their_known_counts(data, name, options, orders, items, entries):
    found = read_orders(data / name, **options)
    assert (len(found), len(found.labels), len(found.item)) == (orders, items, entries)


def test_the_judgments_ties_are_counted(data):
    assert read_orders(data / "orders/llm-judgments.csv").tied.sum() == 3471


def test_qualtrics_questions_are_listed_and_picked(data):
    with pytest.raises(PrecedeError, match="'Vegetable', 'Fruits'"):
        read_orders(data / "exports/qualtrics.csv")
    for question, options in (("Vegetable", 5), ("best fruits", 7)):
        orders = read_orders(data / "exports/qualtrics.csv", question=question)
        assert (len(orders), len(orders.labels), "Write-In" in orders.labels) == (26, options, True)


def test_the_film_survey_has_its_known_winner_and_a_known_difference(data):
    orders = read_orders(data / "exports/surveymonkey.csv", context="gender")
    means = pd.Series(orders.rank).groupby(orders.labels[orders.item]).mean()
    assert (len(orders), "Episode V " in means.idxmin()) == (836, True)
    assert means.min() == pytest.approx(2.513, abs=0.002)
    women = precede.create("auto").fit(orders).explain().query("context == 'gender=Female'")
    assert "Episode I " in women.loc[women["lower"].idxmax(), "value"]
    assert women["lower"].max() > 0


def test_matrices_are_what_pandas_reads(data):
    for path in sorted((data / "matrices").iterdir()):
        ours, theirs = read_table(path), pd.read_csv(path, index_col=0, dtype={"row": str})
        numbers = theirs.select_dtypes("number").astype(float)
        assert ours.shape == theirs.shape
        pd.testing.assert_frame_equal(ours[numbers.columns], numbers)


@pytest.mark.parametrize("name", ["SC", "PC", "R"])
def test_the_papers_methods_sort_a_held_out_race(data, name):
    races = (
        pd.read_csv(data / "orders/formula1.csv")
        .replace({"grid": {"PL": "21"}})
        .astype({"grid": float})
    )
    held = races["date"] == races["date"].max()
    orders = precede.Orders.from_long(
        races[~held],
        "date",
        "driver",
        "position",
        attributes=["grid", "constructor"],
        non_numeric="drop",
    )
    race = races[held & races["position"].str.isdigit()]
    assert (
        precede.rho(
            precede.create(name).fit(orders).sort(race.sort_values("driver")), race["driver"]
        )
        > 0.6
    )
