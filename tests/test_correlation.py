import math
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from precede import Orders, PrecedeError, kendall, rho, rho_test, spearman, tau
from tests.reference import paper
from tests.strategies import as_sets, examples, seeds

two_orders = st.integers(2, 200).flatmap(lambda n: st.tuples(*[st.permutations(range(n))] * 2))


@given(two_orders)
def test_rho_is_the_papers_formula(orders):
    assert rho(*orders) == pytest.approx(paper.rho(*orders), abs=1e-12)


@pytest.mark.parametrize("measure", [rho, tau])
@given(orders=two_orders)
def test_measures_are_symmetric_bounded_and_blind_to_labels(measure, orders):
    a, b = orders
    assert -1 <= measure(a, b) == measure(b, a) <= 1
    assert (measure(a, a), measure(a, a[::-1])) == (1, -1)
    assert measure(*([f"x{-item}" for item in order] for order in orders)) == measure(a, b)


@pytest.mark.parametrize(
    ("ours", "theirs"), [(spearman, stats.spearmanr), (kendall, stats.kendalltau)]
)
@given(
    n=st.sampled_from([3, 8, 9, 16, 17, 33, 64, 65, 256, 5000]),
    levels=st.sampled_from([3, 50, 10**9]),
    seed=seeds,
)
def test_values_are_correlated_as_in_scipy(ours, theirs, n, levels, seed):
    x, y = np.random.default_rng(seed).integers(-levels, levels, (2, n)) / 7
    x[:2], y[:2] = (-1, 1), (0.0, 2)
    assert ours(x, y) == pytest.approx(theirs(x, y).statistic, abs=1e-12)


def test_a_nan_spoils_only_its_own_row():
    x, y = np.random.default_rng(0).integers(9, size=(2, 21, 12)).astype(float)
    x[3, 0] = y[12, -1] = np.nan
    expected = [stats.spearmanr(*pair).statistic for pair in zip(x, y, strict=True)]
    np.testing.assert_allclose(spearman(x, y), expected, atol=1e-14)


def test_orders_of_many_lengths_are_each_correlated_as_if_alone():
    rng = np.random.default_rng(0)
    lengths = rng.permutation(np.r_[2:140, [5] * 20])
    a, b = ([rng.permutation(length).tolist() for length in lengths] for _ in "ab")
    expected = [paper.rho(*pair) for pair in zip(a, b, strict=True)]
    np.testing.assert_allclose(rho(Orders(a), Orders(b)), expected, atol=1e-14)


def test_values_that_differ_in_their_last_bits_are_ranked_apart():
    x = np.append(1 + np.random.default_rng(0).permutation(1000) * 2.0**-52, [-np.inf, 1e300])
    assert spearman(x, x.argsort().argsort()) == 1
    assert spearman([2**60, 2**60 + 1, 2**60 + 2], [1, 2, 3]) == 1


@pytest.mark.parametrize("n", [4, 400])
def test_the_two_zeros_tie(n):
    assert math.isnan(spearman([0.0, -0.0] * n, range(2 * n)))


@pytest.mark.parametrize("measure", [spearman, kendall])
def test_a_constant_side_a_nan_or_no_values_give_nan(measure):
    assert np.isnan(measure([[1, 1, 1], [1, np.nan, 2]], [1, 2, 3])).all()
    assert math.isnan(measure([], []))


def test_leading_axes_broadcast_in_any_memory_layout():
    x = np.asfortranarray(np.random.default_rng(0).random((3, 4, 6)))
    expected = [[stats.spearmanr(row, x[0, 0]).statistic for row in rows] for rows in x]
    np.testing.assert_allclose(spearman(x, x[0, 0]), expected)


def test_rho_ranks_places_and_not_labels():
    assert rho(list("ABDC"), list("BCDA")) == pytest.approx(-0.4)


@pytest.mark.parametrize("measure", [rho, tau])
@pytest.mark.parametrize("size", [0, 1, 2, 9000])
def test_strings_are_matched_as_the_numbers_that_they_spell(measure, size):
    a, b = np.random.default_rng(0).random((2, size)).argsort().tolist()
    spelled = ([f"é{n}" * (1 + n % 9) for n in order] for order in (a, b))
    np.testing.assert_equal(measure(*spelled), measure(a, b))


def test_a_string_that_both_orders_list_twice_is_refused():
    with pytest.raises(PrecedeError, match="'a' twice"):
        rho(["a", "b", "a"], ["b", "a", "a"])


@given(examples(), seeds)
def test_orders_with_ties_are_correlated_by_mid_rank(example, seed):
    rng = np.random.default_rng(seed)
    truth = [order for order in example.full if len(order) > 1]
    others = [[[x] for x in rng.permutation([x for tie in o for x in tie]).tolist()] for o in truth]
    ranks = [
        [[r[x] for x in sorted(r)] for r in map(paper.mid_ranks, both)]
        for both in zip(truth, others, strict=True)
    ]
    a, b = Orders(as_sets(truth)), Orders(as_sets(others))
    np.testing.assert_allclose(
        rho(a, b), [stats.spearmanr(*r).statistic for r in ranks], atol=1e-12
    )
    np.testing.assert_allclose(
        tau(a, b), [stats.kendalltau(*r).statistic for r in ranks], atol=1e-12
    )


@pytest.mark.parametrize("wrap", [list, lambda order: Orders([["x", "y"], order])])
def test_orders_of_different_items_name_the_odd_ones(wrap):
    with pytest.raises(PrecedeError, match=r"only the first has 'c' and only the second has 'd'"):
        rho(wrap(["a", "b", "c"]), wrap(["a", "b", "d"]))


@pytest.mark.parametrize(
    ("x", "y"), [([1, 2], [1, 2, 3]), ([1], [1, 2]), (["a", "b"], [1, 2]), (1, 2)]
)
def test_values_that_do_not_pair_up_are_refused(x, y):
    with pytest.raises(PrecedeError):
        spearman(x, y)


def test_small_p_values_count_permutations():
    rhos = np.array([paper.rho(list(range(6)), list(p)) for p in permutations(range(6))])
    for value in np.unique(rhos):
        assert rho_test(value, 6).p == pytest.approx((rhos >= value - 1e-9).mean())
        assert rho_test(value, 6, "less").p == pytest.approx((rhos <= value + 1e-9).mean())


@pytest.mark.parametrize("alternative", ["greater", "less", "two-sided"])
def test_large_p_values_are_students(alternative):
    x, y = np.random.default_rng(0).random((2, 40))
    expected = stats.spearmanr(x, y, alternative=alternative)
    found = rho_test(expected.statistic, 40, alternative)
    assert found.p == pytest.approx(expected.pvalue)
    assert found.t == pytest.approx(
        expected.statistic * math.sqrt(38 / (1 - expected.statistic**2))
    )


def test_a_rho_rounded_as_in_a_table_keeps_its_exact_chance():
    assert rho_test(0.829, 6).p == pytest.approx(21 / 720)
