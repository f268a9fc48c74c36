import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import precede
from precede.datasets import low_rank_matrix
from precede.errors import quietly
from tests.matrix.examples import METHODS

WORDING = "it refuses this too, in words of its own"
DO_NOT_APPLY = {
    "check_complex_data": WORDING,
    "check_estimators_empty_data_messages": WORDING,
    "check_fit2d_predict1d": WORDING,
    "check_n_features_in_after_fitting": WORDING,
    "check_dtype_object": "a cell that holds a dict is a DataError, and no TypeError",
    "check_estimators_unfitted": "its NotFittedError is not scikit-learn's class",
    "check_transformer_data_not_an_array": "it takes frames, dicts, lists and arrays alone",
}


@parametrize_with_checks(
    [precede.create("blend"), precede.create("row")], expected_failed_checks=lambda _: DO_NOT_APPLY
)
def test_scikit_learns_own_checks_pass(estimator, check):
    with quietly():
        check(estimator)


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize(
    "index",
    [
        np.arange(30) // 2,
        pd.date_range("2024", periods=30),
        pd.MultiIndex.from_product([range(15), ["a", "b"]]),
    ],
    ids=["repeated", "dates", "two levels"],
)
def test_a_pipeline_takes_any_index_and_gives_it_back(name, index, tmp_path):
    plain = low_rank_matrix(30, 5, gaps=0.1)
    matrix = plain.set_axis(index)
    pipeline = make_pipeline(precede.create(name), Ridge()).fit(matrix, np.arange(30))
    assert (pipeline.n_features_in_, list(pipeline.feature_names_in_)) == (5, list(plain))
    pipeline[0].save(tmp_path / "model")
    filled = precede.load(tmp_path / "model").transform(matrix)
    pd.testing.assert_frame_equal(filled, precede.complete(plain, name).set_axis(index))
