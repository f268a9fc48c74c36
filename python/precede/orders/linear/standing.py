"""Where each item stands with all else held level, for a leaderboard."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from precede._runtime.arrays import Floats
from precede.orders.linear.covariance import Sandwich
from precede.orders.linear.profiles import Profiles
from precede.tables.covariance import Covariance


@dataclass
class Standing:
    """From a fit that describes, for profiles that are the items."""

    sandwich: Sandwich
    items: Profiles
    start: Floats | float = 0.0
    """What the fit took as given of each item's score."""
    variances: Floats | float = 0.0
    """Those of that, for an item with no games."""

    @cached_property
    def scores(self) -> Floats:
        """Each item's, at no particular time."""
        return self.start + self.sandwich.fit.model.scores(self.items)

    def covariance(self) -> Covariance:
        """That of the `scores`."""
        found = self.sandwich.of(self.sandwich.fit.terms.rows(self.items))
        return found.plus(self.variances + np.zeros(len(self.scores)))
