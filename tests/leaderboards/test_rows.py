import numpy as np
import pandas as pd
import pytest
from scipy.stats import gmean, zscore

import precede
from precede import leaderboard
from precede.datasets import machine_scores
from precede.errors import DataError, DataWarning, ParameterError, quietly

NUMBERS = ["rank", "rank_lower", "rank_upper", "score", "lower", "upper"]
MIXED = pd.DataFrame(
    {"right": [60, 90, 70, 80], "elo": [1100, 1050, 1300, 1200], "seconds": [9, 7, 8, 10]},
    list("abcd"),
)
BEST = {"right": "high", "elo": "high", "seconds": "low"}


def marks(rows=90, columns=12, seed=0):
    """A strength and a specialism for each row, so that errors in its gaps go together."""
    random = np.random.default_rng(seed)
    strength, specialism = random.normal(size=(2, rows, 1))
    noise = random.normal(0, 0.3, (rows, columns))
    return pd.DataFrame(strength + specialism * (np.arange(columns) >= 4) + noise)


def width(board):
    return board["upper"] - board["lower"]


def test_a_whole_table_gets_the_weighted_mean_of_its_z_scores_and_no_doubt():
    board = leaderboard(MIXED, best=BEST, weights={"right": 3})
    expected = zscore(MIXED.to_numpy()) @ [3, 1, -1] / 5
    assert board.columns.tolist() == [*NUMBERS, "measured", "note"]
    assert board["score"][MIXED.index].tolist() == pytest.approx(expected)
    assert board["rank"].tolist() == board["rank_lower"].tolist() == [1, 2, 3, 4]
    assert (width(board) == 0).all()
    assert "weighted mean of a row's standard scores" in board.attrs["notes"][0]


def test_a_suite_of_runtimes_is_ranked_by_its_geometric_mean():
    times = np.exp(3 * marks(20))
    times[0] = np.linspace(4990, 5000, 20)
    board = leaderboard(times, best="low")
    assert board.index.tolist() == np.argsort(gmean(times, axis=1)).tolist()
    assert "geometric mean" in board.attrs["notes"][0]
    plain = precede.leaderboard(times, best="low", logs=False).sort_index()
    assert plain["score"].tolist() == pytest.approx(-zscore(times.to_numpy()).mean(axis=1))


def test_accuracy_counts_as_much_as_each_cost_beside_it():
    table = np.exp(marks(30, 3, seed=1) * [0.3, 1, 1])
    board = leaderboard(table, best={0: "high", 1: "low", 2: "low"}).sort_index()
    assert board["score"].tolist() == pytest.approx(zscore(np.log(table.values)) @ [1, -1, -1] / 3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "whether high or low is best in 'right', 'elo', 'seconds'"),
        ({"best": {"right": "high", "elo": "high"}}, "is best in 'seconds'"),
        ({"best": "up"}, "one of 'high', 'low'"),
        ({"best": BEST | {"secs": "low"}}, "lacks 'secs'"),
        ({"best": BEST, "weights": {"elo": -1}}, "at least 0"),
        ({"best": BEST, "weights": [1, 2, 3]}, "dict by column"),
        ({"best": BEST, "weights": dict.fromkeys(BEST, 0)}, "every weight is 0"),
    ],
)
def test_a_direction_is_never_guessed_and_a_bad_weight_is_named(options, cause):
    with pytest.raises((ParameterError, DataError), match=cause):
        leaderboard(MIXED, **options)


def test_a_column_of_no_weight_needs_no_direction_and_still_fills_gaps():
    table = marks(40, 2).set_axis(["test", "hint"], axis=1)
    table.loc[0] = [np.nan, 2.0]
    board = leaderboard(table, best={"test": "high"}, weights={"hint": 0})
    assert board.loc[0, "measured"] == 0
    assert board.loc[0, "rank"] <= 5


def test_the_order_is_that_of_completing_first():
    scores = machine_scores()
    completed = leaderboard(precede.complete(scores), best="high")
    board = leaderboard(scores, best="high")
    pd.testing.assert_series_equal(board["score"], completed["score"])
    assert (board["measured"] == scores.count(axis=1)[board.index]).all()


def test_a_strong_row_with_only_hard_columns_leads():
    table = marks() + np.where(np.arange(12) < 8, 20, -20)
    table.loc[0] = table.max().where(table.columns >= 8) + 0.5
    assert table.mean(axis=1).idxmin() == 0
    assert leaderboard(table, best="high").index[0] == 0


def test_intervals_cover_rows_whose_gaps_err_together():
    held = []
    for seed in range(8):
        table = marks(seed=seed)
        truth = leaderboard(table, best="high").sort_index()[:30]
        table.iloc[:30, 4:] = np.nan
        board = leaderboard(table, best="high").sort_index()[:30]
        ranks = truth["rank"].between(board["rank_lower"], board["rank_upper"])
        held.append([ranks.mean(), truth["score"].between(board["lower"], board["upper"]).mean()])
    assert np.mean(held, axis=0) == pytest.approx(0.945, abs=0.04)


def test_fewer_cells_and_a_higher_level_widen_an_interval():
    table = marks()
    table.iloc[0, 1:] = table.iloc[1, :1] = np.nan
    wide, narrow = (width(leaderboard(table, best="high", level=each)) for each in (0.95, 0.5))
    assert wide[0] > 3 * wide[1] > 0
    assert wide[0] > 2 * narrow[0]


def test_neither_listing_nor_units_change_the_table():
    scores = machine_scores()
    changed = (scores * np.resize([1, 1000, 0.001], 12)).iloc[::-1, ::-1]
    boards = (leaderboard(each, best="high")[NUMBERS] for each in (scores, changed))
    pd.testing.assert_frame_equal(*boards, atol=1e-4)


def test_repeated_rows_are_level_and_add_no_confidence():
    table = marks(40)
    table.iloc[:12, 4:] = np.nan
    once, twice = (leaderboard(pd.concat([table] * count), best="high") for count in (1, 2))
    assert (twice.groupby(level=0)[NUMBERS].nunique() == 1).all(axis=None)
    assert width(twice).loc[range(12)].mean() > 0.8 * width(once).loc[range(12)].mean()


def test_rows_that_may_all_have_timed_out_may_share_the_last_rank():
    times = np.exp(2 * marks(60) + 5).clip(upper=100)
    lost = times.index[(times == 100).all(axis=1)]
    times.loc[lost[:5], 6:] = np.nan
    board = leaderboard(times, best="high").loc[lost]
    assert (board["rank_lower"] == 1).all()


def test_a_few_solvers_on_many_instances_get_intervals_of_a_sane_size(data):
    times = pd.read_csv(data / "matrices/sat-runtimes.csv", index_col=0).T
    with quietly():
        truth = leaderboard(times, best="low")["score"]
        hidden = np.random.default_rng(0).random(times.shape) < 0.3
        board = leaderboard(times.mask(hidden), best="low")
    assert (board["score"] - truth).abs().max() < 0.25
    assert width(board).max() < 1


def test_a_row_of_bounds_is_ranked_behind_them():
    table = {"a": [1, 20, ">5000", 300, ">5000"], "b": [2, 30, ">5000", ">5000", 100]}
    board = leaderboard(table, best="low")
    assert board.index[[0, 1, -1]].tolist() == [0, 1, 2]
    assert board.loc[2, ["measured", "note"]].tolist() == [0, "only a bound in 'a', 'b'"]
    assert board.loc[2, "lower"] < board.loc[2, "score"] < board.loc[2, "upper"]


def test_a_patchy_table_says_that_its_gaps_are_taken_for_random():
    table = marks(30)
    assert "random" not in " ".join(leaderboard(table, best="high").attrs["notes"])
    table.iloc[0, 2:] = np.nan
    board = leaderboard(table, best="high")
    assert "taken to be random" in " ".join(board.attrs["notes"])
    assert board.index[board["note"].str.contains("random")].tolist() == [table.index[0]]


def test_a_typo_is_named_and_moves_no_other_score():
    table = marks() + 20
    truth = leaderboard(table, best="high")
    row = truth.index[60]
    table.loc[row, 2] *= 100
    with pytest.warns(DataWarning, match="mistyped"):
        board = leaderboard(table, best="high")
    assert board.loc[row, "note"] == "may be mistyped in 2"
    assert board.loc[row, "rank_lower"] == 1
    assert board.loc[row, "rank_upper"] > 55
    assert (board["score"] - truth["score"]).drop(row).abs().max() < 0.01


def test_blocks_that_share_no_column_are_not_told_apart():
    table = marks(40, 4)
    table.iloc[:20, 2:] = table.iloc[20:, :2] = np.nan
    board = leaderboard(table, best="high")
    assert "2 blocks that share no column" in board.attrs["notes"][-1]
    assert (width(board) > 2).all()


@pytest.mark.parametrize(
    ("table", "ranks"),
    [
        ({"a": [1], "b": [3]}, [1]),
        ({"a": [1, 2], "b": [3, None]}, [2, 1]),
        ({"a": [1, 2, None, 2]}, [3, 1, pd.NA, 1]),
        ({"a": [1, 1, 1], "b": [3, 3, None]}, [1, 1, 1]),
        ({"a": [1, 1, None], "b": [3, 4, 5], "c": [np.nan] * 3}, [3, 2, 1]),
        ({"a": [1, 5, 3], "b": [2, 6, None]}, [3, 1, 2]),
    ],
)
def test_the_smallest_tables_are_ranked(table, ranks):
    with quietly():  # of an empty column
        board = leaderboard(pd.DataFrame(table), best="high")
    assert board["rank"].sort_index().tolist() == ranks
    assert board["rank"].between(board["rank_lower"], board["rank_upper"]).all()
    assert (board["rank"].isna() == (board["note"] == "nothing measured")).all()


def test_a_table_with_no_cell_is_refused():
    with pytest.raises(DataError, match="no known cell"):
        leaderboard(pd.DataFrame({"a": [np.nan]}), best="high")


@pytest.mark.parametrize("gaps", [0, 0.15])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cluster": "family"}, "`groups` names 'family'"),
        ({"sides": {"rows": {"size": [1]}}}, "'rows' is none of"),
        ({"method": precede.create("blend", bounds=(0, 1))}, "outside `bounds`"),
    ],
)
def test_a_mistake_in_the_options_is_refused_with_or_without_gaps(gaps, options, message):
    with pytest.raises(precede.PrecedeError, match=message):
        leaderboard(machine_scores(gaps), best="high", **options)
