import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from precede.datasets import low_rank_matrix
from precede.matrix.models.effects import additive_model
from precede.matrix.models.known import Known
from precede.matrix.models.low_rank import Factorisation, LowRank, Normals
from tests.matrix.examples import rms
from tests.strategies import seeds


@given(seeds, st.integers(1, 20), st.integers(1, 70), st.integers(1, 12))
def test_factors_and_residuals_follow_the_formulas_of_variational_bayes(seed, height, width, rank):
    random = np.random.default_rng(seed)
    values = random.normal(size=(height, width))
    values[random.random(values.shape) < random.random((height, 1))] = np.nan
    known, cells = Known.of(values)
    precisions, means = random.random(len(cells)), random.normal(size=(width, rank))
    roots = random.normal(size=(width, rank, rank))
    covariances, prior = roots @ roots.mT, np.diag([1e30, *[1] * (rank - 1)])
    model = LowRank(Normals(means, covariances), np.ones(width))
    rows = model.factors(known, cells, precisions)
    found = model.residuals(known, cells, rows)
    predictions = np.column_stack([cells - found.errors, found.of_row, found.of_column])

    for row in range(height):
        own = known.rows == row
        weights, at = precisions[own], known.columns[own]
        moments = covariances[at] + means[at, :, None] * means[at, None]
        covariance = np.linalg.inv(prior + np.tensordot(weights, moments, 1))
        mean = covariance @ (prior[0] + weights * cells[own] @ means[at])
        np.testing.assert_allclose(rows.means[row], mean, atol=1e-9)
        np.testing.assert_allclose(rows.covariances[row], covariance, atol=1e-9)
        expected = (
            means[at] @ mean,
            np.einsum("ci,ij,cj->c", means[at], covariance, means[at]),
            np.einsum("cij,ij->c", covariances[at], covariance + np.outer(mean, mean)),
        )
        np.testing.assert_allclose(predictions[own].T, expected, atol=1e-9)


def test_it_adds_the_factors_that_a_large_matrix_shows():
    truth = low_rank_matrix(600, 300, rank=11, noise=0).to_numpy()
    shown = low_rank_matrix(600, 300, rank=11, noise=0.1, gaps=0.7).to_numpy()
    model = Factorisation(*Known.of(shown)).run().model
    assert model.rank >= 11 and rms(model.fitted(shown) - truth) < 0.06


def test_leave_one_out_errors_have_the_sizes_that_are_claimed_for_them():
    cells = Known.of(low_rank_matrix(200, 30, noise=0.3, gaps=0.5).to_numpy())
    assert rms(np.divide(*Factorisation(*cells).run().leave_one_out())) == pytest.approx(
        1, abs=0.15
    )


def test_row_and_column_effects_are_recovered_around_gaps_in_any_units():
    random, units = np.random.default_rng(0), np.array([1, 2, 0.5, 3])
    truth = (random.normal(size=(9, 1)) + random.normal(size=4)) / units
    shown = np.where(np.arange(36).reshape(9, 4) % 3, truth, np.nan)
    model = additive_model(*Known.of(shown), units)
    np.testing.assert_allclose(model.fitted(shown), truth, atol=1e-3)
