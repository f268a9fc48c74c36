"""Choosing a scale and a penalty for the normal distribution, by its error on held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any

import numpy as np

from precede.arrays import Floats
from precede.errors import LimitError
from precede.gaps.gaussian import PENALTY, Gaussian, batches
from precede.gaps.scales import Scale, moments, per
from precede.gaps.trials import FOLDS, Trials, canonical

MOST_COLUMNS = 4000
REPEATS = 120
STRONGER = (16.0, 64.0, 256.0)
WEAKER = (0.5, 0.03, 1e-4)
# Another choice must lower the squared error by this share, or the plainer one stands.
GAIN = 0.01


@dataclass(frozen=True)
class Choice:
    """A scale, a penalty and a prior, with each fold's fit and the squared error at each count."""

    scale: Scale
    penalty: float = PENALTY
    prior: Floats | None = None
    fits: Sequence[Gaussian] = ()
    errors: Floats = field(default_factory=lambda: np.zeros(0))

    def refit(self, values: Floats) -> Gaussian:
        """The distribution of the scores of all `values`."""
        start = self.fits[0] if self.fits else None
        return Gaussian.fit(self.scale.scores(values), self.penalty, start, self.prior)


class Tuner:
    """A sample of a matrix, in canonical order, and trials on it at few to most cells known."""

    def __init__(self, values: Floats, least_known: int = 1):
        check_width(values)
        self.rows, self.columns = canonical(values)
        self.values = np.ascontiguousarray(values[:, self.columns])
        self.sample = self.values[self.rows]
        most = max(0.8 * np.median((~np.isnan(self.sample)).sum(axis=1)), 1)
        counts = np.geomspace(1, most, int(np.log2(most)) + 1).round().astype(int)
        self.counts = sorted({least_known, *counts.tolist()})
        self.trials = Trials.draw(self.sample, self.counts, REPEATS)
        self.folds = list(self.trials.folds(len(self.sample))) if len(self.sample) >= FOLDS else []
        # Errors are in the columns' standard deviations, whatever the scale.
        self._units = self.trials.hidden * per(moments(self.values)[1])
        self._truth = np.nan_to_num(self.sample[self.trials.rows])

    def errors(self, predicted: Floats, run: slice) -> Floats:
        """The errors of predictions for a run of trials, and zero in cells that aren't hidden."""
        errors = predicted - self._truth[run]
        errors *= self._units[run]
        return errors

    def choose(self, kinds: Sequence[str], kernel: Floats | None = None) -> Choice:
        """The best of the `kinds` of scale, whether `kernel` is a better prior, and the penalty."""
        first, *others = (Scale.of(self.values, kind) for kind in kinds)
        best = self._tried(Choice(first))
        for scale in others:
            if scale.anchors.any():
                best = self._better(best, scale=scale)
        if kernel is not None:
            best = self._better(best, prior=kernel)
        for penalties in (STRONGER, WEAKER):
            for penalty in penalties if best.penalty == PENALTY else ():
                if (best := self._better(best, penalty=penalty)).penalty != penalty:
                    break
        return best

    def _better(self, best: Choice, **change: Any) -> Choice:
        """`best` with the change made, if that lowers the geometric mean of its errors."""
        other = self._tried(replace(best, **change))
        return other if np.log(other.errors / best.errors).mean() < -GAIN else best

    def _tried(self, choice: Choice) -> Choice:
        """`choice` with its own fits and errors. EM starts from the fits that it had."""
        scores = choice.scale.scores(self.sample)
        shown, squares, fits = self.trials.shown(scores), np.zeros(len(self.trials.rows)), []
        for (kept, run), start in zip_longest(self.folds, choice.fits):
            fits.append(Gaussian.fit(scores[kept], choice.penalty, start, choice.prior))
            errors = self.errors(choice.scale.values(fits[-1].fill(shown[run])), run)
            squares[run] = np.einsum("ij,ij->i", errors, errors)
        errors = np.bincount(self.trials.levels, squares).astype(float) + 1e-12
        return replace(choice, fits=fits, errors=errors)


def tuned(values: Floats, kernel: Floats | None = None) -> tuple[Scale, Gaussian]:
    """The plain scale of `values`, and the tuned distribution of their scores."""
    tuner = Tuner(values)
    prior = None if kernel is None else kernel[np.ix_(tuner.columns, tuner.columns)]
    fit, back = tuner.choose(["plain"], prior).refit(tuner.values), np.argsort(tuner.columns)
    return Scale.of(values), Gaussian(fit.mean[back], fit.covariance[np.ix_(back, back)])


def imputed(values: Floats) -> Floats:
    """`values` with each gap filled from a tuned normal distribution."""
    if not np.isnan(values).any():
        return values
    (scale, gaussian), filled = tuned(values), values.copy()
    for batch in batches(*values.shape):
        expected = scale.values(gaussian.fill(scale.scores(values[batch])))
        np.copyto(filled[batch], expected, where=np.isnan(values[batch]))
    return filled


def check_width(values: Floats) -> None:
    """Refuse a matrix whose columns' covariance would take too long to work with."""
    if values.shape[1] > MOST_COLUMNS:
        raise LimitError(
            f"the matrix has {values.shape[1]:,} columns, and the limit for this is "
            f"{MOST_COLUMNS:,}: transpose it, or work on some of its columns"
        )
