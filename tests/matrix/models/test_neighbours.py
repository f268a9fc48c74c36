import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from precede.matrix.models.gaussian import Gaussian
from precede.matrix.models.neighbours import COUNT, METRIC_RIDGE, Neighbourhood, Ranks
from tests.strategies import seeds


@given(seeds, st.integers(1, 60), st.integers(1, 12))
def test_the_weights_are_a_gaussian_process_on_the_nearest_rows(seed, height, known):
    random = np.random.default_rng(seed)
    train, row = random.normal(size=(height, 13)), random.normal(size=(1, 13))
    row[:, known:] = np.nan
    normal = Gaussian.fit(train)
    near = Neighbourhood.of(train, normal).near(row, [0.1, 0.5])

    nearest = np.argsort(np.nansum(np.abs(train - row), axis=1))[:COUNT]
    points = np.vstack([train[nearest], row])[:, :known]
    precision = np.linalg.inv(normal.covariance[:known, :known] + METRIC_RIDGE * np.eye(known))
    kernel = 1 / (1 + cdist(points, points, "mahalanobis", VI=precision) / np.sqrt(2 * known))
    for noise, weights in zip((0.1, 0.5), near.weights, strict=True):
        expected = np.linalg.solve(kernel[:-1, :-1] + noise * np.eye(len(nearest)), kernel[-1, :-1])
        np.testing.assert_allclose(
            near.combine(weights, train)[0], expected @ train[nearest], atol=1e-5
        )


def test_a_training_row_is_not_its_own_neighbour_but_its_fuller_twin_is():
    train = np.random.default_rng(0).normal(size=(50, 4))
    train[1] = train[0]
    train[0, 3] = np.nan
    neighbourhood = Neighbourhood.of(train, Gaussian.fit(train))
    for space in (neighbourhood, Ranks(neighbourhood)):
        found = space.near(train[:1], []).positions[0]
        assert 0 not in found and 1 in found


def test_neighbours_by_rank_ignore_a_long_tail():
    train = np.random.default_rng(0).normal(size=(80, 3))
    weights = []
    for values in (train, np.exp(2 * train)):
        ranks = Ranks(Neighbourhood(values, np.ones(values.shape, bool)))
        near = ranks.near(values[:5] * [1, 1, np.nan], [0.1])
        weights.append(near.combine(near.weights[0], train))
    np.testing.assert_allclose(*weights)
