import numpy as np
import pandas as pd
import pytest

import precede
from precede.errors import DataError, ParameterError


@pytest.fixture(scope="module")
def groups():
    """Five noisy copies of a, three of b, and one of c."""
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            f"{name}{copy}": factor + random.normal(0, 0.1, 80)
            for name, factor, copies in zip(
                "abc", random.normal(size=(3, 80)), (5, 3, 1), strict=True
            )
            for copy in range(copies)
        }
    )


def test_it_takes_one_column_of_each_group_largest_first(groups):
    assert [label[0] for label in precede.suggest(groups, 3)] == ["a", "b", "c"]


def test_what_is_known_is_not_measured_again(groups):
    assert [label[0] for label in precede.suggest(groups, 2, known="a0")] == ["b", "c"]


def test_it_keeps_to_the_allowed_columns(groups):
    assert precede.suggest(groups, 2, allowed=["c0", "b1", "a4"], known=["a4"]) == ["b1", "c0"]


def test_neither_listing_nor_a_columns_unit_matters(groups):
    changed = groups.iloc[::-1, ::-1].assign(c0=groups["c0"] * 1e4)
    assert precede.suggest(changed, 3) == precede.suggest(groups, 3)


def test_a_constant_column_comes_last_and_an_empty_one_never(groups):
    matrix = groups[["a0", "b0"]].assign(flat=1.0, empty=np.nan)
    assert precede.suggest(matrix, 3)[-1] == "flat"
    with pytest.raises(ParameterError, match="only 3 columns"):
        precede.suggest(matrix, 4)


def test_an_unknown_column_is_named_with_the_nearest(groups):
    with pytest.raises(DataError, match=r"'c00'.*'c0'"):
        precede.suggest(groups, 1, allowed=["c00"])


def test_columns_with_a_handful_of_cells_are_not_favoured(data):
    matrix = pd.read_csv(data / "matrices" / "llm-frontier-sparse.csv", index_col=0)
    assert matrix[precede.suggest(matrix)].count().min() > matrix.count().median()
