"""The predictors that `blend` weighs."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import scipy

from precede._runtime.arrays import Floats
from precede.matrix.dataset import Matrix
from precede.matrix.methods.two_step import across_rows, column_kernel
from precede.matrix.models.gaussian import Gaussian
from precede.matrix.models.kernel_ridge import KernelRidge
from precede.matrix.models.neighbours import Neighbourhood, Ranks
from precede.matrix.models.scales import Scale, relative_sds

# The noise in the Gaussian processes over rows, as a share of the signal.
NOISES = {"sharp": 0.02, "smooth": 0.7}
TRANSPOSED_NOISE = 0.01
MOST_PROFILE_ROWS = 500
# The prior odds that a row is odd, and the degrees of freedom of the test for it.
ODD_ROWS, TAIL = 0.05, 8

_NEAREST = [*NOISES, *(f"ranked {name}" for name in NOISES)]
FAMILIES = {
    "column means": ["means"],
    "row ridge": ["ridge"],
    "nearest rows": _NEAREST,
    "ridge around nearest rows": [f"{name} with ridge" for name in _NEAREST],
    "transposed": ["transposed"],
    "attributes": ["row features", "row features with ridge", "column features"],
}
NAMES = [name for names in FAMILIES.values() for name in names]


@dataclass(frozen=True)
class Members:
    """The predictors that some training rows give on one scale."""

    training: Matrix
    scale: Scale
    gaussian: Gaussian
    described: tuple[KernelRidge, Gaussian] | None = None
    """The regression on the rows' features, and the distribution of its residuals."""

    @classmethod
    def fit(cls, training: Matrix, scale: Scale, gaussian: Gaussian, penalty: float) -> Self:
        """The members around a fitted distribution. `penalty` is the one that it took."""
        if not training.row_features.size:
            return cls(training, scale, gaussian)
        scores = scale.scores(training.values)
        regression, residuals = across_rows(training.holding(scores), gaussian.fill(scores))
        size = np.sqrt(np.nanmean(residuals**2)) or 1
        return cls(training, scale, gaussian, (regression, Gaussian.fit(residuals / size, penalty)))

    def predict(self, rows: Matrix, wanted: Collection[str]) -> Iterator[tuple[str, Floats]]:
        """The name and the predictions of each `wanted` member that this matrix has."""
        scores = self.scale.scores(rows.values)
        for name, guess, around in self._guesses(scores, rows.row_features, wanted):
            if name in wanted:
                yield name, self.scale.values(guess)
            # A guess at whole rows, corrected by how the known cells differ from it.
            if f"{name} with ridge" in wanted:
                yield f"{name} with ridge", self.scale.values(around.fill(scores, guess))

    def hedged(self, rows: Matrix, blended: Floats) -> Floats:
        """`blended`, moved up to half way to a cautious guess in rows that look like no others.

        Regression goes far wrong on a row that breaks the correlations, and the cases hold too
        few such rows to show it. The cautious guess is the row's neighbours plus its mean offset.
        """
        scores = self.scale.scores(rows.values)
        odds = self._odds_of_odd(scores)
        if (odd := (odds > 1e-3) & ~rows.blank).any():
            near = self._ranks.near(scores[odd], [NOISES["sharp"]])
            guess = self.gaussian.mean + near.combine(near.weights[0], self._centred)
            guess += np.nanmean(scores[odd] - guess, axis=1, keepdims=True)
            shares = odds[odd, None] / (1 + odds[odd, None]) / 2
            blended[odd] += shares * (self.scale.values(guess) - blended[odd])
        return blended

    def _odds_of_odd(self, scores: Floats) -> Floats:
        """The posterior odds that each row is odd. Under Student's t, size alone is not odd."""
        known = ~np.isnan(scores)
        power = TAIL + known.sum(axis=1)
        usual, odd = (
            each.log_determinants(known) + power * np.log1p(each.misfits(scores) / TAIL)
            for each in (self.gaussian, self._noisy)
        )
        return ODD_ROWS * np.exp(np.minimum((usual - odd) / 2, 50))

    def _guesses(
        self, scores: Floats, features: Floats, wanted: Collection[str]
    ) -> Iterator[tuple[str, Floats, Gaussian]]:
        """Guesses at the rows' scores, each with the distribution of what it misses."""
        gaussian = self.gaussian
        yield "means", np.broadcast_to(gaussian.mean, scores.shape), gaussian
        if "ridge" in wanted:
            yield "ridge", gaussian.fill(scores), gaussian
        for prefix in ("", "ranked "):
            noises = {
                prefix + name: noise
                for name, noise in NOISES.items()
                if any(each.startswith(prefix + name) for each in wanted)
            }
            if noises:
                space = self._ranks if prefix else self._neighbourhood
                near = space.near(scores, list(noises.values()))
                for name, weights in zip(noises, near.weights, strict=True):
                    yield name, gaussian.mean + near.combine(weights, self._centred), gaussian
        if "transposed" in wanted:
            yield "transposed", self._transposed.fill(scores), gaussian
        if self.described:
            yield "row features", self.described[0](features), self.described[1]
        if "column features" in wanted and self._column_features:
            yield "column features", self._column_features.fill(scores), gaussian

    @cached_property
    def _neighbourhood(self) -> Neighbourhood:
        return Neighbourhood.of(self.scale.scores(self.training.values), self.gaussian)

    @cached_property
    def _noisy(self) -> Gaussian:
        """The distribution of odd rows, which have as much noise again as there is variance."""
        return self.gaussian.ridged(1)

    @cached_property
    def _ranks(self) -> Ranks:
        return Ranks(self._neighbourhood)

    @cached_property
    def _centred(self) -> Floats:
        return self._neighbourhood.filled - self.gaussian.mean

    @cached_property
    def _transposed(self) -> Gaussian:
        """Kernel ridge with the columns as examples, each described by its training values.

        The kernel is exp(-d / 2) of the columns' mean absolute difference d, which one odd row
        can't dominate. Two unrelated columns are about 1 apart.
        """
        sds, distance = relative_sds(self.scale.sd), scipy.spatial.distance
        profiles = (self._centred[:MOST_PROFILE_ROWS] * sds).T.copy()
        kernel = distance.squareform(
            np.exp(distance.pdist(profiles, "cityblock") / (-2 * profiles.shape[1]))
        )
        np.fill_diagonal(kernel, 1 + TRANSPOSED_NOISE)
        kernel /= sds
        kernel /= sds[:, None]
        return Gaussian(self.gaussian.mean, kernel)

    @cached_property
    def _column_features(self) -> Gaussian | None:
        kernel = column_kernel(self.training)
        return None if kernel is None else Gaussian(self.gaussian.mean, kernel)
