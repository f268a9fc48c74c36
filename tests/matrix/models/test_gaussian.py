import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from precede import _core
from precede.errors import DataError
from precede.matrix.models.gaussian import Gaussian
from tests.reference.two_way import conditional
from tests.strategies import seeds


def example(seed, height, width):
    """A distribution, and rows that know anything from none to all of their cells."""
    random = np.random.default_rng(seed)
    factor = random.normal(size=(width, width))
    rows = random.normal(size=(height, width))
    rows[random.random(rows.shape) < random.random((height, 1))] = np.nan
    rows[-1] = rows[0] + 1  # two rows share a pattern
    return Gaussian(
        random.normal(size=width), factor @ factor.T / width + 0.1 * np.eye(width)
    ), rows


def check(normal, rows):
    known = ~np.isnan(rows)
    found = normal.fill(rows), normal.misfits(rows), normal.log_determinants(known)
    for row, has, filled, misfit, log in list(zip(rows, known, *found, strict=True))[-12:]:
        mean, _ = conditional(normal.mean, normal.covariance, row)
        np.testing.assert_allclose(filled[~has], mean, atol=1e-9)
        if has.any():
            density = stats.multivariate_normal(normal.mean[has], normal.covariance[has][:, has])
            assert -(misfit + log + has.sum() * np.log(2 * np.pi)) / 2 == pytest.approx(
                density.logpdf(row[has])
            )


@given(seeds, st.integers(1, 6), st.integers(1, 45))
def test_conditioning_follows_the_formula(seed, height, width):
    check(*example(seed, height, width))


def test_conditioning_through_the_precision_follows_it_too():
    normal, rows = example(0, 2000, 50)
    assert 0 < normal._by_gaps(~np.isnan(rows))[-12:].sum() < 12
    check(normal, rows)


@given(seeds, st.lists(st.sampled_from([0, 1, 3, 3, 3, 3]), min_size=9, max_size=9))
def test_no_shape_or_value_makes_a_kernel_panic(seed, sizes):
    random = np.random.default_rng(seed)
    a, b, c, d = (
        random.choice([0, 1, -1, np.nan, np.inf], sizes[at : at + 2]) for at in (0, 2, 4, 6)
    )
    for kernel, *arguments in [
        (_core.block_solve, a, b > 0, c),
        (_core.block_log_determinants, a, b > 0),
        (_core.krige, a.astype(np.float32), b > 0, c, d, sizes[8], 0.0),
        (_core.sampled_products, np.arange(sizes[0]), np.arange(sizes[8]), b, c),
    ]:
        try:
            assert kernel(*arguments) is not None
        except DataError:
            continue
