"""Strengths that drift, and no game that has a say before it is played."""

import numpy as np
import pandas as pd
import pytest

import precede
from precede import Orders, leaderboard
from precede.errors import (
    AmbiguousError,
    DataError,
    MethodError,
    ParameterError,
    UnusedWarning,
)
from simulations import schedules

pytestmark = pytest.mark.usefixtures("one_blas_thread")

NAMES = np.array(["riser", "faller", "retired", "late", *"abcdef"])
MIDDLE = "2021-06-01"


@pytest.fixture(scope="module")
def games():
    """Over 1,000 days, two items swap ends, a star leaves after 300, and one joins after 800."""
    rng, day = np.random.default_rng(0), np.arange(6000) // 6
    pairs, paths = schedules.random_pairs(rng, 6000, 10), np.zeros((1000, 10))
    paths[:, :3] = np.linspace([-2, 2, 1], [2, -2, 1], 1000)
    table = schedules.matches(rng, pairs, paths[day[:, None], pairs] @ [1, -1] + 0.3, draws=0.2)
    table[["left", "right"]] = NAMES[pairs]
    table["date"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(day, "D")
    return table[~((pairs == 2).any(axis=1) & (day > 300) | (pairs == 3).any(axis=1) & (day < 800))]


def orders_of(games):
    return Orders.from_pairs(games, advantage=True, time="date")


@pytest.fixture(scope="module")
def model(games):
    return precede.create("BT").fit(orders_of(games))


def reversed_after(games, date):
    flipped = games["winner"].replace({"left": "right", "right": "left"})
    return games.assign(winner=flipped.where(games["date"] > date, games["winner"]))


@pytest.mark.parametrize("method", ["BT", "PL", "auto"])
def test_the_board_is_for_the_latest_date_or_for_at(games, method):
    now, then = (leaderboard(orders_of(games), method, at=at) for at in (None, "2020-03-01"))
    assert now.index[[0, -1]].tolist() == ["riser", "faller"]
    assert then.index[[0, -1]].tolist() == ["faller", "riser"]
    assert "late" not in then.index
    assert "these are for 2020-03-01" in then.attrs["notes"][0]


def test_an_idle_item_is_marked_and_its_interval_widens(games, model):
    then, now = (leaderboard(orders_of(games), at=at) for at in ("2020-10-27", None))
    assert now.index[now["note"] != ""].tolist() == ["retired"]
    assert now.loc["retired", "note"].startswith("idle since 2020-10-2")
    before, after = ((board["upper"] - board["lower"])["retired"] for board in (then, now))
    assert after > 2 * before
    assert "retired" not in np.ravel(model.suggest(20))


def test_no_game_after_at_has_a_say(games, model):
    changed = orders_of(reversed_after(games, MIDDLE))
    boards = [leaderboard(each, at=MIDDLE) for each in (orders_of(games), changed)]
    pd.testing.assert_frame_equal(*boards)
    other, names = precede.create("BT").fit(changed), NAMES[:3].tolist()
    pd.testing.assert_frame_equal(*(each.preference(names, at=MIDDLE) for each in (model, other)))
    assert other.sort(names[:2]) == model.sort(names[:2])[::-1]


def test_no_game_of_a_test_period_or_a_later_one_has_a_say(games):
    result = precede.compare("BT", orders_of(games))
    assert result.held_out.startswith("later periods")
    losses = result.log_loss["BT"].to_numpy()
    first = np.flatnonzero(~np.isnan(losses))[0]
    assert games["date"].iloc[first] > games["date"].iloc[first - 1]
    past = precede.create("BT").fit(orders_of(games[:first]))
    expected = past.log_loss_each(orders_of(games[first : first + 100]))
    assert losses[first : first + 100] == pytest.approx(expected, abs=1e-4)


def test_drift_predicts_better_where_there_is_some_and_costs_little_where_there_is_none(games):
    def gain(games):
        train, test = orders_of(games[:-600]), orders_of(games[-600:])
        models = (precede.create("BT").fit(each) for each in (train.with_time(None), train))
        return np.subtract(*(each.log_loss_each(test).mean() for each in models))

    assert gain(games) > 0.05
    shuffled = games.sample(frac=1, random_state=0).assign(date=games["date"].to_numpy())
    assert abs(gain(shuffled)) < 0.003


def test_history_follows_the_planted_path_and_ends_at_the_board(games, model):
    table = model.history()
    assert table.columns.tolist() == ["item", "time", "score", "lower", "upper", "appearances"]
    riser = table[table["item"] == "riser"]
    truth = -2 + 4 * (riser["time"] - pd.Timestamp("2020-01-01")).dt.days / 999
    assert truth.between(riser["lower"], riser["upper"]).mean() > 0.9
    assert table.loc[table["item"] == "late", "time"].min() > pd.Timestamp("2022-03-01")
    board, last = leaderboard(orders_of(games)), table.groupby("item").last()
    assert last["score"][board.index].tolist() == pytest.approx(board["score"].tolist(), abs=1e-6)
    assert len(precede.plots.history(table, items=["riser", "late"]).get_lines()) == 2


def test_it_all_survives_save_and_load(model, tmp_path):
    model.save(tmp_path / "model")
    loaded, names = precede.load(tmp_path / "model"), NAMES.tolist()
    for at in (None, "2022-05-01", "2030-01-01"):
        tables = (each.preference(names, outcome="win", at=at) for each in (model, loaded))
        pd.testing.assert_frame_equal(*tables, atol=1e-6)
    pd.testing.assert_frame_equal(model.history(), loaded.history(), atol=1e-6)
    assert loaded.suggest() == model.suggest()


def test_chances_fade_towards_even_the_further_ahead_they_look(model):
    now, later = (model.preference(["riser", "faller"], at=at) for at in (None, "2030-01-01"))
    assert now.loc["riser", "faller"] > later.loc["riser", "faller"] > 0.4


def test_neither_the_unit_of_time_nor_the_order_of_the_rows_matters(games):
    seconds = (games["date"] - games["date"].min()).dt.total_seconds()
    other = games.assign(date=seconds).sample(frac=1, random_state=0)
    scores = (leaderboard(orders_of(each))["score"] for each in (games, other))
    pd.testing.assert_series_equal(*scores, atol=1e-3)


def test_a_time_that_cannot_be_used_is_named(games, model):
    orders = orders_of(games)
    with pytest.raises(DataError, match="before the first order, at 2020-01-01"):
        leaderboard(orders, at="2019-01-01")
    with pytest.raises(ParameterError, match="give `at` like 2022-09-26"):
        model.sort(["a", "b"], at="soon")
    with pytest.raises(DataError, match="`at` needs orders with a `time`"):
        leaderboard(orders.with_time(None), at=MIDDLE)
    timeless = precede.create("BT").fit(orders.with_time(None))
    with pytest.raises(MethodError, match="no drift"):
        timeless.history()
    with pytest.warns(UnusedWarning, match="can't use `at`"):
        timeless.sort(["a", "b"], at=MIDDLE)


def test_a_retired_stars_lead_fades_only_where_strengths_change(games):
    def kept(games):
        then, now = (leaderboard(orders_of(games), at=at) for at in ("2020-10-27", None))
        assert now.loc["retired", "upper"] > then.loc["retired", "score"]
        return now.loc["retired", "score"] / then.loc["retired", "score"]

    is_steady = ~games[["left", "right"]].isin(["riser", "faller"]).any(axis=1)
    assert kept(games) < 0.8 < kept(games[is_steady])


def test_the_items_that_leapt_are_given_more_room_than_the_others():
    ratios = []
    for seed in range(4):
        board = leaderboard(schedules.leap(np.random.default_rng(seed))[0]).sort_index()
        widths = board["upper"] - board["lower"]
        ratios.append(widths[:2].mean() / widths[2:].mean())
    assert np.mean(ratios) > 1.3


def slipped(games, year, count):
    dates = games["date"].copy()
    dates.iloc[9 : 9 + count] = pd.date_range(f"{year}-01-02", periods=count)
    return orders_of(games.assign(date=dates))


@pytest.mark.parametrize(("year", "count"), [(2062, 1), (2062, 4), (2026, 30)])
def test_a_few_far_dates_do_not_decide_what_a_board_is_for(games, year, count, tmp_path):
    orders, model = slipped(games, year, count), precede.create("BT")
    model.fit(orders).save(tmp_path / "model")
    for ask in (
        lambda: leaderboard(orders),
        lambda: precede.write_report(orders, tmp_path / "page"),
        lambda: precede.load(tmp_path / "model").sort(["a", "b"]),
    ):
        with pytest.raises(AmbiguousError, match=rf"up to {year}-01.*at='2022-09-26'") as caught:
            ask()
    usual, latest = (leaderboard(orders, **options) for _, options in caught.value.readings)
    assert (usual.index[0], latest["appearances"].sum()) == ("riser", 2 * len(games))


def test_a_far_early_date_is_kept_and_changes_little(games):
    board, clean = leaderboard(slipped(games, 1921, 1)), leaderboard(orders_of(games))
    assert board["appearances"].sum() == 2 * len(games)
    pd.testing.assert_frame_equal(board[["score", "note"]], clean[["score", "note"]], atol=0.02)


def test_the_opening_night_of_a_season_counts(games):
    season = games[:900]
    board = leaderboard(
        orders_of(pd.concat([season, season[:1].assign(date=pd.Timestamp(2021, 1, 1))]))
    )
    assert board["appearances"].sum() == 2 * 901 and "2021-01-01" in board.attrs["notes"][0]


def test_weeks_that_pass_for_months_can_be_asked_of_a_model_of_weeks():
    weeks = Orders([["a", "b"]] * 20, time=np.arange(202601, 202621))
    model = precede.create("BT").fit(weeks)
    assert model.sort(["b", "a"], at=202606) == ["a", "b"]
    assert model.score(Orders([["a", "b"]], time=[202606])) == 1


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ([20231231, 20240101], pd.to_datetime(["2023-12-31", "2024-01-01"])),
        (["2005-06", "2006-07"], [2005, 2006]),
        (["1999/00", "2000/2001"], [1999, 2000]),
        (["2005-06", "2005-07"], pd.to_datetime(["2005-06-01", "2005-07-01"])),
        ([202512, 202606], pd.to_datetime(["2025-12-01", "2026-06-01"])),
        ([202606, 202613], [202606, 202613]),
        ([20231299, 20240199], [20231299, 20240199]),
    ],
)
def test_times_are_read_as_sports_write_them(given, expected):
    assert Orders([["a", "b"]] * 2, time=given).time.tolist() == list(expected)


@pytest.mark.parametrize("cell", ["2020-02-31", "2020.??.??", None])
def test_a_bad_date_is_blamed_on_its_own_row(cell):
    table = pd.DataFrame({"left": "a", "right": "b", "winner": "a", "on": ["2020-01-06", cell]})
    with pytest.raises(DataError, match="row 1 has"):
        Orders.from_pairs(table, time="on")


def test_a_fixture_whose_home_side_is_under_another_name_gets_a_warning(model):
    with pytest.warns(UnusedWarning, match="can't use 'home', and takes 'advantage' to be level"):
        model.preference({"team": ["a", "b"], "home": [1, 0]})
