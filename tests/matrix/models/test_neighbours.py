import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from precede.matrix.models.neighbours import COUNT, Neighbourhood
from tests.strategies import seeds


@pytest.mark.parametrize("metric", ["cityblock", "euclidean", "mahalanobis"])
@given(seeds, st.integers(1, 60), st.integers(1, 12))
def test_the_weights_are_a_gaussian_process_on_the_nearest_rows(metric, seed, height, known):
    random = np.random.default_rng(seed)
    train, row = random.normal(size=(height, 13)), random.normal(size=(1, 13))
    row[:, known:] = np.nan
    covariance = np.cov(random.normal(size=(13, 40)))
    given = covariance if metric == "mahalanobis" else metric
    near = Neighbourhood(train, np.ones(train.shape, bool), given).near(row, 0.1)

    nearest = np.argsort(np.nansum(np.abs(train - row), axis=1))[:COUNT]
    points = np.vstack([train[nearest], row])[:, :known]
    extra = {"VI": np.linalg.inv(covariance[:known, :known])} if metric == "mahalanobis" else {}
    length_scale = 2 * known if metric == "cityblock" else np.sqrt(2 * known)
    kernel = 1 / (1 + cdist(points, points, metric, **extra) / length_scale)
    expected = np.linalg.solve(kernel[:-1, :-1] + 0.1 * np.eye(len(nearest)), kernel[-1, :-1])
    found = near.combine(near.weights, train)[0]
    np.testing.assert_allclose(found, expected @ train[nearest], atol=1e-5)


def test_a_training_row_is_not_its_own_neighbour_but_its_fuller_twin_is():
    filled, measured = np.random.default_rng(0).normal(size=(50, 4)), np.ones((50, 4), bool)
    filled[1], measured[0, 3] = filled[0], False
    found = Neighbourhood(filled, measured).near(np.where(measured, filled, np.nan)[:1], 0.1)
    assert 0 not in found.positions and 1 in found.positions
