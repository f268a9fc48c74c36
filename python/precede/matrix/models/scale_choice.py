"""Plain values, logs or logits: whichever gives the cells the most leave-one-out likelihood."""

from collections.abc import Sequence

import numpy as np
import scipy

from precede._runtime.arrays import Floats, Positions
from precede.matrix.models.known import Known
from precede.matrix.models.low_rank import TAIL, Factorisation, quick_sweeps
from precede.matrix.models.ranges import Ranges
from precede.matrix.models.scales import KINDS, LOGITS

CELLS_TO_CHOOSE, FEWEST_CELLS = 20, 4000
"""The choice goes by the first rows, which give a column about this many cells."""
FEWEST_SWEEPS = 6
PRIOR = np.array([-2.0, 0.0, -4.0])
"""The log odds of each kind. With little to go by, scores vary in proportion."""
WIDE = 5
WHEN_WIDE, WHEN_NARROW = np.array([-0.07, 0, -0.035]), np.array([0, -0.07, -0.035])
"""Log odds for each cell. A near tie goes to logs if the usual column spans a `WIDE` ratio."""
SWITCH = 4
SWITCH_PER_CELL = np.array([[0, 0.4, 0.1], [0.4, 0, 0.1], [0.1, 0.1, 0]])
"""What a column must gain to leave the others' kind, since that bends its relation to them."""


def choose_kinds(
    known: Known, cells: Floats, ranges: Ranges, names: Sequence[str]
) -> Positions | int:
    """Each column's place in `KINDS`: the best of `names` for the whole matrix, as a rule."""
    kinds = np.array([KINDS.index(name) for name in names])
    if len(kinds) == 1 or (ranges.least < 0).all():
        return int(kinds[0])
    later = np.arange(len(cells)) >= max(CELLS_TO_CHOOSE * known.shape[1], FEWEST_CELLS)
    known, cells = known.without(later, cells)
    likelihoods = np.array([_log_likelihoods(known, cells, ranges, kind) for kind in kinds])
    is_wide = np.mean(ranges.most > WIDE * ranges.least_positive) > 0.5
    priors = PRIOR + len(cells) * (WHEN_WIDE if is_wide else WHEN_NARROW)
    best = np.argmax(likelihoods.sum(axis=1) + priors[kinds])
    if kinds[best] != LOGITS:  # one column is too little to place a ceiling by
        likelihoods[np.ix_(kinds == LOGITS, np.isinf(ranges.bounds[1]))] = -np.inf
    likelihoods[best] += SWITCH
    likelihoods -= np.outer(SWITCH_PER_CELL[kinds[best], kinds], known.by_column)
    return kinds[likelihoods.argmax(axis=0)]


def _log_likelihoods(known: Known, cells: Floats, ranges: Ranges, kind: int) -> Floats:
    """Each column's, as densities of the values themselves, so that all scales compete alike.

    A value at which cells pile up is censored: as in a tobit model, it counts as the whole tail.
    """
    scale = ranges.scale(kind, known, cells).part(known.columns)
    sweeps = max(quick_sweeps(known), FEWEST_SWEEPS)
    errors, sds = Factorisation(known, scale.scores(cells), sweeps).leave_one_out()
    ratios = errors / sds
    logs = _log_density(ratios) - np.log(sds) + scale.log_slopes(cells)
    for piled, limit, side in (
        (ranges.at_least, ranges.least, 1),
        (ranges.at_most, ranges.most, -1),
    ):
        at = piled[known.columns] & (cells == limit[known.columns])
        logs[at] = np.log(scipy.special.stdtr(TAIL, side * ratios[at]) + 1e-300)
    return known.column_sums(logs) * (ranges.least < ranges.most)


def _log_density(ratios: Floats) -> Floats:
    """That of Student's t with `TAIL` degrees of freedom."""
    return (
        -(TAIL + 1) / 2 * np.log1p(ratios**2 / TAIL)
        - np.log(TAIL) / 2
        - scipy.special.betaln(0.5, TAIL / 2)
    )
