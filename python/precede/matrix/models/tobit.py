"""Censored cells, such as ">60", of which only a bound is known.

Their likelihood is Tobin's, "Estimation of Relationships for Limited Dependent Variables" (1958).
By expectation propagation each stands in as a noisier cell that has the same effect on the moments.
Here `means` and `sds` are those with which the other cells predict it.
"""

import numpy as np
import scipy

from precede._runtime.arrays import Floats

TAIL = 4
"""The degrees of freedom past a bound. Nothing is seen there, so they are few."""


def stand_ins(
    signs: Floats, bounds: Floats, means: Floats, sds: Floats, precisions: Floats
) -> tuple[Floats, Floats, Floats]:
    """Each one's score and weight, and the expected square of the noise, given its `precisions`."""
    z = (signs * (means - bounds) / sds).clip(-1e3, 8)
    hazards = np.sqrt(2 / np.pi) / scipy.special.erfcx(-z / np.sqrt(2))
    learned, noise = hazards * (z + hazards), 1 / (precisions * sds**2)
    weights = noise * learned / (1 - learned + noise * learned)
    return means + signs * sds / (z + hazards), weights, (1 - noise * hazards * z) / precisions


def quantiles(signs: Floats, ends: Floats, means: Floats, sds: Floats, share: float) -> Floats:
    """That of Student's t between two `ends`: each cell's own bound, and then its column's."""
    near, far = scipy.special.stdtr(TAIL, signs * (means - ends) / sds)
    beyond = far + (near - far) * (0.5 + signs * (0.5 - share))
    return means - signs * sds * scipy.special.stdtrit(TAIL, beyond + 1e-200)
