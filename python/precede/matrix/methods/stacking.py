"""The weights of `blend`'s members, from their errors on held-out rows."""

import numpy as np
import scipy

from precede._runtime.arrays import Floats, Positions
from precede.matrix.dataset import Matrix
from precede.matrix.methods.members import NAMES, Members
from precede.matrix.models.tuning import GAIN, Choice, Tuner

# A second scale brings only the members that depend on it most.
RIVALS = ("ridge", "sharp", "sharp with ridge", "smooth with ridge")
# With too few rows to hold any out, these share the weight.
UNTESTED = ("ridge", "transposed")
ROUNDS = 3


def stack(tuner: Tuner, choices: list[Choice], sample: Matrix) -> Floats:
    """Weights by scale, member and count of known cells. At each count they sum to 1."""
    weights = np.zeros((len(choices), len(NAMES), len(tuner.counts)))
    if not tuner.folds:
        weights[0, np.isin(NAMES, UNTESTED)] = 1 / len(UNTESTED)
        return weights
    (scales, members), errors = _errors(tuner, choices, sample)
    rows = len(sample.values)
    found, loss = _huber([each[scales == 0] for each in errors], rows)
    if len(choices) > 1 and (both := _huber(errors, rows))[1] < loss - GAIN:
        found = both[0]
    used = found.shape[1]  # the first scale's members come first
    weights[scales[:used], members[:used]] = found.T
    return weights


def _errors(tuner: Tuner, choices: list[Choice], sample: Matrix) -> tuple[Positions, list[Floats]]:
    """Which members there are, and for each count, their errors by member and hidden cell."""
    masking = tuner.masking
    shown, tables = sample.part(masking.rows).holding(masking.shown(sample.values)), []
    for fold, (kept, run) in enumerate(tuner.folds):
        errors, training, rows = {}, sample.part(kept), shown.part(run)
        for at, choice in enumerate(choices):
            members = Members.fit(training, choice.scale, choice.fits[fold], choice.penalty)
            for name, predicted in members.predict(rows, RIVALS if at else NAMES):
                errors[at, NAMES.index(name)] = tuner.errors(predicted, run)[masking.hidden[run]]
        tables.append(np.stack(list(errors.values())))
    table, levels = np.hstack(tables), np.repeat(masking.levels, masking.hidden.sum(axis=1))
    by_count = [table.compress(levels == at, axis=1) for at in range(len(tuner.counts))]
    return np.transpose(list(errors)), by_count


def _huber(errors: list[Floats], rows: int) -> tuple[Floats, float]:
    """Weights for each count by Huber's loss, and the mean log of the squared error they leave.

    This is reweighted least squares: a cell's square counts for less once its error is above the
    mean, so that a few wild cells don't set the weights for the rest.
    """
    steps = np.arange(len(errors))
    nearby = np.maximum(1 - np.abs(steps - steps[:, None]) / 2, 0)
    misses = [np.ones(1)] * len(errors)
    for _ in range(ROUNDS):
        shares = (miss.mean() / np.maximum(miss, miss.mean()) for miss in misses)
        products = np.array(
            [each * share @ each.T for each, share in zip(errors, shares, strict=True)]
        )
        # The least error at each count is the unit, and nearby counts are mixed in to steady it.
        products /= np.einsum("cmm->cm", products).min(axis=1)[:, None, None] + 1e-12
        weights = np.array([_simplex(each, rows) for each in np.tensordot(nearby, products, 1)])
        misses = [np.abs(mix @ each) + 1e-9 for mix, each in zip(weights, errors, strict=True)]
    return weights, float(np.log([np.mean(miss**2) for miss in misses]).mean())


def _simplex(products: Floats, rows: int) -> Floats:
    """The w that minimises w' `products` w, among weights that are not negative and sum to 1.

    It is the least point of u' products u - 2 sum(u) over u >= 0, rescaled. A ridge worth two of
    the `rows` spreads the weight over members that the cases can't tell apart.
    """
    errors = np.diag(products) + 1e-12
    ridged = products + np.diag(2 / rows * errors.min() + 1e-9 * errors)
    sizes = np.sqrt(np.diag(ridged))
    lower = np.linalg.cholesky(ridged / np.outer(sizes, sizes))
    weights = scipy.optimize.nnls(lower.T, np.linalg.solve(lower, 1 / sizes))[0] / sizes
    return weights / weights.sum()
