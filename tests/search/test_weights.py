import numpy as np
import pandas as pd
import polars as pl
import pytest

from precede import _core, best_order
from precede.errors import DataError, LimitError
from precede.search import MOST_ITEMS, SEARCHES

CELLS = np.array([[0.0, 1, 6], [3, 0, 2], [3, 5, 0]])
FRAME = pd.DataFrame(CELLS, list("abc"), list("abc"))


@pytest.mark.parametrize(
    "table",
    [
        FRAME,
        FRAME[["c", "a", "b"]],
        FRAME.loc[["b", "c", "a"]],
        FRAME.astype("Int64"),
        FRAME.reset_index(),
        FRAME.reset_index(drop=True),
        FRAME.to_dict("list"),
        pl.DataFrame({"item": list("abc"), **FRAME.to_dict("list")}),
    ],
)
def test_a_labelled_table_gives_an_order_of_labels(table):
    assert best_order(table).order == ["a", "c", "b"]


def test_integer_labels_are_matched_and_not_taken_for_positions():
    assert best_order(pd.DataFrame(CELLS, [7, 8, 9], [7, 8, 9])).order == [7, 9, 8]
    assert best_order(pd.DataFrame(CELLS)[[2, 0, 1]]).order == [0, 2, 1]


def test_any_layout_of_an_array_gives_the_same_result():
    frozen = np.broadcast_to(CELLS, (3, 3))
    unaligned = np.frombuffer(b"\0" + CELLS.tobytes(), offset=1).reshape(3, 3)
    others = [np.asfortranarray(CELLS), CELLS.astype(">f4"), CELLS.astype("u1"), CELLS.tolist()]
    for table in [frozen, unaligned, *others]:
        assert best_order(table) == best_order(CELLS)


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("n", [1, 6, 40])
@pytest.mark.parametrize("cell", [np.nan, -np.inf, 1e308])
def test_the_diagonal_is_ignored(search, n, cell):
    weights = np.random.default_rng(0).lognormal(0, 2, (n, n))
    expected = best_order(weights, search)
    np.fill_diagonal(weights, cell)
    assert best_order(weights, search) == expected


@pytest.mark.parametrize("cell", [np.nan, np.inf, None, pd.NA, "n/a"])
def test_a_cell_without_a_finite_number_is_named(cell):
    frame = FRAME.astype(object)
    frame.loc["c", "b"] = cell
    with pytest.raises(DataError, match="'c' before 'b'"):
        best_order(frame)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (np.ones((2, 3)), "square"),
        (np.ones(3), "2-D"),
        ([[0, 1], [2]], "2-D"),
        (None, "2-D"),
        (CELLS * 1j, "real numbers"),
        (np.ma.masked_equal(CELLS, 5), "2 before 1"),
        (CELLS * 2e307, "too large"),
        (FRAME.rename(columns={"b": "bb"}), "lacks 'b'"),
        (FRAME.rename(index={"b": "a"}), "more than one row"),
        (pd.DataFrame(CELLS, [7, 8, 9], ["7", "8", "9"]), "text"),
        (pd.DataFrame(CELLS, None, ["2", "0", "1"]), "text"),
    ],
)
def test_a_table_that_is_not_weights_is_refused(table, message):
    with pytest.raises(DataError, match=message):
        best_order(table)


def test_too_many_items_are_refused_before_any_copy():
    with pytest.raises(LimitError, match=f"{MOST_ITEMS:,}"):
        best_order(np.broadcast_to(0, (10**6, 10**6)))


@pytest.mark.parametrize(
    ("cells", "search"),
    [
        (np.ones((3, 0)), "local"),
        (np.ones((2, 8)), "greedy"),
        (np.asfortranarray(CELLS), "local"),
        (np.full((20, 20), np.nan), "exhaustive"),
        (CELLS, "other"),
    ],
)
def test_the_extension_refuses_bad_arguments_without_a_panic(cells, search):
    with pytest.raises(DataError):
        _core.search_order(cells, search, None, 0)


@pytest.mark.parametrize("seconds", [-1, np.nan, np.inf, 1e19])
def test_the_extension_takes_any_time_limit(seconds):
    order, *_ = _core.search_order(np.random.default_rng(0).random((20, 20)), "local", seconds, 0)
    assert sorted(order) == list(range(20))
