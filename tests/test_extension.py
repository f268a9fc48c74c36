"""No argument to the extension can panic. A panic would surface as a BaseException."""

import contextlib
import inspect

import numpy as np
import pytest

from precede import Orders, PrecedeError, _core
from precede.orders.statistics.counts import count_pairs

ORDERS = Orders([[0, {1, 2}, 3], [], [3, 1]], weights=[1, 2, 0.5])
FLAT, CODES, SCORES = ORDERS.flat, np.array([[1, 2, 0, 2], [1, 1, 1, 1]], np.int32), np.arange(4.0)
COUNTS = [tuple(counts) for counts in count_pairs(ORDERS, CODES, [2, 1])]
TOP_K = [tuple(c) for c in count_pairs(Orders([[0, 1], [3, 2]], unranked="last"), CODES, [2, 1])]
SQUARE, CHOSEN = np.eye(3) + 0.1, np.array([[True, False, True]] * 2)
TREE = (
    *(np.array(a, np.int32) for a in ([0], [1, -1, -1])),
    np.arange(3.0),
    np.array([1, 2, 0, 0, 0, 0], np.int32),
)
ROWS, SQUARE_ROWS = (*FLAT[:2], np.ones(6), 4), (np.arange(5), CODES[0], SCORES, 4)

CALLS = {
    "number_labels": [np.array([5, 9, 5])],
    "number_lists": [[[1, {2, 3}], ["a"]]],
    "match_strings": [["a", "b", "c"], ["c", "a", "b"]],
    "first_repeat": [FLAT, 4],
    "ranks": [FLAT],
    "sum_places": [FLAT, 4, True, 1],
    "sort_within": [FLAT[0], FLAT[1], np.arange(6.0)],
    "correlate_rows": [np.arange(600.0).reshape(2, -1), np.arange(600.0).reshape(2, -1) % 7, True],
    "correlate_spans": [FLAT[0], np.arange(6.0), np.arange(6.0), False],
    "count_pairs": [FLAT, CODES, [3, 2], True],
    "combine_orders": [FLAT, 4, False],
    "dense_counts": [TOP_K[0]],
    "luce_pass": [FLAT, True, SCORES],
    "luce_couplings": [FLAT, SCORES],
    "residuals": [FLAT, SCORES, True],
    "number_rows": [FLAT[1], 4, [np.arange(6.0) % 2, np.arange(6.0)]],
    "appearances": [FLAT, 4],
    "survey_items": [FLAT, 4],
    "match_pass": [Orders([[0, 1], [{1, 2}]]).flat, SCORES, np.ones(5), "hessian"],
    "centre": [np.arange(12.0), 2, np.array([0, 1, 3]), np.array([0, 0.5, 0.5]), True],
    "find_leaves": [*TREE, np.ones((2, 2))],
    "grow_forest": [*[np.float32(SQUARE)] * 3, 0, 0.5, 0],
    "search_order": [SQUARE, "exhaustive", 0.1, 0],
    "Pairs": [FLAT, 4, True, SCORES],
    "Tables": [COUNTS, [0.25, 1.0], FLAT, CODES, True, 0.1],
    "Tables of top-k ballots": [TOP_K, [0.25, 1.0], FLAT, CODES, False, None],
}


def pairs(flat, size, top_k, scores):
    found = _core.Pairs(flat, size, top_k)
    return found.pass_at(scores), found.couplings(scores)


def tables(counts, priors, flat, codes, product, seconds):
    found = _core.Tables(counts, priors)
    found.means(), found.table(codes)
    return [
        found.sort(flat, codes, product, how, seconds)
        for how in ("greedy", "held out", "exhaustive")
    ]


def spoiled(value, rng):
    if isinstance(value, tuple | list) and value and rng.random() < 0.9:
        at = rng.integers(len(value))
        return type(value)([*value[:at], spoiled(value[at], rng), *value[at + 1 :]])
    if isinstance(value, np.ndarray) and value.size:
        floats = value.dtype.kind == "f"
        odd = (
            [np.nan, np.inf, -np.inf, 1e308, -1, 0]
            if floats
            else [-1, 0, 1, 7, 2**31 - 1, -(2**63), 2**63 - 1]
        )
        with np.errstate(all="ignore"):
            one, every = value.copy(), np.full(value.shape, rng.choice(odd)).astype(value.dtype)
        one.flat[rng.integers(value.size)] = every.flat[0]
        shapes = [value[:0], value[1:], value[..., :0], value[..., 1:].copy(), value[::-1], value.T]
        return [one, one, one, every, *shapes][rng.integers(10)]
    odd = [0, 1, 3, 1000, 2**31, 2**63, 2**64 - 1, -1, np.nan, np.inf, None, "", []]
    return not value if isinstance(value, bool) else odd[rng.integers(len(odd))]


@pytest.mark.parametrize("name", CALLS)
def test_no_argument_can_panic(name):
    classes = {"Pairs": pairs, "Tables": tables}
    function = classes.get(name.split()[0]) or getattr(_core, name)
    function(*CALLS[name])
    rng = np.random.default_rng(0)
    for _ in range(1500):
        arguments = CALLS[name]
        for _ in range(rng.integers(1, 4)):
            arguments = spoiled(arguments, rng)
        with contextlib.suppress(PrecedeError, TypeError, OverflowError):
            function(*arguments)


def test_fortran_order_is_refused_and_not_misread():
    with pytest.raises(PrecedeError, match="C order"):
        _core.correlate_rows(np.ones((3, 2), order="F"), np.ones((3, 2)), False)


def test_the_stub_matches_the_extension():
    import ast
    from pathlib import Path

    stub = ast.parse(Path(_core.__file__).with_name("_core.pyi").read_text())
    declared = {
        node.name: node for node in stub.body if isinstance(node, ast.FunctionDef | ast.ClassDef)
    }
    assert set(declared) == {name for name in dir(_core) if not name.startswith("_")}
    for name, node in declared.items():
        if isinstance(node, ast.FunctionDef):
            assert [each.arg for each in node.args.args] == list(
                inspect.signature(getattr(_core, name)).parameters
            )
