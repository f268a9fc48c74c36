"""Expectation propagation beside numerical integration, over the two tastes for three items."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr, softmax
from scipy.stats import norm

import precede
from precede import Orders
from simulations import respondents as simulated

ITEMS = [0, 1, 2]
LEVELS = np.linspace(-16, 16, 321)[:, None]
# The variance of the normal noise that stands in for the logit's, among two options and three.
NOISE = {m: (norm.ppf((m - 0.375) / (m + 0.25)) / (1 - 1 / m)) ** 2 for m in (2, 3)}


@pytest.fixture(scope="module")
def model():
    utilities = np.random.default_rng(0).normal([1, 0, -1], [0.5, 1, 1.5], (200, 3))
    return precede.create("mixed").fit(simulated.rankings(utilities, 3, 5)).population()


@pytest.fixture(scope="module")
def grid(model):
    """The utilities at each of Gauss and Hermite's nodes, and its prior weight."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(40)
    tastes = np.stack(np.meshgrid(nodes, nodes), axis=-1).reshape(-1, 2)
    rows = model.population_.rows(pd.DataFrame(index=ITEMS))
    return rows.means + tastes @ rows.loadings.T, np.outer(weights, weights).ravel() / (2 * np.pi)


def thurstone(utilities, noise, middle, above=(), below=()):
    """The chance that some noisy utilities lie above that of one item, and some below."""
    z = [(LEVELS - column) / noise**0.5 for column in utilities.T]
    factors = [norm.pdf(z[middle]), *(ndtr(-z[x]) for x in above), *(ndtr(z[x]) for x in below)]
    return np.prod(factors, axis=0).sum(axis=0) * 0.1 / noise**0.5


def picks(best):
    task = {"task": 0, "item": ITEMS, "choice": np.equal(ITEMS, best), "who": "new"}
    return Orders.from_choices(task, "task", "item", respondent="who")


def lists(*orders, **options):
    return Orders(list(orders), respondent=["new"] * len(orders), **options)


CASES = {
    "a pair": (lists([2, 0]), lambda u: thurstone(u, NOISE[2], 2, below=[0])),
    "a ranking": (lists([2, 0, 1]), lambda u: thurstone(u, NOISE[2], 0, [2], [1])),
    "a choice": (picks(1), lambda u: thurstone(u, NOISE[3], 1, below=[0, 2])),
    "a top-1 ballot": (
        lists([1], items=pd.DataFrame(index=ITEMS), unranked="last"),
        lambda u: thurstone(u, NOISE[3], 1, below=[0, 2]),
    ),
    "a cycle": (
        lists([0, 1], [1, 2], [2, 0]),
        lambda u: np.prod([thurstone(u, NOISE[2], x, below=[(x + 1) % 3]) for x in ITEMS], axis=0),
    ),
    "one pair five times": (
        lists([2, 1], weights=[5], weighting="counts"),
        lambda u: thurstone(u, NOISE[2], 2, below=[1]) ** 5,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_means_shares_and_fit_agree_with_numerical_integration(case, model, grid):
    (answers, likelihood), (utilities, prior) = CASES[case], grid
    joint = prior * likelihood(utilities)
    posterior, known = joint / joint.sum(), model.with_answers(answers)
    *means, fit = known.utilities(fit=True).loc["new"]
    np.testing.assert_allclose(means, posterior @ utilities, atol=0.01)
    shares = known.shares(ITEMS, respondent="new")
    np.testing.assert_allclose(shares, posterior @ softmax(utilities, axis=1), atol=0.01)
    at_random = likelihood(np.zeros((1, 3))).item()
    assert fit == pytest.approx(1 - np.log(joint.sum()) / np.log(at_random), abs=0.02)


def test_a_draw_says_that_two_noisy_utilities_were_equal(model, grid):
    utilities, prior = grid
    joint = prior * norm.pdf(utilities[:, 0] - utilities[:, 2], scale=(2 * NOISE[2]) ** 0.5)
    *found, fit = model.with_answers(lists([{0, 2}])).utilities(fit=True).loc["new"]
    np.testing.assert_allclose(found, joint @ utilities / joint.sum(), atol=1e-3)
    at_random = norm.logpdf(0, scale=(2 * NOISE[2]) ** 0.5)
    assert fit == pytest.approx(1 - np.log(joint.sum()) / at_random, abs=1e-3)


def test_the_posterior_is_near_that_of_a_logit(model, grid):
    utilities, prior = grid
    joint = prior * softmax(utilities, axis=1)[:, 2]
    found = model.with_answers(picks(2)).utilities().loc["new"]
    np.testing.assert_allclose(found, joint @ utilities / joint.sum(), atol=0.1)


def test_the_populations_chances_are_averaged_over_its_tastes(model, grid):
    utilities, prior = grid
    np.testing.assert_allclose(model.shares(ITEMS), prior @ softmax(utilities, axis=1), atol=0.003)
    leads = utilities[:, :, None] - utilities[:, None]
    expected = np.tensordot(prior, 1 / (1 + np.exp(-leads)), 1)
    np.testing.assert_allclose(model.preference(ITEMS), expected, atol=0.003)
