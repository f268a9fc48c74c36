"""A file and a frame of the same rows give the same `Orders`, or the same refusal."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from precede import Orders, PrecedeError, create, leaderboard, read_orders, write_orders

ODD_RANKS = [-99, 0, -1, 99, 2.5, "NA", "n/a", "-", "3rd", "Second choice", "T2", "DNF", None]
ITEMS = ["ash", "NA", "007", "7", "b"]
ranks = st.one_of(*[st.integers(1, 4)] * 3, st.sampled_from(ODD_RANKS))
suffixes = pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
many = settings(max_examples=2 * settings().max_examples)


def outcome(make):
    """What a reader would tell apart. A frame keeps its empty orders, and a file counts them."""
    try:
        orders = make()
    except PrecedeError as error:
        return "refused", re.sub(r"row \d+|\. (For|With) .*|'|\.0\b|holds \S+", "", str(error))
    orders = orders[orders.lengths > 0]
    if not len(orders):
        return "refused", "none of the rows"
    return orders.to_lists(), orders.unordered.tolist(), orders.weights.tolist()


def check(frame, path, from_frame, **options):
    if path.suffix == ".parquet":  # a column there has one type
        frame = frame.apply(lambda c: c.map(str, na_action="ignore") if c.dtype == object else c)
    write = {".csv": frame.to_csv, ".xlsx": frame.to_excel, ".parquet": frame.to_parquet}
    write[path.suffix](path, index=False)
    ours, theirs = outcome(lambda: read_orders(path, **options)), outcome(lambda: from_frame(frame))
    if ours[0] == "refused":
        assert theirs[0] == "refused" and ours[1].startswith(theirs[1])
    else:
        assert ours == theirs


@suffixes
@many
@given(
    rows=st.lists(
        st.tuples(st.sampled_from("xy"), st.sampled_from(ITEMS), ranks), min_size=1, max_size=6
    ),
    kind=st.sampled_from(["rank", "score"]),
    rule=st.sampled_from(["error", "drop", "last"]),
)
def test_a_long_table(tmp_path_factory, suffix, rows, kind, rule):
    frame = pd.DataFrame(rows, columns=["race", "car", "place"])
    options = {"order": "race", "item": "car", kind: "place", "non_numeric": rule}
    path = tmp_path_factory.mktemp("long") / f"file{suffix}"
    check(frame, path, lambda table: Orders.from_long(table, **options), **options)


@suffixes
@many
@given(
    rows=st.lists(
        st.tuples(ranks, ranks, ranks, ranks, st.sampled_from([1, 2, 0.5])), min_size=1, max_size=4
    )
)
def test_a_column_per_item(tmp_path_factory, suffix, rows):
    frame, path = (
        pd.DataFrame(rows, columns=[*"abcd", "w"]),
        tmp_path_factory.mktemp("ranks") / f"file{suffix}",
    )
    options = {"layout": "ranks", "columns": list("abcd"), "weights": "w"}
    check(frame, path, lambda table: Orders.from_ranks(table, weights="w"), **options)


@suffixes
@many
@given(
    rows=st.lists(
        st.tuples(
            st.sampled_from([*ITEMS[:3], "ash", None]),
            st.sampled_from(ITEMS[2:]),
            st.sampled_from(["left", "right", "Left", "tie", "b", "7", "?", None]),
        ),
        min_size=1,
        max_size=4,
    )
)
def test_pairs(tmp_path_factory, suffix, rows):
    frame = pd.DataFrame(rows, columns=["left", "right", "winner"])
    check(frame, tmp_path_factory.mktemp("pairs") / f"file{suffix}", Orders.from_pairs)


@pytest.mark.parametrize(
    ("cell", "expected"), [(-99, ["a", "b"]), ("NA", ["a", "b"]), ("3rd", ["a", "b", "c"])]
)
def test_codes_and_words_in_a_column_of_ranks(cell, expected):
    table = {"order": 1, "item": ["c", "a", "b"], "rank": [cell, 1, 2]}
    assert Orders.from_long(table, rank="rank").to_lists() == [expected]
    assert Orders.from_ranks({"a": [1], "b": [2], "c": [cell]}).to_lists() == [expected]


def test_a_rank_of_0_is_first_only_if_every_order_counts_from_it():
    table = pd.DataFrame({"order": [1, 1, 2, 2], "item": list("abab"), "rank": [1, 0, 0, 1]})
    assert Orders.from_long(table, rank="rank").to_lists() == [["b", "a"], ["a", "b"]]
    with pytest.raises(PrecedeError, match="row 1 has a 'rank' below the first"):
        Orders.from_long(table.assign(rank=[1, 0, 2, 1]), rank="rank")


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
def test_typed_files_keep_their_types(tmp_path, suffix):
    frame = pd.DataFrame(
        {"left": "a", "right": "b", "winner": ["a", "b"], "zip": ["01234", "98765"]}
    )
    frame = frame.assign(size=[0.1, 1 / 3], day=pd.to_datetime(["1970-01-02", "1970-02-01"]))
    getattr(frame, "to_excel" if suffix == ".xlsx" else "to_parquet")(
        tmp_path / f"a{suffix}", index=False
    )
    context = read_orders(tmp_path / f"a{suffix}", context=["zip", "size", "day"]).context
    assert context.to_dict("list") == {
        "zip": ["01234", "98765"],
        "size": [0.1, 1 / 3],
        "day": [1, 31],
    }


@pytest.mark.parametrize("weighting", ["counts", "sampling"])
@pytest.mark.parametrize(
    "time", [[1.5, 2, 3], pd.to_datetime(["2020-01-31", "2020-02-01", "2021-01-01"])]
)
def test_all_that_is_known_of_an_order_survives_long_csv(tmp_path, weighting, time):
    table = {
        "task": [1, 1, 1, 1, 2, 2, 2, 3, 3, 3],
        "item": list("abcdabcbcd"),
        "best": [1, 0, 0, 0, 0, 1, 0, 0, 0, 1],
        "worst": [0, 0, 0, 1, 1, 0, 0, 0, 0, 0],
    }
    about = {
        "respondent": ["007", "7", "7"],
        "time": time,
        "weights": [1, 2, 3],
        "weighting": weighting,
    }
    orders = Orders.from_choices(table, "task", "item", "best", "worst", **about)
    write_orders(orders, tmp_path / "a.csv")
    back = read_orders(tmp_path / "a.csv")
    assert (back.to_lists(), back.weighting) == (orders.to_lists(), weighting)
    for name in ("respondent", "time", "weights", "unordered", "worst"):
        np.testing.assert_array_equal(getattr(back, name), getattr(orders, name))


def test_each_side_of_a_pair_has_its_own_value(tmp_path):
    games = pd.DataFrame({"left": "x", "right": "y", "winner": ["left", "right", "tie"]})
    games = games.assign(len_a=[1, 3, 5], len_b=[2, 4, 6])
    games.to_csv(tmp_path / "a.csv", index=False)
    sides = {"length": ("len_a", "len_b")}
    write_orders(Orders.from_pairs(games, attributes=sides), tmp_path / "long.csv")
    for orders in (
        read_orders(tmp_path / "a.csv", attributes=sides),
        read_orders(tmp_path / "long.csv", attributes="length"),
    ):
        assert orders.attributes["length"].to_numpy()[orders.row].tolist() == [1, 2, 4, 3, 5, 6]


def test_unused_columns_can_name_segments_but_reach_no_model(tmp_path):
    (tmp_path / "a.csv").write_text("email,sex,1st,2nd\nsecret,f,a,b\nhidden,m,b,a\nother,m,a,b\n")
    orders = read_orders(tmp_path / "a.csv")
    assert leaderboard(orders[1:], by="sex").index.levels[0].tolist() == ["m"]
    assert b"secret" not in pickle.dumps(create("BT").fit(orders))
