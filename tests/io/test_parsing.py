"""The crate's readers against Python's own, however the text is shared among threads."""

import csv
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from precede import Orders, _core, read_orders, read_table
from precede.errors import DataError, LimitError, ReadError
from precede.io.write import as_csv
from tests.io.files import spelled

BITS = [",", ",", "\n", "\r\n", '"', '""', " ", "a", "é", "\ufeff", "1234567", "x" * 600, "," * 63]
BITS += ['"a"', ',"a,\n",', "\r"]
TEXTS = st.lists(st.sampled_from(BITS), max_size=40).map(lambda bits: "".join(bits) + "\n")


@given(TEXTS, st.sampled_from(", "), st.integers(0, 2), st.integers(1, 9))
def test_cells_are_those_of_the_csv_module(text, mark, skipped, threads):
    lines = io.StringIO(text + "end\n", newline="")
    *rows, last = csv.reader(lines, delimiter=mark, skipinitialspace=True)
    assume(last == ["end"])  # every quote is closed
    columns = _core.parse_columns(text.encode(), ord(mark), skipped, 10**6, threads)
    found = [[[*cells, ""][code].strip(" ") for code in codes] for codes, cells in columns]
    padded = [[cell.strip(" ") for cell in row] + [""] * len(found) for row in rows[skipped:]]
    assert found == [[row[at] for row in padded] for at in range(len(found))]
    assert not any(cell for row in padded for cell in row[len(found) :])


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("threads", [1, 3])
def test_plain_and_quoted_rows_may_alternate_over_many_batches(threads, quoting):
    rng, plain = np.random.default_rng(0), ["", "a", "b" * 15, "c" * 16, "d" * 9000]
    chances = [0.3, 0.3, 0.2, 0.197, 0.001, 0.001, 0.001]
    cells = rng.choice(np.array([*plain, 'e,"', "f\ng"], object), (4000, 4), p=chances)
    rows = [
        row[:width].tolist() for row, width in zip(cells, rng.integers(2, 5, 4000), strict=True)
    ]
    csv.writer(text := io.StringIO(), lineterminator="\n", quoting=quoting).writerows(rows)
    columns = _core.parse_columns(text.getvalue().encode(), ord(","), 0, 10**6, threads)
    found = np.array([np.array([*cells, ""], object)[codes] for codes, cells in columns])
    assert found.T.tolist() == [[*row, "", ""][:4] for row in rows]


@given(st.lists(st.text("ab\0", max_size=18), max_size=30), st.integers(1, 4))
def test_distinct_cells_are_numbered_as_they_appear(cells, threads):
    text = "".join(f"{cell},\n" for cell in ["", *cells])
    (codes, distinct), _ = _core.parse_columns(text.encode(), ord(","), 1, 10**6, threads)
    assert distinct == list(dict.fromkeys(filter(None, cells)))
    assert [[*distinct, ""][code] for code in codes] == cells


def test_cells_of_one_length_that_differ_in_one_byte_are_distinct():
    cells = ["a" * at + x + "a" * rest for at in range(18) for rest in range(18) for x in "ab"]
    (_, distinct), _ = _core.split_lines(">".join([*cells, ""]).encode(), ord(">"), 1)
    assert distinct == [f"{cell}>" for cell in dict.fromkeys(cells)]


@pytest.mark.parametrize(
    ("read", "text"),
    [
        (read_orders, 'winner,loser / a,b / "b ""c"",a / a,b'),
        (read_orders, '"a > b" / "b > a" / "a > '),
        (read_table, 'm,x,y,z / a,1,2,3 / "b,1,2,3'),
    ],
)
def test_a_quote_that_is_never_closed_is_refused_with_its_line(write, read, text):
    with pytest.raises(ReadError, match=r"file.csv: in line 3, a cell opens a quote"):
        read(write(text), delimiter=",")


def test_valid_utf8_that_is_full_of_control_codes_is_no_text(write):
    with pytest.raises(ReadError, match="is not text"):
        read_orders(write("\x1b[32ma\x1b[0m > b / b > a"))


def test_a_wide_header_above_many_short_rows_is_past_the_limit(write):
    rows = ",".join(f"c{at}" for at in range(5000)) + "".join(f"\nr{at},1" for at in range(5000))
    with pytest.raises(LimitError, match="past the limit on cells"):
        read_table(write(rows), delimiter=",")


def test_a_matrix_holds_the_nearest_floats(write):
    numbers = np.random.default_rng(0).normal(size=(20_000, 4)) * [1, 1e-300, 1e300, np.nan]
    table = pd.DataFrame(numbers, [f"r,{at}" for at in range(len(numbers))], list("abcd"))
    pd.testing.assert_frame_equal(read_table(write(table.to_csv())), table, check_exact=True)


@pytest.mark.parametrize("levels", [[1, 2, 3, 4], [1, 1, 3, np.nan], [0.5, 7, 90, 1e6]])
def test_a_large_shuffled_table_gives_the_orders_that_sorting_does(write, levels):
    rng, count = np.random.default_rng(0), 10_000
    places = rng.permuted(np.tile(levels, (count, 1)), axis=1).ravel()
    order = np.arange(count).repeat(4)
    table = pd.DataFrame({"order": order, "item": ["a", "b", "c\nd", "e"] * count, "at": places})
    table = table.sample(frac=1, random_state=0)
    expected = table.assign(order=pd.factorize(table["order"])[0]).dropna()
    expected = expected.sort_values(["order", "at", "item"])
    from_file = read_orders(write(table.to_csv(index=False)), order="order", rank="at")
    for orders in (from_file, Orders.from_long(table, rank="at")):
        assert orders.labels[orders.item].tolist() == expected["item"].tolist()
        assert orders.tied.tolist() == expected.duplicated(["order", "at"]).tolist()


def test_the_orders_of_a_large_long_file_are_found_from_a_sample_of_them(write):
    race, place = np.divmod(np.random.default_rng(0).permutation(60_000), 3)
    table = pd.DataFrame({"year": race // 100, "round": race % 100, "rank": place + 1})
    table["driver"] = np.array(list("abcde"))[(race + place) % 5]
    orders = read_orders(write(table.to_csv(index=False)))
    assert len(orders) == 20_000
    assert orders[::-1].column("year").tolist() == [str(x // 100) for x in pd.unique(race)[::-1]]
    with pytest.raises(DataError, match="'driver'"):
        orders.column("driver")


def test_an_item_that_only_a_skipped_row_lists_is_no_item(write):
    orders = read_orders(write("c > b / z > a > z / b = a > c"), invalid="skip")
    assert (spelled(orders), orders.labels.tolist()) == ("c > b; a = b > c", ["a", "b", "c"])


def test_text_from_a_file_has_the_type_that_pandas_gives_it(write):
    table = read_table(write("m,kind,x / a,big,1 / b,small,2 / c,big,3"))
    orders = read_orders(write("order,item,rank / 1,a,1 / 1,b,2 / 2,b,1 / 2,a,2"))
    assert table["kind"].dtype == table.index.dtype == orders.labels.dtype == pd.Index(["a"]).dtype


def test_a_title_a_comment_and_ties_among_lines(write):
    orders = read_orders(write("Poll / # x > y / a = b > c / \t / c -> a -> b; / b"))
    assert spelled(orders) == "a = b > c; c > a > b; b"


def test_a_table_is_written_as_pandas_writes_it():
    columns = {
        "floats": np.float32([0.1, np.nan, np.inf]),
        "objects": [1, True, None],
        "a,b": ['say "a"', None, "x\ny"],
        "kinds": pd.Categorical([2, None, 2]),
        "dates": pd.to_datetime(["2020-01-01", None, "2021-01-01"]),
    }
    for table in (whole := pd.DataFrame(columns), whole[["a,b"]], whole[:0]):
        assert as_csv(table, index=False) == table.to_csv(index=False, lineterminator="\n")


def test_a_plain_file_needs_neither_finder_nor_scipys_parts(write):
    path = write("order,item,rank / 1,é,1 / 1,b,2 / 2,b,1 / 2,é,2")
    script = "import sys, precede; precede.read_orders(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, path], text=True).split()
    assert not {"chardet", "clevercsv", "scipy.sparse", "scipy.special"} & {*loaded}
