"""The unit of evidence: respondents, clusters and sampling weights."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold

import precede
from precede import Orders, leaderboard
from precede.evaluation.held_out_orders import HeldOutOrders
from precede.report.writing import write_report
from simulations import schedules

pytestmark = pytest.mark.usefixtures("one_blas_thread")


def widths(table):
    return table["upper"] - table["lower"]


def opinionated(rng, people=40, tasks=25):
    """Each person has a strong taste for size, and on the whole people have none."""
    who = np.repeat(np.arange(people), tasks)
    size = rng.normal(size=(len(who), 2))
    lead = 2 * rng.normal(size=people)[who] * (size[:, 0] - size[:, 1])
    first = lead > rng.logistic(size=len(who))
    chosen = np.column_stack([first, ~first]).ravel()
    task = np.repeat(np.arange(len(who)), 2)
    return pd.DataFrame({"task": task, "who": who[task], "size": size.ravel(), "choice": chosen})


@pytest.mark.parametrize("method", ["BT", "ERR", "auto"])
def test_a_null_effect_is_covered_when_respondents_repeat(method):
    held = []
    for seed in range(40):
        table = opinionated(np.random.default_rng(seed))
        orders = Orders.from_choices(table, "task", attributes=["size"], respondent="who")
        size = precede.create(method).fit(orders).explain().iloc[0]
        held.append(size["lower"] < 0 < size["upper"])
    assert np.mean(held) >= 0.85


def test_a_cluster_governs_a_reports_effects_as_a_respondent_does(survey, tmp_path):
    lists, who = survey.to_lists()[:40] * 5, np.tile(np.arange(40), 5)
    pages = []
    for options, cluster in (({"context": {"who": who}}, "who"), ({"respondent": who}, None)):
        orders = Orders(lists, survey.attributes, **options)
        write_report(orders, tmp_path / "page.html", method="BT", cluster=cluster)
        page = (tmp_path / "page.html").read_text()
        pages.append([part.split("</table>")[0] for part in page.split("<table")[1:]])
    assert len(pages[0]) == 3
    assert pages[0] == pages[1]


@pytest.mark.parametrize("size", [2400, 2600])
def test_clusters_that_share_nothing_leave_intervals_as_they_are_at_any_size(size):
    rng = np.random.default_rng(0)
    pairs = (
        rng.integers(size, size=(40_000, 1)) + [0, 1] * rng.integers(1, size, (40_000, 1))
    ) % size
    alone, truth = schedules.games(rng, rng.normal(0, 0.5, size), pairs)
    board = leaderboard(alone.with_respondent(rng.integers(200, size=len(alone)))).sort_index()
    assert 0.93 < (truth - truth.mean()).between(board["lower"], board["upper"]).mean() < 0.975


def test_past_the_exact_size_copies_within_a_respondent_add_no_certainty(monkeypatch):
    once, _ = schedules.star(np.random.default_rng(0))
    exact = widths(leaderboard(once))
    monkeypatch.setattr("precede.orders.linear.covariance.MOST_EXACT", 10)
    copies = Orders(once.to_lists() * 9, respondent=np.tile(np.arange(len(once)), 9))
    assert (widths(leaderboard(copies)) / exact).median() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("method", ["BT", "PL", "ERR", "auto", "PC", "R", "borda"])
def test_the_scale_of_sampling_weights_changes_nothing(method):
    orders, _ = schedules.weighted(np.random.default_rng(0))
    small, large = (
        leaderboard(Orders(orders.to_lists(), weights=total * orders.weights), method, resamples=20)
        for total in (1, 1e6)
    )
    pd.testing.assert_frame_equal(small, large, atol=1e-5)


def test_equal_sampling_weights_are_no_weights():
    orders, _ = schedules.star(np.random.default_rng(0))
    weighted = leaderboard(Orders(orders.to_lists(), weights=np.full(len(orders), 1 / 2000)))
    np.testing.assert_allclose(weighted["score"], leaderboard(orders)["score"], atol=1e-4)
    assert (widths(weighted) / widths(leaderboard(orders))).median() == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("cv", [4, "loo", KFold(4), KFold(4, shuffle=True, random_state=0)])
@pytest.mark.parametrize("as_groups", [False, True])
def test_no_fold_splits_a_respondent_or_a_group(cv, as_groups, survey):
    who = np.arange(len(survey)) % 12
    orders = survey if as_groups else survey.with_respondent(who)
    validation = HeldOutOrders(orders, None, cv, who if as_groups else None, seed=0)
    for fold in validation.folds:
        assert not set(who[fold.test]) & set(who[fold.training(orders.weights) > 0])


def test_copies_within_a_respondent_make_no_test_more_significant(survey):
    once = survey[:60].without_context().with_respondent(np.arange(60))
    again = once[np.tile(np.arange(60), 6)]
    first, second = (precede.compare("borda", each).summary for each in (once, again))
    np.testing.assert_allclose(widths(first), widths(second))


def test_a_tiny_segment_does_not_fail_the_others(survey):
    where = ["city"] * (len(survey) - 2) + ["farm", "boat"]
    lists = [*survey.to_lists()[:-1], ["sashimi"]]
    board = leaderboard(Orders(lists, context={"where": where}), by="where")
    assert board.loc["city", "score"].notna().all()
    assert board.loc["farm", "score"].notna().sum() == 6


@pytest.mark.parametrize("size", [3, 4, 6])
def test_a_fixed_attribute_is_judged_among_the_items_however_many_the_orders(size):
    held = []
    for seed in range(50):
        rng, everyone = np.random.default_rng(seed), np.tile(np.arange(size), (300, 1))
        lists = schedules.ranked(rng, rng.normal(size=size), everyone)
        table = precede.create("PL").fit(Orders(lists, {"noise": rng.normal(size=size)})).explain()
        held += table.query("attribute == 'noise'").eval("lower < 0 < upper").tolist()
    assert np.mean(held) >= 0.85


def test_explain_and_the_leaderboard_agree_on_few_judges():
    games = Orders([["a", "b"]] * 160 + [["b", "a"]] * 130 + [["a", "b"]] * 110)
    games = games.with_respondent(np.arange(400) // 200)
    explained = widths(precede.create("BT").fit(games).explain())
    np.testing.assert_allclose(explained, widths(leaderboard(games)))
