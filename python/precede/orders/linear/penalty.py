"""What a fit adds to its loss, to hold in the coefficients that the data leave open."""

from dataclasses import dataclass

import numpy as np

from precede._runtime.arrays import Floats


@dataclass(frozen=True)
class Penalty:
    """A ridge: half of each coefficient's square, times its cell of `diagonal`.

    A subclass may tie coefficients together. `diagonal` then only guides the search.
    """

    diagonal: Floats

    def at(self, coefficients: Floats) -> tuple[float, Floats]:
        """The penalty and its gradient."""
        gradient = self.times(coefficients)
        return float(np.vdot(coefficients, gradient)) / 2, gradient

    def times(self, step: Floats) -> Floats:
        """Its Hessian times a step."""
        return self.diagonal * step
