import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVR

import precede
from precede.datasets import low_rank_matrix
from precede.errors import ModelFileError, ParameterError
from tests.matrix.examples import described, hidden
from tests.reference import two_way

NEIGHBOURS = KNeighborsRegressor(2, weights="distance")
LEARNERS = [
    ("linear", LinearRegression()),
    ("ridge", Ridge()),
    ("svm", SVR()),
    (
        "mlp",
        MLPRegressor(
            hidden_layer_sizes=(16,), solver="lbfgs", alpha=1, max_iter=100, random_state=0
        ),
    ),
    (NEIGHBOURS, NEIGHBOURS),
]


def expected(name, model, train, new, rows=None, columns=None):
    if name == "row":
        return two_way.row_based(model, train, new, rows, isinstance(model, MLPRegressor))
    return two_way.transposed(model, train, new, columns)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("setting", ["bare", "rows", "columns", "both"])
@pytest.mark.parametrize(("learner", "model"), LEARNERS, ids=lambda each: str(each)[:6])
@pytest.mark.parametrize("name", ["row", "transposed"])
def test_each_learner_and_setting_equals_a_scikit_learn_loop(name, learner, model, setting):
    matrix, rows, columns = described(33, 9)
    rows = rows if setting in ("rows", "both") else None
    columns = columns if setting in ("columns", "both") else None
    train, new = matrix[:30], hidden(matrix[30:], 6)
    new.iloc[1] = matrix.iloc[31].where(new.iloc[0].notna())  # two rows share a pattern
    mean, sd = train.mean(), train.std(ddof=0)

    ours = precede.create(name, learner=learner)
    ours.fit(train, row_attributes=rows, column_attributes=columns)
    loop = expected(name, model, (train - mean) / sd, (new - mean) / sd, rows, columns)
    # A hundred steps of L-BFGS magnify rounding, and libsvm stops at a tolerance.
    tolerance = {"mlp": 0.05, "svm": 5e-3}.get(learner, 1e-8)
    np.testing.assert_allclose(ours.predict(new), loop * sd + mean, atol=tolerance)


@pytest.mark.parametrize("shape", [(60, 8), (6, 14)])
@pytest.mark.parametrize(
    ("learner", "model"), [("linear", LinearRegression()), ("ridge", Ridge(7.0))]
)
@pytest.mark.parametrize("name", ["row", "transposed"])
def test_the_raw_form_equals_a_loop_on_tall_and_wide_matrices(name, learner, model, shape):
    matrix = low_rank_matrix(*shape) * 3 + 5
    train, new = matrix[:-2], hidden(matrix[-2:], 7)
    ours = precede.create(name, learner=learner, alpha=7, standardize=False).fit(train)
    np.testing.assert_allclose(ours.predict(new), expected(name, model, train, new), atol=1e-8)


def test_without_intercept_or_scaling_both_directions_of_ridge_are_one_predictor():
    matrix = low_rank_matrix(25, 10)
    row, transposed = (
        precede.create(name, learner=Ridge(fit_intercept=False), standardize=False)
        .fit(matrix[:20])
        .predict(hidden(matrix[20:], 4))
        for name in ("row", "transposed")
    )
    np.testing.assert_allclose(row, transposed)


def test_transposed_ridge_takes_more_columns_than_a_covariance_could():
    matrix = low_rank_matrix(12, 5000)
    train, new = matrix[:10], hidden(matrix[10:], 20)
    ours = precede.create("transposed", standardize=False).fit(train).predict(new)
    np.testing.assert_allclose(ours, two_way.transposed(Ridge(), train, new), atol=1e-8)


def test_the_result_is_the_same_for_any_number_of_jobs():
    from joblib import parallel_config

    matrix = low_rank_matrix(24, 6)
    with parallel_config("threading"):
        one, two = (
            precede.create("row", learner="svm", n_jobs=jobs)
            .fit(matrix[:20])
            .predict(hidden(matrix[20:], 3))
            for jobs in (1, 2)
        )
    assert one.equals(two)


@pytest.mark.parametrize(
    "bad",
    [{"learner": "forest"}, {"learner": SVR}, {"learner": 3}, {"alpha": -1}, {"standardize": "no"}],
)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(ParameterError, match=next(iter(bad))):
        precede.create("row", **bad).fit(low_rank_matrix(10, 4))


def test_saving_a_users_own_estimator_points_to_joblib(tmp_path):
    with pytest.raises(ModelFileError, match="joblib"):
        precede.create("row", learner=SVR()).fit(low_rank_matrix(10, 4)).save(tmp_path / "model")
