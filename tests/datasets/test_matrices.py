import pytest

from precede.datasets import low_rank_matrix, machine_scores


def test_noise_and_gaps_are_laid_over_one_product():
    truth, matrix = low_rank_matrix(200, 50, noise=0), low_rank_matrix(200, 50, noise=0.5, gaps=0.3)
    assert (matrix - truth).std(axis=None) == pytest.approx(0.5, rel=0.03)
    assert matrix.isna().mean(axis=None) == pytest.approx(0.3, abs=0.02)


def test_the_sample_is_the_same_each_time_and_its_gaps_hide_true_cells():
    sample = machine_scores()
    assert sample.equals(machine_scores(gaps=0).where(sample.notna()))
    assert sample.isna().any(axis=None) and sample.count(axis=1).min() >= 6
