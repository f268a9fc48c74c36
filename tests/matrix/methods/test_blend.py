import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import RidgeCV

import precede
from precede.datasets import low_rank_matrix
from precede.errors import ParameterError, quietly
from tests.matrix.examples import fitted, hidden, rms

LATENT = low_rank_matrix(150, 12, rank=2, noise=0.05)


@pytest.mark.parametrize(
    ("matrix", "scale"),
    [
        (LATENT + 10, "plain values"),
        (np.exp(LATENT / 2) * 20, "logs"),
        (1 / (1 + np.exp(-1.5 * LATENT)), "logits"),
    ],
)
def test_it_finds_the_scale_on_which_the_matrix_is_linear(matrix, scale):
    chosen = fitted("blend", matrix).chosen_
    assert chosen.startswith(f"works in {scale}") and "\n" not in chosen


def test_logits_keep_percentages_inside_their_bounds():
    matrix = 100 / (1 + np.exp(-3 * LATENT))
    model = precede.create("blend", scale="logits", bounds=(0, 100))
    filled = model.fit(matrix[:100]).predict(hidden(matrix[100:], 3))
    assert filled.min(axis=None) >= 0 and filled.max(axis=None) <= 100 + 1e-9


def test_a_value_outside_the_scale_still_gives_finite_predictions():
    model = precede.create("blend", scale="logs").fit(np.exp(LATENT))
    with quietly():
        filled = model.predict(pd.DataFrame({"c0": [-5, 0, 1e99], "c1": 1.0}))
    assert np.isfinite(filled).all(axis=None)


def test_it_follows_a_curve_that_ridge_cannot():
    angles = np.random.default_rng(0).uniform(0, 6, (300, 1))
    matrix = pd.DataFrame(np.sin(angles * np.linspace(0.3, 3, 10)))
    new = hidden(matrix[250:], 3)
    blend, ridge = (
        rms(fitted(name, matrix[:250]).predict(new) - matrix) for name in ("blend", "row")
    )
    assert blend < 0.4 * ridge


def test_it_learns_across_columns_when_there_are_few_rows():
    train = low_rank_matrix(8, 200, rank=8, noise=0)
    # Every row is a bent function of the same two coordinates of a column.
    x, y = train.iloc[0].to_numpy(), train.iloc[1].to_numpy()
    turns = np.linspace(0, np.pi, 11, endpoint=False)[:, None]
    matrix = pd.DataFrame(np.sin(3 * (np.cos(turns) * x + np.sin(turns) * y) + 7 * turns))
    model, new = fitted("blend", matrix[1:]), hidden(matrix[:1], 100)
    assert rms(model.predict(new) - matrix) < 0.8 * rms(
        fitted("row", matrix[1:]).predict(new) - matrix
    )


def test_the_weights_are_a_mean_at_every_count():
    weights = fitted("blend", np.exp(LATENT)).mixture_.weights
    assert (weights >= 0).all()
    np.testing.assert_allclose(weights.sum(axis=1), 1)


def test_it_refuses_an_unknown_scale_and_says_nothing_before_fit():
    with pytest.raises(ParameterError, match="logits"):
        precede.create("blend", scale="log").fit(LATENT)
    assert precede.create("blend").chosen_ == ""


def test_it_beats_ridge_on_real_machines(data):
    spec = np.log(pd.read_csv(data / "matrices" / "spec-cpu2006.csv", index_col=0))
    train, test, known = spec[::2], spec[1::2], spec.columns[::6]
    ridge = RidgeCV().fit(train[known], train).predict(test[known])
    assert rms(fitted("blend", train).predict(test[known]) - test) < 0.7 * rms(ridge - test)


def test_it_beats_the_published_error_on_the_sparse_frontier_matrix(data):
    matrix = pd.read_csv(data / "matrices" / "llm-frontier-sparse.csv", index_col=0)
    held = matrix.notna() & (np.random.default_rng(0).random(matrix.shape) < 1 / 3)
    with quietly():
        filled = precede.complete(matrix.mask(held))
    assert np.nanmedian((filled - matrix).abs().where(held)) < 4.6


@pytest.mark.parametrize("factor", [0.1, 10])
def test_a_row_far_outside_positive_scores_scales_with_them(factor):
    truth = factor * precede.datasets.machine_scores(gaps=0).loc["compiler"]
    model = precede.create("blend").fit(precede.datasets.machine_scores())
    guess = model.predict(truth[["old-laptop", "gaming-desktop", "workstation"]]).iloc[0]
    assert (guess > 0).all()
    assert (
        0.8 < (guess / truth).drop(["old-laptop", "gaming-desktop", "workstation"]).median() < 1.25
    )


@pytest.mark.parametrize("name", ["mip-runtimes", "sat-runtimes"])
def test_runtimes_are_filled_in_logs_within_their_limit(name, data):
    times = pd.read_csv(data / "matrices" / f"{name}.csv", index_col=0)
    model, held = precede.create("blend"), np.random.default_rng(0).random(times.shape) < 0.3
    filled, limit = model.fit_transform(times.mask(held)), times.max(axis=None)
    assert model.chosen_.startswith("works in logs;")
    assert filled.where(held).min(axis=None) > 0 and filled.max(axis=None) <= limit
    finished = held & (times < limit) & (times > 0)
    assert np.exp(np.nanmedian(np.abs(np.log(filled / times.where(finished))))) < 2.8


def test_columns_that_share_a_unit_share_a_scale(data):
    ratios = pd.read_csv(data / "matrices" / "spec-cpu2006.csv", index_col=0)
    assert fitted("blend", hidden(ratios, 20)).chosen_.startswith("works in logs;")


def test_attributes_with_long_tails_among_idle_ones_pick_the_best_column():
    random = np.random.default_rng(0)
    logs = random.normal(size=(400, 30))
    times = pd.DataFrame(
        np.exp(np.outer(np.sign(logs[:, 0]), [1, -1]) + random.normal(0, 0.2, (400, 2)))
    )
    features = pd.DataFrame(np.exp(4 * logs))
    model = fitted("blend", times[:200], row_attributes=features[:200])
    guesses = model.predict(times[200:] * np.nan, row_attributes=features[200:])
    assert (guesses.idxmin(axis=1) == times[200:].idxmin(axis=1)).mean() > 0.9
