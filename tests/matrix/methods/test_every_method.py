import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import precede
from precede.datasets import low_rank_matrix, machine_scores
from precede.errors import DataWarning, quietly
from precede.testing.matrix_methods import check_matrix_method
from tests.matrix.examples import METHODS, described, fitted, hidden, rms
from tests.strategies import seeds

SAVED = Path(__file__).parents[2] / "saved"

pytestmark = pytest.mark.parametrize("name", METHODS)


def test_it_keeps_the_contract(name):
    check_matrix_method(precede.get(name))


@settings(max_examples=settings().max_examples // 2)
@given(
    seed=seeds,
    rows=st.integers(1, 12),
    columns=st.integers(1, 7),
    gaps=st.floats(0, 0.8),
    digits=st.integers(0, 3),
)
def test_known_cells_come_back_untouched_and_the_rest_are_finite(
    name, seed, rows, columns, gaps, digits
):
    matrix = low_rank_matrix(rows, columns, gaps=gaps, seed=seed).abs().round(digits)
    matrix.iloc[0, 0] = 1.0
    with quietly():
        filled = precede.complete(matrix, name)
    assert filled.where(matrix.notna()).equals(matrix)
    assert np.isfinite(filled.dropna(axis=1, how="all")).all(axis=None)
    assert filled.notna().any().equals(matrix.notna().any())


@settings(max_examples=settings().max_examples // 8)
@given(seed=seeds, digits=st.sampled_from([0, 6]))
def test_permuting_rows_and_columns_permutes_the_result(name, seed, digits):
    values = (low_rank_matrix(50, 8, gaps=0.15, seed=seed) * 3 + 20).round(digits).to_numpy()
    random = np.random.default_rng(seed)
    cells = np.ix_(random.permutation(50), random.permutation(8))
    expected = precede.complete(values, name).to_numpy()[cells]
    np.testing.assert_allclose(precede.complete(values[cells], name), expected, atol=1e-6)


@settings(max_examples=settings().max_examples // 8)
@given(seed=seeds, rank=st.integers(1, 3))
def test_a_noiseless_low_rank_matrix_is_recovered(name, seed, rank):
    truth = low_rank_matrix(60, 14, rank, noise=0, seed=seed)
    linear = name in ("row", "transposed")
    method = precede.create(name, learner="linear", standardize=False) if linear else name
    assert rms(precede.complete(hidden(truth, 10, seed), method) - truth) < 1e-3


def test_an_empty_column_keeps_its_place_and_is_named(name):
    matrix = low_rank_matrix(20, 5, gaps=0.1).assign(c2=np.nan)
    with pytest.warns(DataWarning, match="'c2'"):
        filled = precede.complete(matrix, name)
    assert filled["c2"].isna().all() and filled.columns.equals(matrix.columns)
    pd.testing.assert_frame_equal(
        filled.drop(columns="c2"), precede.complete(matrix.drop(columns="c2"), name)
    )


def test_a_row_with_nothing_known_gets_the_column_means_and_wide_intervals(name):
    matrix = low_rank_matrix(60, 8, gaps=0.1)
    model = fitted(name, matrix)
    new = pd.DataFrame([{}, {"c0": 0.1, "c1": 0.2, "c2": 0, "c3": 0.1}])
    np.testing.assert_allclose(model.predict(new).iloc[0], matrix.mean())
    lower, upper = model.predict_interval(new)
    blank, informed = (upper - lower).iloc[:, 4:].to_numpy()
    assert (blank > informed).all() and (blank > 2 * matrix.std()[4:]).all()


def test_a_column_in_thousands_leaves_the_others_as_good(name):
    shares = 1 / (1 + np.exp(-2 * low_rank_matrix(80, 10)))
    errors = []
    for factor in (1, 1000):
        matrix = shares.assign(c0=shares["c0"] * factor)
        filled = fitted(name, matrix[:60]).predict(matrix[60:].iloc[:, :4])
        errors.append(rms((filled - matrix[60:]).iloc[:, 4:]))
    assert errors[1] <= 1.01 * errors[0]


def test_a_column_out_of_5000_changes_little_on_real_scores(name, data):
    shares = pd.read_csv(data / "matrices" / "llm-base-models.csv", index_col=0)
    errors = []
    for matrix in (shares, shares.assign(MMLU=shares["MMLU"] * 5000)):
        filled = fitted(name, matrix[::2]).predict(matrix[1::2].iloc[:, :4])
        errors.append(rms((filled - matrix).iloc[:, 4:]))
    assert errors[1] == pytest.approx(errors[0], rel=0.04)


def test_a_constant_column_stays_constant(name):
    matrix = low_rank_matrix(20, 5).assign(c0=0.1)
    assert fitted(name, matrix).predict({"c1": 3.0})["c0"].item() == pytest.approx(0.1)


def test_a_read_only_or_fortran_array_gives_the_same_and_is_unchanged(name):
    values = low_rank_matrix(20, 5, gaps=0.2).to_numpy(copy=True)
    awkward = np.asfortranarray(values)
    awkward.flags.writeable = False
    assert precede.complete(awkward, name).equals(precede.complete(values, name))
    np.testing.assert_array_equal(awkward, values)


def test_changing_the_callers_matrix_after_fit_changes_nothing(name):
    values = low_rank_matrix(20, 5).to_numpy(copy=True)
    model, expected = fitted(name, values), fitted(name, values.copy()).predict({0: 1.0})
    values[:] = 0
    assert model.predict({0: 1.0}).equals(expected)


def test_a_tall_matrix_needs_no_rows_by_rows_array(name):
    matrix = low_rank_matrix(20_000, 8, gaps=0.1)
    tracemalloc.start()
    precede.complete(matrix, name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(matrix) ** 2 / 4  # a quarter of a byte for each pair of rows


def test_there_is_no_limit_on_columns(name):
    truth = low_rank_matrix(12, 4500, rank=1, noise=0)
    filled = fitted(name, hidden(truth[:10], 4000)).predict(hidden(truth[10:], 20))
    assert rms(filled - truth[10:]) < 0.1 * rms(truth[10:])


def test_a_saved_model_with_attributes_gives_the_same_intervals(name, tmp_path):
    matrix, rows, columns = described(30, 8)
    similarity = np.exp(-np.abs(columns[["x"]].to_numpy() - columns["x"].to_numpy()))
    model = fitted(name, hidden(matrix[:25], 7), row_attributes=rows, column_similarity=similarity)
    model.save(tmp_path / "model")
    new = hidden(matrix[25:], 3)
    np.testing.assert_allclose(
        precede.load(tmp_path / "model").predict_interval(new), model.predict_interval(new)
    )


def test_a_file_of_format_1_still_opens_and_predicts_the_same(name):
    expected = pd.read_csv(SAVED / f"{name}-1.csv", index_col=0)
    found = precede.load(SAVED / f"{name}-1.precede").predict(machine_scores()[24:])
    pd.testing.assert_frame_equal(found, expected, rtol=1e-6)
