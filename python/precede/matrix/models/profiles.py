"""How alike columns are, going by their values in the training rows."""

import numpy as np
import scipy

from precede._runtime.arrays import Floats

NOISE = 0.01
MOST_ROWS = 500


def profile_kernel(centred: Floats) -> Floats:
    """exp(-d / 2) of the columns' mean absolute difference d, which one odd row can't dominate.

    In standard scores, two unrelated columns are about 1 apart.
    """
    profiles = centred[:MOST_ROWS].T.copy()
    distances = scipy.spatial.distance.pdist(profiles, "cityblock")
    kernel = scipy.spatial.distance.squareform(np.exp(distances / (-2 * profiles.shape[1])))
    np.fill_diagonal(kernel, 1 + NOISE)
    return kernel
