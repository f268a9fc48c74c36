import numpy as np
import pytest

from precede.matrix.models.scales import KINDS, Scale

VALUES = np.array(
    [[0, 0.5, -3, 100, 1500, 0.1], [0.2, np.nan, 0, 40, 900, 0.1], [1, 8, 5, 0, 3, 0.1]]
)


@pytest.mark.parametrize("kind", KINDS)
def test_scores_are_standard_and_map_back_to_the_values(kind):
    scale = Scale.of(VALUES, kind)
    scores = scale.scores(VALUES)
    np.testing.assert_allclose(np.nanmean(scores, axis=0), 0, atol=1e-12)
    np.testing.assert_allclose(np.nanstd(scores, axis=0), [1, 1, 1, 1, 1, 0])
    np.testing.assert_allclose(scale.values(scores), VALUES, atol=1e-9)


def test_logits_take_shares_percentages_and_higher_marks_and_leave_the_rest_plain():
    assert Scale.of(VALUES, "logits").anchors.tolist() == [1, 100, 0, 100, 10_000, 0]


def test_a_ceiling_that_is_no_power_of_ten_is_found():
    marks = 3000 / (1 + np.exp(np.random.default_rng(0).normal(0, 2, (200, 1))))
    assert Scale.of(marks, "logits").anchors.item() == pytest.approx(3000, rel=0.03)
