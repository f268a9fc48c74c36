"""Choosing a scale and a penalty for the normal distribution, by its error on held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any

import numpy as np

from precede._runtime.arrays import Floats, Positions, batches
from precede.errors import LimitError
from precede.matrix.masking import Masking, canonical
from precede.matrix.models.gaussian import PENALTY, Gaussian
from precede.matrix.models.scales import Scale, reciprocal, relative_sds
from precede.tables.folds import FOLDS, fold_of

MOST_COLUMNS = 4000
# Validation uses a sample of the columns, as many as give the usual row this many cells.
SAMPLED_CELLS = 96
REPEATS = 100
STRONGER = (16.0, 64.0, 256.0)
WEAKER = (0.5, 0.03, 1e-4)
# Another choice must lower the squared error by this share, or the plainer one stands.
GAIN = 0.01
# A scale whose scores are this close to the plain ones, in mean square, is not worth trying.
LEAST_CHANGE = 0.01


@dataclass(frozen=True)
class Choice:
    """A way to fit the sample, with each fold's fit and the log of its held-out squared error."""

    scale: Scale
    penalty: float = PENALTY
    prior: Floats | None = None
    fits: Sequence[Gaussian] = field(default=(), repr=False)
    loss: float = np.inf


class Tuner:
    """A matrix with its columns in canonical order, a sample of it, and masked validation on that.

    `kernel` is a prior correlation between the columns, which is used if it helps.
    """

    def __init__(self, values: Floats, kernel: Floats | None = None, least_known: int = 1):
        check_width(values)
        self.rows, self.columns = canonical(values)
        self._values = values.take(self.columns, axis=1)
        self._kernel = None if kernel is None else kernel[np.ix_(self.columns, self.columns)]
        usual = np.median((~np.isnan(values[self.rows])).sum(axis=1))
        self.width = min(int(values.shape[1] * SAMPLED_CELLS / usual), values.shape[1])
        self.sample = np.ascontiguousarray(self._values[self.rows, : self.width])

        most = max(0.8 * min(usual, SAMPLED_CELLS), 1)
        counts = np.geomspace(1, most, int(np.log2(most)) + 1).round().astype(int)
        self.counts = sorted({least_known, *counts.tolist()})
        self.masking = Masking.draw(self.sample, self.counts, REPEATS)
        runs = self.masking.folds(len(self.sample)) if len(self.sample) >= FOLDS else ()
        self.folds = [(fold_of(len(self.sample)) != fold, run) for fold, run in runs]
        self._truth = np.nan_to_num(self.sample[self.masking.rows])

        plain = Scale.of(self.sample)
        self._weights = self.masking.hidden * (reciprocal(plain.sd) * relative_sds(plain.sd))
        self._plain, squares = self._fitted(Choice(plain))
        # A few odd rows would settle every choice, so each row's errors are put on a like scale.
        rows, levels = self.masking.rows, self.masking.levels
        sizes = _means(squares / (_means(squares, levels) + 1e-12), rows) + 0.3
        self._weights /= np.sqrt(sizes)[:, None]
        self._plain = replace(self._plain, loss=self._loss(squares / sizes))

    def errors(self, predicted: Floats, run: slice) -> Floats:
        """The weighted errors of predictions for a run of cases, and zero where none is due."""
        errors = predicted - self._truth[run]
        errors *= self._weights[run]
        return errors

    def best(self, kinds: Sequence[str] = ("plain",)) -> list[Choice]:
        """The best of the `kinds` of scale, tuned, then its rival: a plain or a transformed one."""
        plain, transformed = self._plain, []
        for scale in (Scale.of(self.sample, kind) for kind in kinds if kind != "plain"):
            change = np.nanmean((scale.scores(self.sample) - plain.scale.scores(self.sample)) ** 2)
            if change > LEAST_CHANGE or "plain" not in kinds:
                transformed.append(self._changed(plain, scale=scale))
        choices = [plain] * ("plain" in kinds) + sorted(transformed, key=lambda each: each.loss)[:1]
        first, *rivals = sorted(choices, key=lambda each: each.loss + GAIN * (each is not plain))
        if self._kernel is not None:
            first = self._better(first, prior=self._kernel[: self.width, : self.width])
        for penalties in (STRONGER, WEAKER):
            for penalty in penalties if first.penalty == PENALTY else ():
                if (first := self._better(first, penalty=penalty)).penalty != penalty:
                    break
        return [first, *rivals]

    def refit(self, choice: Choice) -> tuple[Scale, Gaussian]:
        """The scale of the whole matrix, and the distribution of its scores."""
        scale = Scale.of(self._values, choice.scale.kind)
        start = choice.fits[0] if choice.fits and self.width == len(self.columns) else None
        prior = None if choice.prior is None else self._kernel
        return scale, Gaussian.fit(scale.scores(self._values), choice.penalty, start, prior)

    def _better(self, choice: Choice, **change: Any) -> Choice:
        other = self._changed(choice, **change)
        return other if other.loss < choice.loss - GAIN else choice

    def _changed(self, choice: Choice, **change: Any) -> Choice:
        other, squares = self._fitted(replace(choice, **change))
        return replace(other, loss=self._loss(squares))

    def _fitted(self, choice: Choice) -> tuple[Choice, Floats]:
        """`choice` refitted, with EM starting from its old fits, and each case's squared error."""
        scores = choice.scale.scores(self.sample)
        shown, squares, fits = self.masking.shown(scores), np.zeros(len(self.masking.rows)), []
        for (kept, run), start in zip_longest(self.folds, choice.fits):
            fits.append(Gaussian.fit(scores[kept], choice.penalty, start, choice.prior))
            errors = self.errors(choice.scale.values(fits[-1].fill(shown[run])), run)
            squares[run] = np.einsum("ij,ij->i", errors, errors)
        return replace(choice, fits=fits), squares

    def _loss(self, squares: Floats) -> float:
        return float(np.log(np.bincount(self.masking.levels, squares) + 1e-12).mean())


def tuned(values: Floats, kernel: Floats | None = None) -> tuple[Scale, Gaussian]:
    """The plain scale of `values`, and the tuned distribution of their scores."""
    tuner = Tuner(values, kernel)
    (_, fit), back = tuner.refit(tuner.best()[0]), np.argsort(tuner.columns)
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


def _means(values: Floats, groups: Positions) -> Floats:
    """For each value, the mean of its group."""
    return np.bincount(groups, values)[groups] / np.bincount(groups)[groups]
