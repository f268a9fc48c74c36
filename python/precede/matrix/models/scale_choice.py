"""Plain values, logs or logits: whichever gives the cells the most leave-one-out likelihood."""

from collections.abc import Sequence

import numpy as np
import scipy

from precede._runtime.arrays import Floats, Positions
from precede.matrix.models.known import Known
from precede.matrix.models.low_rank import TAIL, Factorisation, quick_sweeps
from precede.matrix.models.ranges import Ranges
from precede.matrix.models.scales import KINDS, Scale

CELLS_TO_CHOOSE, FEWEST_CELLS = 20, 4000
"""The choice goes by the first rows, which give a column about this many cells."""
PRIOR = np.array([-2.0, 0.0, -4.0])
"""The log odds of each kind. With little to go by, scores vary in proportion."""
WIDE = 5
WHEN_WIDE, WHEN_NARROW = np.array([-0.07, 0, -0.035]), np.array([0, -0.07, -0.035])
"""Log odds for each cell. A near tie goes to logs if the usual column spans a `WIDE` ratio."""
SWITCH, SWITCH_PER_CELL = 10, 0.4
"""What a column must gain to leave the others' kind, since that bends its relation to them."""


def on_best_scale(
    known: Known, cells: Floats, ranges: Ranges, names: Sequence[str]
) -> tuple[Scale, Factorisation]:
    """The factorisation on the best of some kinds of scale: as a rule, one for the whole matrix."""

    def started(kinds: Positions | int, known: Known, cells: Floats) -> tuple[Scale, Factorisation]:
        scale = ranges.scale(kinds, known, cells)
        scores = scale.part(known.columns).scores(cells)
        return scale, Factorisation(known, scores).run(2 * quick_sweeps(known))

    kinds = np.array([KINDS.index(name) for name in names])
    if len(kinds) == 1 or (ranges.least < 0).all():
        scale, fit = started(kinds[0], known, cells)
        return scale, fit.run()
    later = np.arange(len(cells)) >= max(CELLS_TO_CHOOSE * known.shape[1], FEWEST_CELLS)
    first, values = known.without(later, cells)
    trials = [started(kind, first, values) for kind in kinds]
    likelihoods = np.array([_log_likelihoods(values, ranges, *each) for each in trials])
    is_wide = np.mean(ranges.most > WIDE * ranges.least_positive) > 0.5
    priors = PRIOR + len(values) * (WHEN_WIDE if is_wide else WHEN_NARROW)
    best = np.argmax(likelihoods.sum(axis=1) + priors[kinds])
    likelihoods[best] += np.maximum(SWITCH, SWITCH_PER_CELL * first.by_column)
    chosen = likelihoods.argmax(axis=0)
    is_tried = (chosen == best).all() and not later.any()
    scale, fit = trials[best] if is_tried else started(kinds[chosen], known, cells)
    return scale, fit.run()


def _log_likelihoods(cells: Floats, ranges: Ranges, scale: Scale, fit: Factorisation) -> Floats:
    """Each column's, as densities of the values themselves, so that all scales compete alike.

    A value at which cells pile up is censored: as in a tobit model, it counts as the whole tail.
    """
    known, (errors, sds) = fit.known, fit.leave_one_out()
    ratios = errors / sds
    logs = _log_density(ratios) - np.log(sds) + scale.part(known.columns).log_slopes(cells)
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
