"""Each operation agrees with the same on dense matrices."""

import numpy as np
import pytest
import scipy
from hypothesis import given
from hypothesis import strategies as st

from precede import _core
from precede.tables import csr
from precede.tables.csr import Csr


def made(rng, height, width):
    """Rows of uneven lengths, some of which list a column twice."""
    offsets = np.append(0, rng.integers(5, size=height).cumsum())
    columns = rng.integers(width, size=offsets[-1], dtype=np.int32)
    matrix = Csr(offsets, columns, rng.normal(size=offsets[-1]), width)
    return matrix, matrix.to_scipy().toarray()


@given(seed=st.integers(0, 10**6), height=st.sampled_from([1, 6, 60_000]), width=st.integers(1, 7))
def test_products_are_those_of_dense_matrices(seed, height, width):
    rng = np.random.default_rng(seed)
    (a, dense_a), (b, dense_b), (c, dense_c) = (
        made(rng, *shape) for shape in ((height, width), (width, 5), (height, 3))
    )
    tall, product = rng.normal(size=height), dense_a @ dense_b
    for found, expected in [
        (a @ dense_b, product),
        (a @ dense_b[:, 0], product[:, 0]),
        (tall @ a, tall @ dense_a),
        (a.transposed_times(dense_c), dense_a.T @ dense_c),
        (a.transposed_times_wide(dense_c), dense_a.T @ dense_c),
        (csr.gram(a, b), product.T @ product),
        (csr.column_squares(a, b), (product**2).sum(axis=0)),
        (csr.cross(c, a, b), dense_c.T @ product),
    ]:
        np.testing.assert_allclose(found, expected, atol=1e-8)


def test_a_wide_product_takes_both_full_and_nearly_empty_columns():
    rng = np.random.default_rng(0)
    (a, dense_a), other = made(rng, 200, 60), rng.normal(size=(9, 200)).T
    assert 10 < np.count_nonzero(np.bincount(a.columns) > 200 / 32) < 50
    np.testing.assert_allclose(a.transposed_times_wide(other), dense_a.T @ other, atol=1e-12)


@pytest.mark.parametrize("size", [1, 17, 128, 300])
def test_the_inverse_by_cholesky_is_numpys(size):
    root = np.random.default_rng(size).normal(size=(size, 2 * size))
    inverse = _core.invert(root @ root.T).reshape(size, size)
    np.testing.assert_allclose(inverse, np.linalg.inv(root @ root.T), atol=1e-12)
    assert (inverse == inverse.T).all()


@pytest.mark.parametrize("depth", [1, 3])
@pytest.mark.parametrize("transposed", [False, True])
def test_centring_takes_each_terms_mean_from_its_effects(depth, transposed):
    means, cells = np.array([0, 0.2, 0.8, 0.5, 0.5]), np.arange(10.0 * depth) ** 2
    blocks = scipy.linalg.block_diag(1, np.ones((2, 2)), np.ones((2, 2)))
    matrix = np.eye(5) - blocks * means
    expected = (matrix.T if transposed else matrix) @ cells.reshape(2, 5, depth)
    _core.centre(cells, depth, np.array([0, 1, 3, 5]), means, transposed)
    np.testing.assert_allclose(cells, expected.ravel(), atol=1e-12)


@given(seed=st.integers(0, 10**6))
def test_rearranged_matrices_are_those_of_dense_ones(seed):
    rng = np.random.default_rng(seed)
    (a, dense_a), (b, dense_b) = made(rng, 5, 4), made(rng, 2, 3)
    group, kept, factors = np.array([1, 0, 1, 3, 0]), np.array([3, 0]), rng.normal(size=5)
    for found, expected in [
        (a.take(kept), dense_a[kept]),
        (a.take_columns(kept), dense_a[:, kept]),
        (a.summed_by(group), np.eye(4)[group].T @ dense_a),
        (a.scaled(factors), dense_a * factors[:, None]),
        (a.with_ones(), np.column_stack([dense_a, np.ones(5)])),
        (Csr.block_diagonal([a, b]), scipy.linalg.block_diag(dense_a, dense_b)),
        (Csr.of_scipy(a.to_scipy()), dense_a),
        (csr.kron(a, b), np.kron(dense_a, dense_b)),
    ]:
        np.testing.assert_allclose(found.toarray(), expected, atol=1e-12)


@pytest.mark.parametrize("freedom", [1, 2.5, 30, 1e4, 3e4, 1e6, 1e9])
def test_students_t_is_scipys(freedom):
    for chance in (0.6, 0.75, 0.9, 0.975, 0.9995):
        t = scipy.special.stdtrit(freedom, chance)
        assert _core.student_quantile(freedom, chance) == pytest.approx(t, rel=1e-6)
        assert _core.student_cdf(freedom, -t) == pytest.approx(1 - chance, rel=1e-4)
