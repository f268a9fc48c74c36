import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import precede
from precede.errors import DataError, DataWarning
from precede.matrix.models import kernel_ridge as kernels
from precede.matrix.models.kernel_ridge import Kernel, Smoother
from tests.matrix.examples import described, fitted, hidden, rms

MATRIX, ROWS, COLUMNS = described()
TRAIN = MATRIX.iloc[:48, :19]


def gram(attributes):
    features = pd.get_dummies(attributes, dtype=float)
    return features @ features.T + 1


@pytest.fixture(
    scope="module",
    params=[
        (name, kind) for name in ("two-step", "blend") for kind in ("attributes", "similarity")
    ],
    ids=str,
)
def model(request):
    name, kind = request.param
    tables = (ROWS, COLUMNS) if kind == "attributes" else (gram(ROWS), gram(COLUMNS))
    return fitted(name, TRAIN, **{f"row_{kind}": tables[0], f"column_{kind}": tables[1]})


@pytest.mark.parametrize(
    "block", [np.s_[48:, :19], np.s_[:48, 19:], np.s_[48:, 19:]], ids=["row", "column", "both"]
)
def test_a_new_row_or_column_is_predicted_with_nothing_measured(model, block):
    truth = MATRIX.iloc[block]
    assert rms(model.predict(truth * np.nan) - truth) < 0.35 * truth.std(axis=None)


def test_new_columns_get_intervals_that_cover_most_cells(model):
    truth = MATRIX.iloc[:, 19:]
    lower, upper = (each[truth.columns] for each in model.predict_interval(truth * np.nan))
    assert ((lower <= truth) & (truth <= upper)).mean(axis=None) > 0.8
    assert (upper - lower).max(axis=None) < 3 * truth.std(axis=None)


def test_known_cells_correct_what_the_attributes_miss():
    model, truth = fitted("two-step", MATRIX[:48], row_attributes=ROWS[["x"]]), MATRIX[48:]
    assert rms(model.predict(hidden(truth, 8)) - truth) < 0.2 * rms(
        model.predict(truth * np.nan) - truth
    )


@pytest.mark.parametrize("name", ["two-step", "blend"])
def test_an_empty_column_is_filled_from_its_attributes(name):
    filled = precede.complete(MATRIX.assign(c3=np.nan), name, column_attributes=COLUMNS)
    assert rms(filled["c3"] - MATRIX["c3"]) < 0.1


def test_tables_given_to_predict_equal_those_given_to_fit():
    blank, similar = MATRIX.iloc[48:] * np.nan, gram(COLUMNS)
    early = fitted("two-step", TRAIN, row_attributes=ROWS, column_similarity=similar)
    late = fitted(
        "two-step", TRAIN, row_attributes=ROWS[:48], column_similarity=similar.iloc[:19, :19]
    )
    found = late.predict(blank, row_attributes=ROWS[48:], column_similarity=similar[19:])
    pd.testing.assert_frame_equal(found, early.predict(blank))


def test_plain_arrays_are_matched_by_position():
    similar = np.exp(-np.abs(ROWS[["x"]].to_numpy() - ROWS["x"].to_numpy()))
    labelled = fitted(
        "two-step", MATRIX[:48], row_similarity=pd.DataFrame(similar, ROWS.index, ROWS.index)
    )
    plain = fitted("two-step", MATRIX[:48].to_numpy(), row_similarity=similar[:48, :48])
    found = plain.predict(np.full((12, 24), np.nan), row_similarity=similar[48:, :48])
    np.testing.assert_allclose(found, labelled.predict(MATRIX[48:] * np.nan), atol=1e-6)


def test_an_attribute_table_may_be_shuffled_and_hold_its_labels_in_a_column():
    shuffled = ROWS[::-1].reset_index()[["y", "index", "x", "kind"]]
    first, second = (
        fitted("two-step", TRAIN, row_attributes=each).predict(MATRIX.iloc[48:, :2])
        for each in (ROWS, shuffled)
    )
    pd.testing.assert_frame_equal(first, second)


def test_a_row_without_the_attributes_that_fit_had_is_named():
    with pytest.warns(DataWarning, match="'r48'"):
        fitted("two-step", TRAIN, row_attributes=ROWS[:48]).predict(MATRIX.iloc[48:, :3])


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"row_attributes": ROWS.drop("r5")}, "lacks 'r5'"),
        ({"row_attributes": np.ones((3, 2))}, "3 rows for 48"),
        ({"row_similarity": gram(ROWS).drop(columns="r5")}, "lacks 'r5'"),
        ({"row_similarity": gram(ROWS).assign(r5=np.nan)}, "no value for the pair"),
        ({"row_similarity": 1 - np.eye(48)}, "distances"),
    ],
)
def test_a_table_that_does_not_fit_is_refused(tables, message):
    with pytest.raises(DataError, match=message):
        fitted("two-step", TRAIN, **tables)


def test_tables_that_fit_never_saw_and_undescribed_columns_are_refused():
    model = fitted("two-step", TRAIN, column_attributes=COLUMNS[:19])
    with pytest.raises(DataError, match="no row_attributes"):
        model.predict(TRAIN, row_attributes=ROWS)
    with pytest.raises(DataError, match=r"'c19'.*describe it"):
        model.predict(MATRIX)


@pytest.mark.parametrize("reach", [0.0, 2.0])
def test_closed_form_leave_one_out_equals_refitting(reach):
    features, targets = np.hsplit(np.random.default_rng(0).normal(size=(15, 5)), [3])
    kernel = Kernel(features, reach)
    table = kernel(features) if reach else features @ features.T
    sizes, axes = np.linalg.eigh(table)
    roots = axes * np.sqrt(np.maximum(sizes, 0))
    ridge = Ridge(0.1 * roots.var(axis=0).sum() * len(roots))
    refits = [
        ridge.fit(np.delete(roots, at, 0), np.delete(targets, at, 0)).predict(roots[[at]])[0]
        for at in range(15)
    ]
    smoother = Smoother(kernel, features)
    np.testing.assert_allclose(smoother.held_out(targets, 0.1), refits, atol=1e-7)
    np.testing.assert_allclose(
        smoother.fit(targets, 0.1)(features), ridge.fit(roots, targets).predict(roots), atol=1e-7
    )


def test_past_the_landmarks_the_kernel_is_low_rank_and_still_follows_a_curve(monkeypatch):
    monkeypatch.setattr(kernels, "MOST_DENSE", 50)
    x = np.random.default_rng(0).uniform(-3, 3, (400, 1))
    smoother, penalty = kernels.tune(x, np.sin(2 * x), np.ones(x.shape, bool))
    assert len(smoother.kernel.landmarks) == 50
    assert rms(smoother.held_out(np.sin(2 * x), penalty) - np.sin(2 * x)) < 0.05


def test_it_beats_column_means_for_a_new_drug(data):
    davis, similarity = (
        pd.read_csv(data / "matrices" / f"{name}.csv", index_col=0)
        for name in ("davis", "davis-drug-similarity")
    )
    errors = []
    for fold in range(5):
        test = davis[fold::5]
        train = davis.drop(test.index)
        guess = fitted("two-step", train, row_similarity=similarity).predict(test * np.nan)
        errors.append(np.array([guess - test, train.mean() - test]))
    ours, means = map(rms, np.hstack(errors))
    assert ours < 0.98 * means
