import base64
import re
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import precede
from precede import Orders, plots
from precede.cli import main
from precede.report.page import Page

HOSTILE = ['<script>f("x")</script>', r"$\frac{$", "寿司 & more"]


@pytest.fixture
def ax():
    return Figure().subplots()


def labels(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def test_interval_plots_draw_their_tables(survey):
    board, model = precede.leaderboard(survey), precede.create("BT").fit(survey)
    result = precede.compare("PC", survey)
    for plot, given, table in (
        (plots.leaderboard, board, board),
        (plots.effects, model.explain()[:9], model.explain()[:9]),
        (plots.comparison, result, result.summary),
    ):
        ax = Figure().subplots()
        assert plot(given, ax) is ax
        bars = np.array(ax.collections[0].get_segments())[:, :, 0]
        np.testing.assert_allclose(bars, table[["lower", "upper"]])


def test_a_rank_distribution_has_each_items_shares(ax):
    plots.rank_distribution(Orders([["b", "a"], ["a"]], weights=[3, 1], unranked="last"), ax)
    assert labels(ax) == ["b", "a"]
    assert ax.images[0].get_array().tolist() == [[0.75, 0, 0.25], [0.25, 0.75, 0]]


def test_a_tie_is_shared_among_its_places_and_long_names_keep_what_differs(ax):
    names = [f"a very long shared opening to the name of {x} and an ending" for x in "abc"]
    plots.rank_distribution(Orders([[names[0], set(names[1:])]]), ax)
    assert labels(ax) == [f"\N{HORIZONTAL ELLIPSIS}{x}\N{HORIZONTAL ELLIPSIS}" for x in "abc"]
    assert ax.images[0].get_array().tolist() == [[1, 0, 0], [0, 0.5, 0.5], [0, 0.5, 0.5]]


def test_a_heat_map_shows_the_preferences(ax, survey):
    table = precede.create("SC").fit(survey).preference(survey.labels[:4])
    np.testing.assert_array_equal(plots.preference(table, ax).images[0].get_array(), table)


def test_predicted_cells_have_a_dot(ax):
    matrix = precede.datasets.machine_scores()
    dots = plots.completed_matrix(matrix, precede.complete(matrix), ax).collections[0].get_offsets()
    assert dots[:, ::-1].tolist() == np.argwhere(matrix.isna().to_numpy()).tolist()


@pytest.mark.parametrize("kind", ["orders", "matrix"])
def test_a_report_is_self_contained_and_escapes_labels(kind, tmp_path):
    data = Orders([HOSTILE, HOSTILE[::-1], HOSTILE] * 5, context={HOSTILE[0]: HOSTILE * 5})
    if kind == "matrix":
        data = precede.datasets.low_rank_matrix(20, 3, 1, gaps=0.1).set_axis(HOSTILE, axis=1)
    precede.write_report(data, tmp_path / "page.html", title=HOSTILE[0])
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "<script" not in page and "&lt;script&gt;" in page
    assert "Not shown" not in page and "http" not in re.sub(r'base64,[^"]*', "", page)
    images = [
        ElementTree.fromstring(base64.b64decode(text))
        for text in re.findall(r'base64,([^"]*)', page)
    ]
    assert set(HOSTILE) <= set(images[0].itertext())


def test_the_command_reports_on_either_kind_of_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    main(["demo", "--write", "."])
    for line, phrase in (
        ("survey.csv --items dishes.csv --by age", "age: under 40"),
        ("speeds.csv", "90% intervals"),
    ):
        assert main(["report", *line.split(), "-o", "page.html"]) == 0
        page = (tmp_path / "page.html").read_text(encoding="utf-8")
        for words in (
            "How the file was read",
            "The result",
            "ow sure it is",
            "What drives it",
            "How well it predicts",
            phrase,
        ):
            assert words in page


def test_what_the_data_cannot_give_is_said_on_the_page(tmp_path):
    precede.write_report(Orders([["a", "b"]]), tmp_path / "page.html")
    assert "Not shown: to hold one out" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_the_users_plot_settings_do_not_reach_the_page():
    with matplotlib.rc_context({"text.usetex": True}):
        (page := Page("a")).plot(lambda axes: axes.set_xlabel("50% & more_"), 1, "a plot")
        assert matplotlib.rcParams["text.usetex"]
    assert b">50% &amp; more_<" in base64.b64decode(page.html().split("base64,")[1].split('"')[0])
