import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy

from precede.errors import DataError
from precede.matrix.dataset import as_matrix

TABLE = {"model": ["a", "b"], "x": [1, None], "y": [2.5, 4]}


@pytest.mark.parametrize(
    "table",
    [
        TABLE,
        pl.DataFrame(TABLE),
        pd.DataFrame(TABLE).convert_dtypes(),
        pd.DataFrame(TABLE).set_index("model"),
    ],
)
def test_a_first_column_of_text_holds_the_row_labels(table):
    matrix = as_matrix(table)
    assert (matrix.index.tolist(), matrix.columns.tolist()) == (["a", "b"], ["x", "y"])
    np.testing.assert_array_equal(matrix, [[1, 2.5], [np.nan, 4]])


def test_digits_as_text_are_labels_only_beside_numbers():
    assert as_matrix({"id": ["007", "7"], "x": [1, 2]}).index.tolist() == ["007", "7"]
    assert as_matrix({"x": ["1", "2"], "y": ["3", ""]}).shape == (2, 2)


def test_integer_row_labels_are_not_scores(data):
    matrix = as_matrix(pd.read_csv(data / "matrices" / "davis.csv", index_col=0))
    assert matrix.shape == (68, 442) and matrix.index[0] == 11314340


def test_a_dict_or_a_series_is_one_row():
    assert as_matrix({"x": 1, "y": None}).shape == (1, 2)
    assert as_matrix(pd.Series({"x": 1.0}, name="new")).index.tolist() == ["new"]


@pytest.mark.parametrize("column", ["x", "y"])
@pytest.mark.parametrize("cell", [np.inf, -1e300, "oops", "inf"])
def test_infinity_or_text_is_an_error_that_names_the_cell(cell, column):
    with pytest.raises(DataError, match=f"row 2 and column '{column}'"):
        as_matrix({"x": [1, 2, 3], "y": [1, 2, 3]} | {column: [1, 2, cell]})


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (scipy.sparse.eye_array(2), "sparse"),
        (pd.DataFrame([[1, 2]], columns=["x", "x"]), "more than one column"),
        ({"x": [1], "y": pd.to_datetime(["2020-01-01"])}, "column 'y'"),
        ({"x": [[1], [2]], "y": [1, 2]}, "column 'x'"),
        (np.array([[1j]]), "column 0"),
        (np.zeros(3), "2-D"),
    ],
)
def test_what_is_not_a_matrix_is_refused(table, message):
    with pytest.raises(DataError, match=message):
        as_matrix(table)


def test_a_first_column_of_bounds_is_values_and_one_of_bands_is_labels():
    assert as_matrix({"a": ["<0.1", ">7"], "b": [1, 2]})["a"].tolist() == [0.1, 7]
    bands = ["<18", "18 to 65", ">65"]
    assert as_matrix({"age": bands, "b": [1, 2, 3]}).index.tolist() == bands
