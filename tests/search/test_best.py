import _thread
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from benches.linear_ordering import ballots, lolib, scipy_milp, wins
from precede import best_order
from precede.errors import LimitError, ParameterError
from precede.search import SEARCHES
from tests.reference.search import brute_force, by_subsets, value

CELLS = st.one_of(
    st.integers(-2, 2).map(float),
    st.floats(-1e300, 1e300),
    st.sampled_from([5e-324, 1e-300, 0.1, 1e15]),
)
KINDS = {
    "reals": lambda rng, shape: rng.normal(size=shape),
    "small integers": lambda rng, shape: rng.integers(-2, 3, shape) * 1.0,
    "tenths": lambda rng, shape: rng.integers(0, 3, shape) * 0.1,
    "sparse": lambda rng, shape: 1.0 * (rng.random(shape) < 0.25),
    "many magnitudes": lambda rng, shape: np.exp(9 * rng.normal(size=shape)),
    "near ties": lambda rng, shape: rng.integers(0, 2, shape) + 1e-8 * rng.random(shape),
    "tiny": lambda rng, shape: rng.integers(0, 9, shape) * 5e-324,
    "huge": lambda rng, shape: rng.normal(size=shape) * 1e303,
}


def random_table(n, seed=0):
    return np.random.default_rng(seed).random((n, n))


def check_truthful(weights, found, optimum):
    size = np.abs(weights - np.diag(weights.diagonal())).sum()
    assert sorted(found.order) == list(range(len(weights)))
    assert found.value == pytest.approx(value(weights, found.order), rel=0, abs=1e-13 * size)
    assert found.bound >= optimum - 1e-13 * size
    assert found.optimal == (found.bound - found.value <= 1e-9 * size)


@pytest.mark.parametrize("search", SEARCHES)
@given(st.integers(0, 8).flatmap(lambda n: arrays(float, (n, n), elements=CELLS)))
def test_results_hold_against_brute_force(search, weights):
    found = best_order(weights, search)
    check_truthful(weights, found, brute_force(weights))
    assert found.optimal or search == "greedy"


@pytest.mark.parametrize("kind", KINDS)
def test_branch_and_bound_agrees_with_a_search_of_all_subsets(kind):
    for seed in range(12):
        weights = KINDS[kind](np.random.default_rng(seed), (12 + seed % 4,) * 2)
        optimum, found = by_subsets(weights), best_order(weights)
        check_truthful(weights, found, optimum)
        check_truthful(weights, best_order(weights, time_limit=0), optimum)
        assert found.optimal


@pytest.mark.parametrize("seed", range(3))
def test_exhaustive_search_agrees_with_an_integer_program(seed):
    for weights in (random_table(19, seed), wins(ballots(25, "uniform", seed))):
        assert best_order(weights).value == pytest.approx(scipy_milp(weights), rel=1e-9)


@pytest.mark.parametrize("seed", range(6))
def test_a_deep_search_finds_one_optimum_however_items_are_numbered(seed):
    weights, rng = random_table(31, seed), np.random.default_rng(seed)
    shuffles = [rng.permutation(31) for _ in range(4)]
    found = [best_order(weights[np.ix_(shuffle, shuffle)]) for shuffle in shuffles]
    assert all(one.optimal for one in found)
    assert np.ptp([one.value for one in found]) < 1e-9


@pytest.mark.parametrize("group", ["IO", "MB", "SGB"])
def test_published_optima_are_proven_and_found_by_local_search(data, group):
    for name, weights, optimum in lolib(data, group):
        found = best_order(weights)
        assert (found.value, found.bound, found.optimal) == (optimum, optimum, True), name
        local = best_order(weights, "local")
        assert local.value == optimum <= local.bound, name


def test_local_search_comes_close_to_the_listed_xlolib_values(data):
    smaller = [one for one in lolib(data, "XLOLIB") if len(one[1]) == 150][:3]
    shares = [best_order(weights, "local").value / listed for _, weights, listed in smaller]
    assert np.mean(shares) > 0.999


def test_no_insertion_improves_a_local_order():
    weights = np.random.default_rng(0).integers(0, 100, (90, 90))
    order = best_order(weights, "local").order
    passed = np.cumsum((weights.T - weights)[np.ix_(order, order)], axis=1)
    assert (np.maximum(passed.max(axis=1), 0) == passed.diagonal()).all()


def test_greedy_search_takes_the_largest_remaining_row_sum():
    weights, left, expected = random_table(70), list(range(70)), []
    np.fill_diagonal(weights, 0)
    while left:
        expected.append(left.pop(weights[np.ix_(left, left)].sum(axis=1).argmax()))
    found = best_order(weights, "greedy")
    assert found.order == expected
    assert found.bound == pytest.approx(np.maximum(weights, weights.T).sum() / 2)


@pytest.mark.parametrize("search", ["local", "exhaustive"])
def test_a_huge_weight_acts_as_a_rule_and_drowns_no_other(search):
    weights = np.random.default_rng(0).integers(0, 9, (25, 25)) * 1.0
    rules = np.eye(25, k=5)
    expected = best_order(weights + 1e4 * rules).order
    found = best_order(weights + 1e30 * rules, search).order
    assert value(rules, found) == rules.sum()
    assert value(weights, found) == value(weights, expected)


def test_thousands_of_items_in_small_blocks_are_proven():
    block, count = random_table(15), 140
    weights = np.kron(np.eye(count), block) + np.kron(np.tri(count, k=-1), np.ones((15, 15)))
    found = best_order(weights)
    assert found.optimal
    assert found.value == pytest.approx(count * by_subsets(block) + 225 * count * (count - 1) / 2)


@pytest.mark.parametrize("limit", [0, 0.002, 0.02])
def test_a_time_limit_leaves_a_valid_bound(data, limit):
    for _, weights, optimum in lolib(data, "SGB"):
        check_truthful(weights, best_order(weights, time_limit=limit), optimum)


def test_a_hard_table_comes_back_unproven_with_a_bound_from_the_relaxation():
    weights = random_table(70)
    found = best_order(weights, time_limit=0.5)
    assert not found.optimal
    assert found.value < found.bound < best_order(weights, "greedy").bound


def test_a_block_too_large_to_prove_needs_a_time_limit():
    ring = np.roll(np.eye(2001), 1, axis=1)
    with pytest.raises(LimitError, match=r"time_limit.*2000"):
        best_order(ring)
    assert best_order(ring, time_limit=0.05).bound >= 2000


@pytest.mark.parametrize(("search", "n"), [("local", 80), ("exhaustive", 34)])
def test_results_do_not_depend_on_the_number_of_threads(monkeypatch, search, n):
    weights, found = np.random.default_rng(1).integers(0, 3, (n, n)), []
    for threads in "125":
        monkeypatch.setenv("PRECEDE_THREADS", threads)
        found.append(best_order(weights, search, seed=7))
    assert found[0] == found[1] == found[2] == best_order(weights, search, 1e300, seed=7)


def test_several_python_threads_can_search_at_once():
    tables = [random_table(24, seed) for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(best_order, tables)) == list(map(best_order, tables))


@pytest.mark.parametrize(("search", "n"), [("local", 1500), ("exhaustive", 60)])
def test_ctrl_c_stops_a_search(search, n, request):
    # A process that a shell starts in the background ignores Ctrl-C.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    weights = random_table(n)
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        best_order(weights, search)
    assert best_order(random_table(20)).optimal


@pytest.mark.parametrize(
    "bad",
    [{"search": "exact"}, {"time_limit": -1}, {"time_limit": np.nan}, {"seed": -1}, {"seed": 0.5}],
)
def test_a_bad_argument_is_named(bad):
    with pytest.raises(ParameterError, match=next(iter(bad))):
        best_order(np.eye(2), **bad)
