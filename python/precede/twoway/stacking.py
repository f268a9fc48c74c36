"""The weights of `blend`'s members, from their errors on held-out rows."""

import numpy as np
import scipy

from precede.arrays import Flags, Floats, Positions
from precede.data.matrix import Matrix
from precede.gaps.tuning import GAIN, Choice, Tuner
from precede.twoway.members import NAMES, Members

# A second scale brings only the members that depend on it most.
RIVALS = ("ridge", "sharp", "sharp with ridge", "smooth with ridge")
# With too few rows to hold any out, these share the weight.
UNTESTED = ("ridge", "transposed")


def stack(tuner: Tuner, choices: list[Choice], sample: Matrix) -> Floats:
    """Weights by scale, member and count of known cells. At each count they sum to 1."""
    weights = np.zeros((len(choices), len(NAMES), len(tuner.counts)))
    if not tuner.folds:
        weights[0, np.isin(NAMES, UNTESTED)] = 1 / len(UNTESTED)
        return weights
    (scales, members), products = _products(tuner, choices, sample)
    # The least error at each count is the unit, and nearby counts are mixed in to steady it.
    products /= np.einsum("cmm->cm", products).min(axis=1)[:, None, None] + 1e-12
    steps = np.arange(len(products))
    products = np.tensordot(np.maximum(1 - np.abs(steps - steps[:, None]) / 2, 0), products, 1)

    def among(used: Flags) -> tuple[Floats, float]:
        found = np.zeros((len(products), len(used)))
        found[:, used] = [_simplex(each[used][:, used], len(sample.values)) for each in products]
        return found, np.log(np.einsum("cm,cmn,cn->c", found, products, found) + 1e-12).mean()

    found, loss = among(scales == 0)
    if len(choices) > 1 and (both := among(scales >= 0))[1] < loss - GAIN:
        found = both[0]
    weights[scales, members] = found.T
    return weights


def _products(tuner: Tuner, choices: list[Choice], sample: Matrix) -> tuple[Positions, Floats]:
    """Which members there are, and at each count the summed products of their errors."""
    trials = tuner.trials
    shown, products = sample.part(trials.rows).holding(trials.shown(sample.values)), []
    for fold, (kept, run) in enumerate(tuner.folds):
        errors, training, rows = {}, sample.part(kept), shown.part(run)
        for at, choice in enumerate(choices):
            members = Members.fit(training, choice.scale, choice.fits[fold], choice.penalty)
            for name, predicted in members.predict(rows, RIVALS if at else NAMES):
                errors[at, NAMES.index(name)] = tuner.errors(predicted, run)
        table = np.stack(list(errors.values()), axis=1)
        products.append(table @ table.swapaxes(1, 2))
    at_count = trials.levels == np.arange(len(tuner.counts))[:, None]
    return np.transpose(list(errors)), np.tensordot(at_count, np.vstack(products), 1)


def _simplex(products: Floats, rows: int) -> Floats:
    """The w that minimises w' `products` w, among weights that are not negative and sum to 1.

    It is the least point of u' products u - 2 sum(u) over u >= 0, rescaled. A ridge worth two of
    the `rows` spreads the weight over members that the trials can't tell apart.
    """
    errors = np.diag(products) + 1e-12
    ridged = products + np.diag(2 / rows * errors.min() + 1e-9 * errors)
    sizes = np.sqrt(np.diag(ridged))
    lower = np.linalg.cholesky(ridged / np.outer(sizes, sizes))
    weights = scipy.optimize.nnls(lower.T, np.linalg.solve(lower, 1 / sizes))[0] / sizes
    return weights / weights.sum()
