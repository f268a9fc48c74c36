"""Each form of covariance gives what its whole matrix does."""

import numpy as np
import pytest

from precede.tables.covariance import Dense, LowRank, Resampled

RNG = np.random.default_rng(0)
OWN, LOADINGS, ERRORS = RNG.random(5), RNG.normal(size=(5, 2)), RNG.normal(size=(40, 5))
WHOLE = np.diag(OWN) + LOADINGS @ LOADINGS.T
FORMS = [
    (Dense(WHOLE), WHOLE),
    (LowRank(OWN, LOADINGS), WHOLE),
    (Resampled.of(ERRORS), ERRORS.T @ ERRORS / 40),
]


@pytest.mark.parametrize(("form", "matrix"), FORMS)
def test_its_parts_are_those_of_the_matrix(form, matrix):
    at, gap = np.array([3, 1]), np.array([1, 0, 0, -1, 0])
    np.testing.assert_allclose(form.plus(OWN).columns(), matrix + np.diag(OWN))
    np.testing.assert_allclose(form.take(at).columns(), matrix[np.ix_(at, at)])
    assert form.of_gaps(at)[0, 0] == pytest.approx(gap @ matrix @ gap)


@pytest.mark.parametrize(("form", "matrix"), FORMS)
def test_its_sample_has_that_covariance(form, matrix):
    errors = form.sample(40_000, np.random.default_rng(1))
    np.testing.assert_allclose(errors.T @ errors / len(errors), matrix, atol=0.05 * matrix.max())
