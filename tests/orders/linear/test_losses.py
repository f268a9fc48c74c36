import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from precede import Orders
from precede.orders.data.dataset import informative
from precede.orders.linear import losses
from tests.reference import likelihoods
from tests.strategies import examples, seeds

each_loss = pytest.mark.parametrize(
    ("kind", "naive"),
    [
        (losses.BradleyTerry, likelihoods.bradley_terry),
        (losses.PlackettLuce, likelihoods.plackett_luce),
        (losses.Squares, likelihoods.squares),
    ],
)


def prepared(example, seed, spread=1.0):
    orders = example.orders(attributes=False)
    taught = informative(orders)
    full = [
        (o, w) for o, w, kept in zip(example.full, example.weights, taught, strict=True) if kept
    ]
    return orders[taught], full, np.random.default_rng(seed).normal(0, spread, len(example.values))


def differences(function, at, step=1e-5):
    return np.array(
        [(function(at + d) - function(at - d)) / (2 * step) for d in np.eye(len(at)) * step]
    )


@each_loss
@given(example=examples(most_items=30), seed=seeds, spread=st.sampled_from([1, 40]))
def test_a_loss_is_its_formula(kind, naive, example, seed, spread):
    orders, full, scores = prepared(example, seed, spread)
    expected = sum(weight * naive(order, scores) for order, weight in full)
    assert kind(orders)(scores).loss == pytest.approx(expected, rel=1e-10, abs=1e-10)


@each_loss
@given(example=examples(), seed=seeds, spread=st.sampled_from([1, 15]))
def test_derivatives_match_finite_differences(kind, naive, example, seed, spread):
    orders, _, scores = prepared(example, seed, spread)
    loss, full = kind(orders), kind(orders.completed())
    here, hessian = loss(scores), differences(lambda at: loss(at).gradient, scores)
    np.testing.assert_allclose(
        here.gradient, differences(lambda at: loss(at).loss, scores), atol=1e-4
    )
    np.testing.assert_allclose(here.curvature, hessian.diagonal(), atol=1e-4)
    found = full.hessian(scores)
    np.testing.assert_allclose(found.toarray(), hessian, atol=1e-4)
    by_entry = full.residuals(scores) * full.orders.per_entry(orders.weights)
    np.testing.assert_allclose(
        np.bincount(full.orders.item, by_entry, loss.size), here.gradient, atol=1e-9
    )


def test_a_long_order_with_distant_scores_does_not_underflow():
    order, scores = [[item] for item in range(2000)], np.linspace(600, -600, 2000)
    found = losses.PlackettLuce(Orders([list(range(2000))]))(scores)
    assert found.loss == pytest.approx(likelihoods.plackett_luce(order, scores))
    assert np.isfinite(found.gradient).all()
