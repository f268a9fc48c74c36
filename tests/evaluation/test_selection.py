import numpy as np
import pandas as pd
import pytest

from precede import Orders, compare, select_attributes
from precede.datasets import artificial_orders


def made(seed, signal):
    """Orders that follow the attributes a and b, if there is any signal, and never c, d or e."""
    rng = np.random.default_rng(seed)
    items = pd.DataFrame(rng.integers(3, size=(200, 5)), columns=list("abcde"))
    sets = rng.random((25, 200)).argsort(axis=1)[:, :6]
    scores = signal * (items["a"] + 0.7 * items["b"]).to_numpy()[sets] + rng.normal(
        0, 0.1, sets.shape
    )
    return Orders(np.take_along_axis(sets, (-scores).argsort(axis=1), axis=1), items.astype(str))


def test_every_subset_is_scored_as_compare_would():
    orders = made(0, 1)
    found = select_attributes("PC", orders, "loo")
    assert (len(found.table), found.attributes) == (31, ["a", "b"])
    assert found.score == pytest.approx(
        compare("PC", orders.with_attributes("ab"), "loo").summary["rho"]["PC"]
    )


def test_too_many_subsets_are_searched_stepwise():
    found = select_attributes("PC", made(0, 1), "loo", most_subsets=10, n_jobs=2)
    assert found.attributes == ["a", "b"]
    assert len(found.table) < 16


def test_on_noise_the_winner_looks_good_and_the_nested_estimate_does_not():
    found = [select_attributes("PC", made(seed, 0), "loo", most_subsets=1) for seed in range(12)]
    assert np.mean([each.score for each in found]) > 0.08
    assert abs(np.mean([each.nested for each in found])) < 0.07


def test_the_generators_noise_is_at_the_stated_rates():
    swapped = artificial_orders(4000, 2, swaps=0.2)
    assert np.mean(swapped.orders.item != swapped.truth.item) == pytest.approx(0.2, abs=0.02)
    changed = artificial_orders(1000, 4, changes=0.1)
    recorded, true = (o.attributes.to_numpy()[o.row] for o in (changed.orders, changed.truth))
    assert np.mean(recorded != true) == pytest.approx(0.1, abs=0.01)
    assert all(order == sorted(order, key=changed.absolute.index) for order in changed.truth)
