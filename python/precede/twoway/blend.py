"""The default method: both directions, weighed by their errors on held-out training rows."""

import numpy as np
import scipy

from precede.archive import State
from precede.arguments import check_choice
from precede.arrays import Floats, Positions
from precede.data.matrix import Matrix
from precede.estimator.matrix import MatrixMethod
from precede.gaps.gaussian import Gaussian
from precede.gaps.scales import KINDS, Scale
from precede.gaps.tuning import Choice, Tuner
from precede.registry import register
from precede.twoway.kernels import KernelRidge
from precede.twoway.members import FAMILIES, NAMES, Members
from precede.twoway.twostep import across_columns, across_rows, column_kernel

# With too few rows to hold any out, these share the weight.
UNTESTED = ("ridge", "transposed")


@register("blend")
class Blend(MatrixMethod):
    """A weighted mean of row ridge, nearest rows, transposed kernel ridge and two-step regression.

    Held-out error sets the weights, for each number of known cells, and decides whether to work in
    "plain" values, "logs" or "logits", unless `scale` names one. `chosen_` says what was chosen.

    >>> from precede.datasets.matrices import machine_scores
    >>> Blend(scale="logs").fit(machine_scores()).chosen_  # doctest: +ELLIPSIS
    'works in logs; weighs ...'
    """

    def __init__(self, scale: str = "auto"):
        self.scale = scale

    def learn(self, matrix: Matrix) -> None:
        automatic = check_choice("scale", self.scale, ("auto", *KINDS)) == "auto"
        tuner = Tuner(matrix.values, least_known=0 if matrix.row_features.size else 1)
        self.rows_, self.columns_, self.counts_ = tuner.rows, tuner.columns, np.array(tuner.counts)
        sample = matrix.part(self.rows_, self.columns_)
        choice = tuner.choose(KINDS if automatic else [self.scale], column_kernel(sample))
        self.scale_, self.weights_ = choice.scale, _weigh(tuner, choice, sample)
        scores = sample.holding(self.scale_.scores(sample.values))
        self.members_ = _members(scores, choice.refit(tuner.values), choice)
        self.extension_ = None
        if sample.column_features.size:
            self.extension_ = across_columns(sample, self._blended(sample))

    @property
    def chosen_(self) -> str:
        """One line on the scale and the weights."""
        self._check_fitted()
        weights = dict(zip(NAMES, self.weights_.mean(axis=0), strict=True))
        shares = {
            family: sum(map(weights.__getitem__, names)) for family, names in FAMILIES.items()
        }
        ranked = sorted(shares.items(), key=lambda share: -share[1])
        parts = ", ".join(f"{family} {share:.0%}" for family, share in ranked if share >= 0.005)
        scale = "plain values" if self.scale_.kind == "plain" else self.scale_.kind
        return f"works in {scale}; weighs {parts}"

    def fill(self, rows: Matrix) -> Floats:
        return self._blended(rows.part(slice(None), self.columns_))[:, np.argsort(self.columns_)]

    def extend(self, rows: Matrix, features: Floats) -> Floats:
        if self.extension_ is None:
            return super().extend(rows, features)
        return rows.values[:, self.columns_] @ self.extension_(features).T

    def get_state(self) -> State:
        described = self.members_.described
        return {
            "rows": self.rows_,
            "columns": self.columns_,
            "counts": self.counts_,
            "weights": dict(zip(NAMES, self.weights_.T, strict=True)),
            "scale": vars(self.scale_),
            "gaussian": self.members_.gaussian.to_state(),
            "described": described and [vars(described[0]), described[1].to_state()],
            "extension": self.extension_ and vars(self.extension_),
        }

    def set_state(self, state: State) -> None:
        self.rows_, self.columns_, self.counts_ = state["rows"], state["columns"], state["counts"]
        self.weights_ = np.column_stack([state["weights"][name] for name in NAMES])
        self.scale_ = Scale(**state["scale"])
        self.extension_ = state["extension"] and KernelRidge(**state["extension"])
        described = state["described"]
        described = described and (KernelRidge(**described[0]), Gaussian(**described[1]))
        sample = self.training_.part(self.rows_, self.columns_)
        scores = sample.holding(self.scale_.scores(sample.values))
        self.members_ = Members(
            scores, Gaussian(**state["gaussian"]), self.scale_.spread, described
        )

    def _blended(self, rows: Matrix) -> Floats:
        """The filled values of `rows`, whose columns are in canonical order."""
        known = ~np.isnan(rows.values)
        at, knots = np.log1p(known.sum(axis=1, keepdims=True)), np.log1p(self.counts_)
        weights = {
            name: np.interp(at, knots, each)
            for name, each in zip(NAMES, self.weights_.T, strict=True)
        }
        wanted = [name for name in NAMES if weights[name].any()]
        total = np.zeros(known.shape)
        for name, scores in self.members_.predict(
            rows.holding(self.scale_.scores(rows.values)), wanted
        ):
            total += weights[name] * self.scale_.values(scores)
        return np.where(known, rows.values, total)


def _members(scores: Matrix, gaussian: Gaussian, choice: Choice) -> Members:
    described = None
    if scores.row_features.size:
        regression, residuals = across_rows(scores, gaussian.fill(scores.values))
        size = np.sqrt(np.nanmean(residuals**2)) or 1
        described = regression, Gaussian.fit(residuals / size, choice.penalty, prior=choice.prior)
    return Members(scores, gaussian, choice.scale.spread, described)


def _weigh(tuner: Tuner, choice: Choice, sample: Matrix) -> Floats:
    """For each count of known cells, the members' weights with the least held-out squared error."""
    weights = np.zeros((len(tuner.counts), len(NAMES)))
    if not tuner.folds:
        return weights + np.isin(NAMES, UNTESTED) / len(UNTESTED)
    scores = sample.holding(choice.scale.scores(sample.values))
    shown = scores.part(tuner.trials.rows).holding(tuner.trials.shown(scores.values))
    products = []
    for (kept, run), gaussian in zip(tuner.folds, choice.fits, strict=True):
        predicted = dict(_members(scores.part(kept), gaussian, choice).predict(shown.part(run)))
        errors = np.stack(
            [tuner.errors(choice.scale.values(each), run) for each in predicted.values()], axis=1
        )
        products.append(errors @ errors.swapaxes(1, 2))
    present = [NAMES.index(name) for name in predicted]
    weights[:, present] = [
        _simplex(each) for each in _pooled(np.vstack(products), tuner.trials.levels)
    ]
    return weights


def _pooled(products: Floats, levels: Positions) -> Floats:
    """The products of errors at each count, with the nearby counts' mixed in to steady them."""
    steps = np.arange(levels.max() + 1)
    sums = np.tensordot(levels == steps[:, None], products, 1)
    sums /= np.einsum("lmm->lm", sums).min(axis=1)[:, None, None] + 1e-12
    return np.tensordot(np.maximum(1 - np.abs(steps - steps[:, None]) / 2, 0), sums, 1)


def _simplex(products: Floats) -> Floats:
    """The w that minimises w' `products` w, among weights that are not negative and sum to 1.

    It is the least point of u' products u - 2 sum(u) over u >= 0, rescaled.
    """
    sizes = np.sqrt(np.diag(products)) + 1e-6
    lower = np.linalg.cholesky(products / np.outer(sizes, sizes) + 1e-6 * np.eye(len(sizes)))
    weights = scipy.optimize.nnls(lower.T, np.linalg.solve(lower, 1 / sizes))[0] / sizes
    return weights / weights.sum()
