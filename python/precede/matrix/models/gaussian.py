"""Rows as draws from one normal distribution: its fit around gaps, and what it expects in them.

The fit is the EM algorithm of Dempster, Laird and Rubin (1977), with a ridge.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from precede import _core
from precede._runtime.arrays import Flags, Floats, batches

PENALTY = 4.0
# A step of EM costs about the cube of the width, so a wide matrix gets fewer.
FEWEST_STEPS, MOST_STEPS, MOST_WORK = 2, 60, 1e10
TOLERANCE = 0.01


def solve_blocks(matrix: Floats, chosen: Flags, right: Floats) -> Floats:
    """For each row, inv(matrix[c, c]) right[c] in its chosen columns c, and zero elsewhere."""
    arrays: Iterator[Any] = map(np.ascontiguousarray, (matrix, chosen, right))
    return _core.block_solve(*arrays).reshape(chosen.shape)


@dataclass(frozen=True)
class Gaussian:
    """A normal distribution over rows. Any positive definite kernel will do as its covariance.

    With covariance K and precision P, the gaps g of a centred row with known cells k have

        mean      K[g, k] inv(K[k, k]) x[k]              = -inv(P[g, g]) P[g, k] x[k]
        variance  K[g, g] - K[g, k] inv(K[k, k]) K[k, g] =  inv(P[g, g])

    and each row takes whichever side has the smaller block to invert.
    """

    mean: Floats
    covariance: Floats

    @classmethod
    def fit(
        cls,
        scores: Floats,
        penalty: float = PENALTY,
        start: Self | None = None,
        prior: Floats | None = None,
    ) -> Self:
        """The most probable distribution of standard `scores`, by EM if they have gaps.

        The `prior` covariance is worth `penalty` rows. By default it is the identity, and without
        gaps `fill` is then ridge regression with that penalty.
        """
        count, width = scores.shape
        prior = np.eye(width) if prior is None else prior
        if not np.isnan(scores).any():
            return cls._estimate(scores.sum(axis=0), scores.T @ scores, count, penalty, prior)
        if start is None:
            # Scores in a row tend to rise and fall together, so start from a correlation of 1/2.
            start = cls(np.zeros(width), (np.eye(width) + 1) / 2)
            # Among many columns, a row's filled values vouch for themselves, and early mistakes
            # would stay. A penalty that starts high and falls lets them go.
            halvings = max(int(np.log2(width / PENALTY)), 0)
            for strong in np.geomspace(width, PENALTY, halvings, endpoint=False).clip(penalty):
                start = cls._estimate(*start._expected_sums(scores), count, strong, prior)
        ahead = last = start
        run = 0
        for _ in range(int(np.clip(MOST_WORK / width**3, FEWEST_STEPS, MOST_STEPS))):
            fitted = cls._estimate(*ahead._expected_sums(scores), count, penalty, prior)
            if fitted._is_near(last):
                break
            # Plain EM crawls where most cells are gaps. Nesterov's momentum cuts the steps needed
            # to about their square root, and starts afresh when it overshoots.
            run += 1
            ahead = fitted._beyond(last, (run - 1) / (run + 2))
            if not ahead._is_proper(0.05 * penalty / (count + penalty)):
                ahead, run = fitted, 0
            last = fitted
        return fitted

    def fill(self, rows: Floats, means: Floats | None = None) -> Floats:
        """`rows` with the expected value in each gap. With `means`, each row has its own."""
        means = self.mean if means is None else means
        known = ~np.isnan(rows)
        centred = np.where(known, rows - means, 0)
        by_gaps = self._by_gaps(known)
        expected = np.zeros(rows.shape)
        if not by_gaps.all():
            expected = solve_blocks(self.covariance, known & ~by_gaps, centred) @ self.covariance
        if by_gaps.any():
            expected -= solve_blocks(self._precision, ~known & by_gaps, centred @ self._precision)
        expected += means
        return np.where(known, rows, expected)

    def variances(self, known: Flags) -> Floats:
        """The variance left in each gap, once each row's `known` cells are given."""
        known = np.ascontiguousarray(known)
        by_gaps, kernel = self._by_gaps(known), self.covariance
        explained = _core.block_quadratic_forms(kernel, known & ~by_gaps, kernel)
        left = np.diag(kernel) - explained.reshape(known.shape)
        if by_gaps.any():
            identity = np.eye(len(kernel))
            own = _core.block_quadratic_forms(self._precision, ~known & by_gaps, identity)
            left = np.where(by_gaps, own.reshape(known.shape), left)
        return np.where(known, 0, np.maximum(left, 0))

    def misfits(self, rows: Floats) -> Floats:
        """The squared Mahalanobis distance of each row's known cells from their mean."""
        known = ~np.isnan(rows)
        if self._by_gaps(known).any():
            centred = self.fill(rows) - self.mean
            return np.einsum("ij,ij->i", centred @ self._precision, centred)
        centred = np.where(known, rows - self.mean, 0)
        return np.einsum("ij,ij->i", solve_blocks(self.covariance, known, centred), centred)

    def log_determinants(self, known: Flags) -> Floats:
        """For each row, the log of the determinant of its `known` cells' covariance."""
        known = np.ascontiguousarray(known)
        by_gaps = self._by_gaps(known)
        logs = _core.block_log_determinants(self.covariance, known & ~by_gaps)
        if by_gaps.any():  # det K[k, k] = det K det P[g, g]
            logs += _core.block_log_determinants(self._precision, ~known & by_gaps)
            logs[by_gaps[:, 0]] += np.linalg.slogdet(self.covariance)[1]
        return logs

    def ridged(self, ridge: float) -> Self:
        """The same, with independent noise of variance `ridge` in each column."""
        covariance = self.covariance.copy()
        covariance.flat[:: len(covariance) + 1] += ridge
        return type(self)(self.mean, covariance)

    @cached_property
    def _precision(self) -> Floats:
        inverse = np.linalg.inv(self.covariance)
        return (inverse + inverse.T) / 2

    def _by_gaps(self, known: Flags) -> Flags:
        """A column that flags the rows that use the precision: none, unless it repays its cost."""
        width = known.shape[1]
        counts = known.sum(axis=1, keepdims=True, dtype=float)
        savings = np.maximum(counts**3 - (width - counts) ** 3, 0)
        return (savings > 0) & (savings.sum() > 20 * width**3 + 1e7)

    def _expected_sums(self, scores: Floats) -> tuple[Floats, Floats]:
        """The E step: the sum of the rows, and of their outer products."""
        kernel = self.covariance
        sums, products = np.zeros_like(self.mean), np.zeros_like(kernel)
        for batch in batches(*scores.shape):
            filled, known = self.fill(scores[batch]), ~np.isnan(scores[batch], order="C")
            sums += filled.sum(axis=0)
            products += filled.T @ filled
            by_gaps = self._by_gaps(known)[:, 0]
            if by_gaps.any():
                inverses = _core.block_inverse_sum(self._precision, ~known[by_gaps])
                products += inverses.reshape(kernel.shape)
            if not by_gaps.all():
                inverses = _core.block_inverse_sum(kernel, known[~by_gaps]).reshape(kernel.shape)
                products += (~by_gaps).sum() * kernel - kernel @ inverses @ kernel
        return sums, (products + products.T) / 2

    @classmethod
    def _estimate(
        cls, sums: Floats, products: Floats, count: int, penalty: float, prior: Floats
    ) -> Self:
        """The M step, which uses up `products`."""
        mean = sums / count
        products -= np.outer(sums, mean)
        products += penalty * prior
        products /= count + penalty
        return cls(mean, products)

    def _beyond(self, last: Self, share: float) -> Self:
        return type(self)(
            self.mean + share * (self.mean - last.mean),
            self.covariance + share * (self.covariance - last.covariance),
        )

    def _is_proper(self, least_variance: float) -> bool:
        try:
            np.linalg.cholesky(self.ridged(-least_variance).covariance)
        except np.linalg.LinAlgError:
            return False
        return True

    def _is_near(self, other: Self) -> bool:
        # By the precision, which still tells small variances apart when the fit is nearly exact.
        change = self._precision - other._precision
        return bool(np.linalg.norm(change) < TOLERANCE * np.linalg.norm(self._precision))
