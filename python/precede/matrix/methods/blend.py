"""The default method: both directions, weighed by their errors on held-out training rows.

The weighing is Breiman's "Stacked Regressions" (1996).
"""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from precede._runtime.arguments import check_choice
from precede._runtime.arrays import Flags, Floats
from precede._runtime.threads import SMALL, one_blas_thread
from precede.matrix.base import MatrixMethod
from precede.matrix.dataset import Matrix
from precede.matrix.methods.members import FAMILIES, NAMES, Members
from precede.matrix.methods.stacking import stack
from precede.matrix.methods.two_step import across_columns, column_kernel
from precede.matrix.models.kernel_ridge import KernelRidge
from precede.matrix.models.scales import KINDS
from precede.matrix.models.tuning import Tuner
from precede.model_files import State, restored
from precede.registry import register

_PAST_CEILING = 1.25
"""A new best score may pass an estimated ceiling a little."""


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
        vars(self).pop("_in_logs", None)
        with one_blas_thread(matrix.values.size <= SMALL):
            self._learn(matrix)

    def _learn(self, matrix: Matrix) -> None:
        automatic = check_choice("scale", self.scale, ("auto", *KINDS)) == "auto"
        tuner = Tuner(matrix.values, column_kernel(matrix), 0 if matrix.row_features.size else 1)
        self.rows_, self.columns_, self.counts_ = tuner.rows, tuner.columns, np.array(tuner.counts)
        training = matrix.part(self.rows_, self.columns_)
        choices = tuner.best(KINDS if automatic else [self.scale])
        weights = stack(tuner, choices, training.part(slice(None), slice(tuner.width)))
        self.parts_ = [
            (
                Members.fit(training, *tuner.refit(choice), choice.penalty),
                dict(zip(NAMES, each, strict=True)),
            )
            for choice, each in zip(choices, weights, strict=True)
            if each.any()
        ]
        self.extension_, self.chosen_ = None, self._choice()
        if training.column_features.size:
            self.extension_ = across_columns(training, self._blended(training))

    def _choice(self) -> str:
        """One line on the scale and the weights, averaged over the numbers of known cells."""
        scales = [
            (
                members.scale.kind.replace("plain", "plain values"),
                sum(map(np.mean, weights.values())),
            )
            for members, weights in self.parts_
        ]
        families = [
            (family, sum(weights[name].mean() for _, weights in self.parts_ for name in names))
            for family, names in FAMILIES.items()
        ]
        return f"works in {_shares(scales)}; weighs {_shares(families)}"

    def fill(self, rows: Matrix) -> Floats:
        with one_blas_thread(max(rows.values.size, self.training_.values.size) <= SMALL):
            filled = self._blended(rows.part(slice(None), self.columns_))
        filled = filled[:, np.argsort(self.columns_)]
        if self.scale == "auto" and (refuted := self._refuted(rows, filled)).any():
            filled[refuted] = self._in_logs.fill(rows.part(refuted))
        return filled

    def extend(self, rows: Matrix, features: Floats) -> Floats:
        if self.extension_ is None:
            return super().extend(rows, features)
        return rows.values[:, self.columns_] @ self.extension_(features).T

    def get_state(self) -> State:
        parts = [
            [{"scale": m.scale, "gaussian": m.gaussian, "described": m.described}, w]
            for m, w in self.parts_
        ]
        sample = {"rows": self.rows_, "columns": self.columns_, "counts": self.counts_}
        return sample | {"parts": parts, "extension": self.extension_}

    def set_state(self, state: State) -> None:
        self.rows_, self.columns_, self.counts_ = state["rows"], state["columns"], state["counts"]
        training = {"training": self.training_.part(self.rows_, self.columns_)}
        self.parts_ = [
            (restored(Members, each | training), weights) for each, weights in state["parts"]
        ]
        self.extension_ = restored(KernelRidge, state["extension"])
        self.chosen_ = self._choice()

    def _refuted(self, rows: Matrix, filled: Floats) -> Flags:
        """The rows, in a matrix of positive scores, that the chosen scale can't be right for.

        Those pass the ceiling of its logits, or come out negative. Logs have neither fault.
        """
        refuted = np.asarray((filled < 0).any(axis=1))
        for scale in (
            members.scale for members, _ in self.parts_ if members.scale.kind == "logits"
        ):
            ceilings = np.where(scale.anchors > 0, scale.anchors, np.inf)
            refuted |= (rows.values[:, self.columns_] > _PAST_CEILING * ceilings).any(axis=1)
        if refuted.any() and not (self.training_.values <= 0).any():
            return refuted & ~(rows.values <= 0).any(axis=1)
        return np.zeros_like(refuted)

    @cached_property
    def _in_logs(self) -> "Blend":
        return Blend(scale="logs").fit_arrays(self.training_)

    def _blended(self, rows: Matrix) -> Floats:
        """The filled values of `rows`, whose columns are in canonical order."""
        known, total = ~np.isnan(rows.values), np.zeros(rows.values.shape)
        at, knots = np.log1p(known.sum(axis=1, keepdims=True)), np.log1p(self.counts_)
        for members, by_count in self.parts_:
            weights = {name: np.interp(at, knots, each) for name, each in by_count.items()}
            for name, values in members.predict(
                rows, [name for name in weights if weights[name].any()]
            ):
                total += weights[name] * values
        return np.where(known, rows.values, self.parts_[0][0].hedged(rows, total))


def _shares(shares: Iterable[tuple[str, float]]) -> str:
    """Names with their shares, largest first. One that has it all needs no figure."""
    ranked = sorted((each for each in shares if each[1] >= 0.005), key=lambda each: -each[1])
    return ", ".join(f"{name} {share:.0%}" if len(ranked) > 1 else name for name, share in ranked)
