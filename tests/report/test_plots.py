import numpy as np
import pytest
from matplotlib.figure import Figure

import precede
from precede import Orders, plots
from precede.errors import DataError, ParameterError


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


def test_a_small_heat_map_carries_its_numbers_and_a_large_one_does_not(ax, survey):
    table = precede.create("BT").fit(survey).preference(survey.labels)
    assert not plots.preference(table, Figure().subplots()).texts
    texts = [text.get_text() for text in plots.preference(table.iloc[:2, :2], ax).texts]
    assert texts == [f"{chance:.0%}" for chance in table.to_numpy()[:2, :2].ravel()]


def test_labels_stay_text(ax):
    plots.leaderboard(precede.leaderboard(Orders([[r"$\frac{$", "50% & more_"]])), ax)
    ax.figure.draw_without_rendering()
    assert labels(ax) == [r"$\frac{$", "50% & more_"]


def test_what_is_not_there_to_plot_is_named(survey, ax):
    with pytest.raises(ParameterError, match="rmse"):
        plots.comparison(precede.compare("PC", survey), ax, measure="rmse")
    with pytest.raises(DataError, match="lacks 'cola'"):
        plots.rank_distribution(Orders([["tea", "milk"]]), ax, items=["cola"])
