"""Few rows, far rows, repeated rows and mistyped cells."""

import numpy as np
import pandas as pd
import pytest

import precede
from precede.datasets import low_rank_matrix
from precede.errors import DataError, DataWarning, quietly
from precede.matrix.models.low_rank import Factorisation
from tests.matrix.examples import fitted, hidden, rms

NOISY = low_rank_matrix(160, 10, noise=0.5)
PERCENTAGES = 100 / (1 + np.exp(-low_rank_matrix(50, 8, rank=2) - 1))


@pytest.mark.parametrize("ratio", [1, 2.5])
@pytest.mark.parametrize(
    "old", [[100, 200], [100, 200, 50], [80, 90, 60, 95, 70], [3, 1, 4, 15, 9, 2, 6, 5]]
)
def test_machines_that_agree_on_a_few_programs_agree_on_a_far_one(old, ratio):
    matrix = pd.DataFrame({"old": [*old, 10_000], "new": [*np.multiply(old, ratio), None]})
    for model in (fitted("blend", matrix), fitted("blend", matrix[:-1])):
        assert model.predict(matrix[-1:])["new"].item() == pytest.approx(10_000 * ratio, rel=0.1)


def test_a_few_rows_are_enough_for_a_relation_that_they_show_plainly():
    matrix = pd.DataFrame({"a": [-3, -2, -1, 0, 1, 2, 3, 4], "b": [6, 4, 2, 0, -2, -4, -6, -8]})
    assert fitted("blend", matrix).predict({"a": 2.5})["b"].item() == pytest.approx(-5, abs=0.1)


@pytest.mark.parametrize("matrix", [NOISY, PERCENTAGES], ids=["plain", "percentages"])
def test_a_row_far_out_of_range_is_named_when_its_intervals_are_asked_for(matrix):
    rows = hidden(matrix[:2], 4).set_axis(["usual", "far"]) * np.array([[1], [20]])
    with pytest.warns(DataWarning, match="^row 'far' lies far outside"):
        fitted("blend", matrix[2:]).predict_interval(rows)


@pytest.mark.parametrize("noise", [0, 0.03])
@pytest.mark.parametrize("name", ["blend", "row"])
def test_repeated_rows_leave_intervals_and_r2_honest(name, noise):
    train, truth = NOISY[:60], NOISY[60:]
    twice = pd.concat([train, train + np.random.default_rng(0).normal(0, noise, train.shape)])
    new, found = hidden(truth, 5), []
    for model in (fitted(name, train), fitted(name, twice)):
        lower, upper = model.predict_interval(new)
        covered = ((lower <= truth) & (truth <= upper)).to_numpy()[new.isna()]
        found.append((covered.mean(), model.explain()["r2"].mean()))
    np.testing.assert_allclose(*found, atol=0.08)


def test_many_noisy_runs_with_gaps_are_held_out_together():
    random = np.random.default_rng(0)
    times = np.exp(random.normal(0, 0.7, (170, 1)) + random.normal(0, 0.2, (170, 6)))
    runs = np.tile(times[:20], (8, 1)) * np.exp(random.normal(0, 0.05, (160, 6)))
    model = fitted("blend", hidden(pd.DataFrame(runs), 5))
    with quietly():
        lower, upper = model.predict_interval(pd.DataFrame(times[20:, :3]))
    assert ((lower <= times[20:]) & (times[20:] <= upper)).iloc[:, 3:].mean(axis=None) > 0.82


def test_a_best_model_that_leaps_ahead_on_a_hard_task_is_no_typo():
    elo = np.array([1090, 1040, 1140, 1160, 1200, 1275, 1390, 1345])
    hard = pd.Series(100 / (1 + np.exp((1340 - elo) / 70))).mask(elo == 1345)
    matrix = pd.DataFrame({"elo": elo, "easy": 100 / (1 + np.exp((1080 - elo) / 80)), "hard": hard})
    assert hard[5] < precede.complete(matrix).loc[7, "hard"] < hard[6]
    bounded = precede.create("blend", bounds={"easy": (0, 100), "hard": (0, 100)})
    assert precede.complete(matrix, bounded).loc[7, "hard"] == pytest.approx(52, abs=10)


def test_compare_keeps_repeated_rows_in_one_fold():
    once, twice = (
        precede.compare("blend", matrix, cv=3).summary.loc["blend", "rmse"]
        for matrix in (NOISY[:60], pd.concat([NOISY[:60]] * 2))
    )
    assert twice == pytest.approx(once, rel=0.15)


def test_named_groups_are_held_out_whole():
    random = np.random.default_rng(0)
    runs = pd.DataFrame(
        random.normal(size=(12, 10)).repeat(5, axis=0) + random.normal(0, 0.45, (60, 10))
    )
    groups = np.arange(60) // 5

    def r2(**keywords):
        return fitted("blend", runs, **keywords).explain()["r2"].mean()

    assert r2() > 0.25 and r2(groups=groups) < 0.1
    assert r2(groups=pd.Series(groups)[::-1]) == r2(groups=groups)
    described = {"row_attributes": pd.DataFrame({"program": groups.astype(str)})}
    assert r2(groups="program", **described) < 0.1
    assert (
        precede.compare("row", runs, groups="program", sides=described).summary["rmse"].min() > 0.9
    )
    with pytest.raises(DataError, match="each of the 60 rows"):
        r2(groups=[1, 2])


@pytest.mark.parametrize(
    ("matrix", "mistype"),
    [
        (PERCENTAGES, lambda cell: cell * 10),
        (PERCENTAGES, lambda cell: -999),
        (PERCENTAGES / 100, lambda cell: cell * 100),
        (np.exp(low_rank_matrix(50, 8, rank=1)), lambda cell: cell * 1000),
        (np.exp(low_rank_matrix(50, 8, rank=1)), lambda cell: cell / 1000),
        (np.exp(low_rank_matrix(12, 8, rank=1)), lambda cell: cell * 1000),
        (np.exp(low_rank_matrix(6, 8, rank=1) / 2), lambda cell: cell / 100),
        (np.exp(low_rank_matrix(12, 8, rank=1) / 2), lambda cell: -cell),
        (low_rank_matrix(50, 8) + 10, lambda cell: cell * 10),
    ],
)
def test_one_mistyped_cell_is_named_and_spoils_nothing(matrix, mistype):
    clean = matrix.mask(np.arange(matrix.size).reshape(matrix.shape) % 5 == 0)
    typed = clean.copy()
    typed.loc["r3", "c2"] = mistype(clean.loc["r3", "c2"])
    with pytest.warns(DataWarning, match="^the cell in row 'r3' and column 'c2' may be mistyped"):
        filled = precede.complete(typed)
    assert filled.loc["r3", "c2"] == typed.loc["r3", "c2"]
    without = precede.complete(clean.mask(typed != clean))
    errors = [rms((each / matrix - 1).where(clean.isna())) for each in (filled, without)]
    assert errors[0] < 1.25 * errors[1]


def test_a_mistyped_cell_in_a_new_row_is_named_and_passed_over():
    model, row = fitted("blend", PERCENTAGES[1:]), PERCENTAGES.iloc[0, :5]
    with pytest.warns(DataWarning, match="column 'c1' may be mistyped"):
        filled = model.predict(row * [1, 10, 1, 1, 1])
    np.testing.assert_allclose(filled.iloc[0, 5:], model.predict(row.drop("c1")).iloc[0, 5:])


@pytest.mark.parametrize("name", ["spec-cpu2006", "openml-weka", "davis", "sat-runtimes"])
def test_real_matrices_with_long_tails_have_no_cell_named(name, data):
    model = fitted("blend", pd.read_csv(data / "matrices" / f"{name}.csv", index_col=0))
    assert not model.doubted(model.training_).any()


def test_no_half_of_the_sample_takes_the_other_for_mistyped():
    scores, random = precede.datasets.machine_scores(), np.random.default_rng(0)
    for _ in range(20):
        half = random.permutation(len(scores)) % 2 == 0
        assert fitted("blend", scores[half]).predict(scores).notna().all(axis=None)


def test_a_few_rows_in_proportion_are_filled_in_proportion():
    matrix = pd.DataFrame([[2, 1, 6], [9, 4.5, 27], [30, 15, 90], [4000, 2000, None]])
    assert precede.complete(matrix).iloc[3, 2] == pytest.approx(12_000, rel=0.01)
    matrix = pd.DataFrame([[2, 1, 6], [9, 8, 13], [30, 29, 34], [4000, 3999, None]])
    assert precede.complete(matrix).iloc[3, 2] == pytest.approx(4004, abs=0.5)


def test_a_far_row_with_one_cell_hides_no_relation():
    elo = np.linspace(1000, 1060, 12)
    wins = (elo - 880) / 4 + np.random.default_rng(0).normal(0, 0.3, 12)
    filled = precede.complete({"elo": [*elo, 1200], "wins": [*wins, None]})
    assert filled["wins"].iloc[-1] == pytest.approx(80, abs=3)


def test_one_quick_run_among_timeouts_wrecks_no_fill():
    random = np.random.default_rng(0)
    times = np.exp(random.normal(5, 2, (15, 1)) + random.normal(0, 1, (15, 60))).clip(max=5000)
    times[:, :20] = 5000
    times[1, :20] = 4995
    times[2, :20:2] = 3
    hidden = (random.random(times.shape) < 0.3) & (np.arange(60) >= 20)
    with quietly():
        filled = precede.complete(np.where(hidden, np.nan, times))
    assert np.abs(np.log(filled / times)).max(axis=None) < 10


def test_columns_that_a_few_rows_leave_at_their_floor_do_not_make_fills_run_away(data):
    values = pd.read_csv(data / "matrices/davis.csv", index_col=0).to_numpy()
    random = np.random.default_rng(1)
    for _ in range(20):
        train, truth = np.split(random.permutation(values)[:42], [12])
        new = np.where(random.permutation(values.shape[1]) >= 5, np.nan, truth)
        with quietly():
            assert fitted("blend", train).predict(new).max(axis=None) < 2 * values.max()


def test_a_leaderboard_of_rows_factorises_each_scale_and_each_fold_once(monkeypatch):
    seen, start = [], Factorisation.__init__

    def counted(self, known, scores, *rank):
        seen.append(known)
        start(self, known, scores, *rank)

    monkeypatch.setattr(Factorisation, "__init__", counted)
    precede.leaderboard(np.exp(precede.datasets.low_rank_matrix(100, 12, gaps=0.3)), best="high")
    assert len(seen) == 3 + 5 + 5  # scales, folds for the weights, and folds for the intervals
