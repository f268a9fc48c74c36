import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import precede
from precede.datasets import low_rank_matrix
from precede.errors import DataError, MethodError, ParameterError, quietly
from precede.testing.matrix_methods import check_matrix_method
from tests.matrix.examples import fitted, hidden

MATRIX = low_rank_matrix(80, 8, noise=0.3)


class RowOffset(precede.MatrixMethod):
    def learn(self, matrix):
        self.means_ = np.nanmean(matrix.values, axis=0)

    def fill(self, rows):
        return self.means_ + np.nanmean(rows.values - self.means_, axis=1, keepdims=True)


class ColumnMeans(RowOffset):
    def fill(self, rows):
        return np.broadcast_to(self.means_, rows.values.shape)


def test_a_plugin_of_two_hooks_keeps_the_contract():
    check_matrix_method(RowOffset)


@pytest.mark.parametrize(
    ("fill", "rule"),
    [
        (lambda self, rows: rows.values, "finite"),
        (
            lambda self, rows: (
                0 * self.means_ + np.ones(rows.values.shape) * np.nanmean(rows.values)
            ),
            "on its own",
        ),
    ],
)
def test_the_check_names_the_rule_that_a_plugin_breaks(fill, rule):
    class Broken(RowOffset):
        pass

    Broken.fill = fill
    with pytest.raises(AssertionError, match=rule):
        check_matrix_method(Broken)


def test_a_fill_of_the_wrong_shape_is_named():
    class Flat(RowOffset):
        def fill(self, rows):
            return self.means_

    with pytest.raises(MethodError, match=r"Flat\.fill"):
        Flat().fit(MATRIX).predict({"c0": 1})


def test_columns_are_matched_by_label_and_those_left_out_are_added():
    model, new = fitted("row", MATRIX), MATRIX[:3].assign(c2=np.nan, c5=np.nan)
    expected = model.predict(new)
    pd.testing.assert_frame_equal(model.predict(new.iloc[:, ::-1]), expected.iloc[:, ::-1])
    pd.testing.assert_frame_equal(model.predict(new.iloc[:, ::-1].dropna(axis=1)), expected)
    pd.testing.assert_frame_equal(model.transform(new.iloc[:, ::-1]), expected)
    np.testing.assert_allclose(model.predict(new.to_numpy()), expected)
    np.testing.assert_allclose(model.predict(new.iloc[0].dropna().to_dict()), expected[:1])
    assert model.predict(new[:0]).shape == (0, 8)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ({"c11": 1.0}, r"'c11'.*nearest"),
        (np.ones((2, 3)), "3 unlabelled columns"),
        ({"c0": "high"}, "column 'c0' holds 'high'"),
    ],
)
def test_rows_that_do_not_match_are_refused(rows, message):
    with pytest.raises(DataError, match=message):
        fitted("row", MATRIX).predict(rows)


def test_side_tables_find_their_labels_whatever_the_order_of_their_columns():
    table = pd.DataFrame({"like": [*MATRIX.index[1:], "x"], "name": MATRIX.index})
    table["size"] = MATRIX["c0"].to_numpy()
    first, swapped = (
        fitted("two-step", MATRIX, row_attributes=t) for t in (table, table.iloc[:, ::-1])
    )
    blank = MATRIX[:3] * np.nan
    pd.testing.assert_frame_equal(first.predict(blank), swapped.predict(blank))
    with pytest.raises(DataError, match="'like', 'name' all hold"):
        fitted("row", MATRIX, row_attributes=table.assign(like=MATRIX.index[::-1]))
    with pytest.raises(ParameterError, match="'row_atributes' is none of"):
        fitted("row", MATRIX, row_atributes=table)


def test_text_in_place_of_an_integer_label_is_explained():
    with pytest.raises(DataError, match="one is text"):
        fitted("row", MATRIX.to_numpy()).predict({"0": 1.0})


@pytest.mark.parametrize("matrix", [MATRIX * np.nan, MATRIX[:0], np.zeros((3, 0))])
def test_a_matrix_with_no_known_cell_is_refused(matrix):
    with pytest.raises(DataError, match="no known cell"):
        fitted("blend", matrix)


def test_it_is_a_pipeline_step():
    pipeline = make_pipeline(precede.create("blend"), LinearRegression()).set_output(
        transform="pandas"
    )
    gappy, target = hidden(MATRIX, 6), MATRIX.sum(axis=1)
    assert pipeline.fit(gappy[:60], target[:60]).score(gappy[60:], target[60:]) > 0.8
    assert pipeline[:1].get_feature_names_out().tolist() == MATRIX.columns.tolist()


def test_a_grid_search_finds_the_sensible_penalty():
    search = GridSearchCV(precede.create("row"), {"alpha": [1e6, 1]}).fit(hidden(MATRIX, 7))
    assert search.best_params_ == {"alpha": 1} and search.best_score_ > 0.3


def test_the_column_means_score_zero():
    assert ColumnMeans().fit(MATRIX[:60]).score(MATRIX[60:]) == pytest.approx(0)


def test_explain_tells_a_column_of_noise_from_the_others():
    noise = np.random.default_rng(1).normal(0, 5, len(MATRIX))
    table = fitted("row", low_rank_matrix(80, 8, rank=1).assign(noise=noise)).explain()
    assert table.loc["noise", "r2"] < 0.1 and table["r2"].median() > 0.8
    assert table.loc["noise", "rmse"] == pytest.approx(5, rel=0.2) and (table["known"] == 80).all()


@pytest.mark.parametrize(
    "model", [precede.create("blend"), precede.create("transposed"), RowOffset()], ids=repr
)
def test_intervals_cover_their_share_of_held_out_cells(model):
    matrix = low_rank_matrix(700, 12, noise=0.3)
    model.fit(hidden(matrix[:300], 10))
    for known, level in ((2, 0.9), (7, 0.9), (7, 0.5)):
        new = hidden(matrix[300:], known, seed=1)
        lower, upper = model.predict_interval(new, level)
        covered = ((lower <= matrix[300:]) & (matrix[300:] <= upper)).to_numpy()
        assert covered[new.isna()].mean() == pytest.approx(level, abs=0.05)
        assert lower.where(new.notna()).equals(new) and upper.where(new.notna()).equals(new)


def test_intervals_cover_a_matrixs_own_gaps():
    truth = low_rank_matrix(60, 40, noise=0.3)
    matrix = hidden(truth, 16)
    lower, upper = fitted("blend", matrix).predict_interval(matrix)
    assert 0.85 < ((lower <= truth) & (truth <= upper)).to_numpy()[matrix.isna()].mean() < 0.96


def test_intervals_widen_where_the_noise_does():
    random = np.random.default_rng(0)
    size = random.uniform(0, 1, (400, 1))
    matrix = np.hstack([size, size, size * random.normal(size=(400, 4))])
    lower, upper = fitted("row", matrix).predict_interval({0: [0.1, 0.9], 1: [0.1, 0.9]})
    calm, wild = (upper - lower)[2]
    assert wild > 3 * calm


@quietly()  # of a far row
def test_intervals_stop_at_a_value_that_many_cells_share():
    matrix = MATRIX.clip(lower=0) + 5
    lower, _ = fitted("blend", matrix[:60]).predict_interval(hidden(matrix[60:], 3))
    assert lower.median(axis=None) == 5 and lower.min(axis=None) > 4


def test_a_column_with_one_cell_has_no_bounds():
    lower, upper = fitted("row", MATRIX.assign(rare=MATRIX["c0"][:1])).predict_interval({"c0": 0})
    assert (lower["rare"].item(), upper["rare"].item()) == (-np.inf, np.inf)


@quietly()
def test_intervals_do_not_depend_on_the_listing_or_on_other_rows():
    new = pd.concat([hidden(MATRIX[60:70], 2), hidden(MATRIX[70:], 5)])
    first = fitted("blend", MATRIX[:60]).predict_interval(new)[0]
    second = fitted("blend", MATRIX[:60].iloc[::-1, ::-1]).predict_interval(new[-1:])[0]
    pd.testing.assert_frame_equal(second, first[-1:])


def test_intervals_need_a_level_and_five_rows():
    with pytest.raises(ParameterError, match="level"):
        fitted("row", MATRIX).predict_interval({"c0": 0}, 90)
    with pytest.raises(DataError, match="at least 5"):
        fitted("row", MATRIX[:4]).predict_interval({"c0": 0})
