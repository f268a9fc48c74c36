"""Segments, their bands, and the differences between them."""

import numpy as np
import pandas as pd
import pytest

from precede import Orders, crosstab, leaderboard
from precede.errors import DataError, ParameterError
from precede.leaderboards import tallies
from precede.leaderboards.segments import Segmentation
from simulations import schedules

pytestmark = pytest.mark.usefixtures("one_blas_thread")


def segments(values, by="x", **options):
    orders = Orders([["a", "b"]] * len(values), context={"x": values}, **options)
    return leaderboard(orders, by=by).loc[(slice(None), "a"), "appearances"].droplevel(1).to_dict()


def survey(seed, lift=0.0, count=240):
    """Item 5 gains in the east, and the groups differ widely in size."""
    rng = np.random.default_rng(seed)
    region = rng.choice(["east", "north", "west"], count, p=[0.3, 0.1, 0.6])
    sets = schedules.subsets(rng, count, 5, 8)
    scores = -sets / 3 + lift * (sets == 5) * (region == "east")[:, None]
    context = {"region": region, "age": rng.integers(18, 80, count)}
    return Orders(schedules.ranked(rng, scores, sets), context=context)


def test_a_number_with_many_values_is_cut_at_its_quartiles_or_where_it_is_told():
    ages = np.arange(20, 60)
    assert segments(ages) == {"under 29": 9, "29 to 38": 10, "39 to 48": 10, "49 and over": 11}
    assert segments(ages, {"x": [25, 40]}) == {"under 25": 5, "25 to 39": 15, "40 and over": 20}
    assert list(segments(ages / 10, {"x": [2.5, 4]}))[1] == "2.5 to under 4"
    assert len(segments(ages, categorical="x")) == 40
    assert len(segments(ages[:12])) == 12


def test_dates_are_cut_too_and_blanks_stay_apart():
    dates = pd.date_range("2024-01-01", periods=20)
    assert segments(dates, {"x": ["2024-01-06"]}) == {"before 2024-01-06": 5, "from 2024-01-06": 15}
    found = segments([*range(20, 60), np.nan, 999], {"x": [40]})
    assert found == {"under 40": 20, "40 and over": 21, "(blank)": 1}
    with pytest.raises(ParameterError, match="needs numbers or dates"):
        segments(["f", "m"], {"x": [1]})
    with pytest.raises(ParameterError, match="must be a list"):
        segments([1, 2], {"x": 3})
    with pytest.raises(ParameterError, match="the cuts 'soon' must be dates"):
        segments(dates, {"x": ["soon"]})


@pytest.mark.parametrize(
    ("values", "steps"),
    [
        (["Under $10,000", "$10,000 to $49,999", "$50-100k", "$100k+", "Not said"], 4),
        (["Under 6 months", "6-12 months", "1-3 years", "Over 3 years"], 4),
        (["18-29", "30-44", "45-60", "> 60"], 4),
        (["Store 7", "Store 12", "Store 31"], 0),
        (["1-2 feet", "2-3 yards", "2-11 inches"], 0),
    ],
)
def test_ranges_come_in_their_own_order_and_only_they_make_a_scale(values, steps):
    found = Segmentation.of(Orders([["a"]] * len(values), context={"x": sorted(values)}), "x")
    assert (found.values[:-1], found.steps) == (values, steps)


def test_several_columns_stand_side_by_side():
    orders = survey(0)
    board, table = leaderboard(orders, by=["region", "age"]), crosstab(orders, ["region", "age"])
    assert board.index.names == ["by", "segment", "item"]
    assert table.bases.groupby("by").sum().tolist() == [table.base] * 2 == [240, 240]
    own = board.sort_index().loc[("region", "east"), "rank"]
    assert table.wide()["region", "east"].sort_index().tolist() == own.tolist()


def test_a_planted_difference_is_marked_and_no_other():
    marks = crosstab(survey(0, lift=2), "region").wide("differs")
    assert marks.loc[5, ("region", "east")] == "higher"
    assert (marks.drop(5) == "").all(axis=None)


def test_where_no_segments_differ_a_table_seldom_has_any_mark():
    tables = [crosstab(survey(seed), ["region", "age"]) for seed in range(20)]
    assert (
        sum((x.cells["differs"] != "").any() or (x.trends["trend"] != "").any() for x in tables)
        <= 2
    )
    assert 0.02 < np.mean([(x.cells["p"] < 0.05).mean() for x in tables]) < 0.08


def test_repeating_each_persons_answer_makes_nothing_clearer():
    orders = survey(1, lift=0.6)
    again = orders[each := np.repeat(np.arange(len(orders)), 10)]
    once, copied, repeated = (
        crosstab(x, "region") for x in (orders, again, again.with_respondent(each))
    )
    assert repeated.bases.equals(once.bases)
    assert np.log(repeated.cells["p"].min() / once.cells["p"].min()) == pytest.approx(0, abs=1.5)
    assert copied.cells["p"].min() < 1e-6 * once.cells["p"].min()


def test_small_segments_are_pooled():
    orders = Orders([["a", "b"]] * 16, context={"x": [*"p" * 10, *"qqrrss"]})
    assert crosstab(orders, "x").bases["x"].to_dict() == {"p": 10, "(other)": 6}
    with pytest.raises(DataError, match="no two segments with a base of 7"):
        crosstab(orders, "x", fewest=7)


def test_only_an_item_that_lands_at_both_ends_is_divisive():
    rng, sets = np.random.default_rng(0), np.tile(np.arange(8), (300, 1))
    scores = np.where(sets == 3, rng.choice([-5, 3], (300, 1)), -sets / 3)
    assert tallies.divisive(Orders(schedules.ranked(rng, scores, sets))).index.tolist() == [3]
    assert tallies.divisive(Orders(schedules.ranked(rng, 0 * sets, sets))).empty


def test_at_leaves_later_orders_out_of_every_base():
    regions = ["east", "west"] * 20 + ["north"] * 20
    orders = Orders(
        [["a", "b"], ["b", "a"], ["a", "b"]] * 20, context={"x": regions}, time=range(60)
    )
    found = crosstab(orders, "x", at=29)
    assert (found.base, found.bases["x"].to_dict()) == (30, {"east": 15, "west": 15})


def test_bands_below_zero_keep_their_order():
    bands = ["1 to 3", "-4 to 0", "\N{MINUS SIGN}10 to \N{MINUS SIGN}5"]
    assert list(segments(bands * 2)) == bands[::-1]
