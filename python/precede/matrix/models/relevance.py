"""Features as a forest would see them: by rank, and weighted by how much they tell."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from precede._runtime.arrays import Floats, batches

KNOTS, BINS = 33, 5


@dataclass(frozen=True)
class RankedFeatures:
    """Ranks tame long tails, and the weights keep idle features from blurring a distance."""

    quantiles: Floats
    weights: Floats

    @classmethod
    def fit(cls, features: Floats, targets: Floats) -> Self:
        """Each feature's weight is its correlation ratio with the `targets`, over bins of ranks."""
        ranks = cls(np.quantile(features, np.linspace(0, 1, KNOTS), axis=0), np.ones(1))
        bins, centred = (ranks(features) * BINS).astype(int), targets - targets.mean(axis=0)
        explained = sum(
            ((inside.T @ centred) ** 2).sum(axis=1) / np.maximum(inside.sum(axis=0), 1)
            for inside in (bins == at for at in range(BINS))
        )
        return cls(ranks.quantiles, np.divide(explained, np.sum(centred**2) or 1))

    def __call__(self, features: Floats) -> Floats:
        sides = [
            np.sign(features[batch, None] - self.quantiles).mean(axis=1)
            for batch in batches(len(features), self.quantiles.size)
        ]
        return (np.vstack(sides) + 1) / 2 * self.weights
