"""Preconditioned L-BFGS (Nocedal and Wright, "Numerical Optimization", algorithm 7.4).

SciPy's takes no preconditioner, and can't keep its history when the penalty changes. With it, a fit
of PL or BT to 10,000 orders takes about 4 times as long (`python -m benches.speed libraries`).
"""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cached_property

import numpy as np

from precede._runtime.arrays import Floats, Positions, sums_by
from precede._runtime.threads import one_blas_thread
from precede.orders.linear.design import ModelMatrix
from precede.orders.linear.losses import Loss
from precede.orders.linear.penalty import Penalty
from precede.orders.linear.preconditioner import Blocks, Preconditioner

Solve = Callable[[Floats], Floats]
"""About the inverse of the Hessian, times a gradient."""

_Pair = tuple[Floats, Floats, float]
"""A step, the change in the whole gradient, and their product."""

_MEMORY = 8
_STEPS_PER_PRECONDITIONER = 6
_LONGEST_STEP = 5.0
_LONGEST_UNTHREADED = 500
"""Among more coefficients, OpenBLAS may wake its threads for each step's products with a vector.
That gains little, and on a busy machine a fit can take twenty times as long."""


class LBFGS:
    """The search for a point: W row by row, and then the knots, if each profile has a `knot`.

    The penalty may change between runs, and what was learned carries on.
    """

    def __init__(self, columns: ModelMatrix, loss: Loss, knot: Positions | None = None) -> None:
        self.columns, self.loss, self.knot = columns, loss, knot
        self._shape = height, width = columns.design.shape
        self.size = height * width
        self.restart(np.zeros(self.size + (0 if knot is None else knot.max() + 1)))

    @cached_property
    def blocks(self) -> Blocks:
        """What the preconditioners of all steps share."""
        return Blocks(self.columns, self.knot)

    @property
    def coefficients(self) -> Floats:
        """W."""
        return self.point[: self.size].reshape(self._shape)

    @property
    def scores(self) -> Floats:
        """Each profile's score, with any offset."""
        return self.scores_at(self.point) + self.offset

    def scores_at(self, point: Floats) -> Floats:
        """Each profile's score at a point."""
        scores = self.columns.scores(point[: self.size].reshape(self._shape))
        return scores if self.knot is None else scores + point[self.size :][self.knot]

    def gradient_of(self, by_profile: Floats) -> Floats:
        """The transpose of `scores_at`."""
        main = self.columns.gradient(by_profile).ravel()
        return main if self.knot is None else np.append(main, sums_by(self.knot, by_profile))

    def restart(self, point: Floats, offset: Floats | float = 0.0) -> None:
        """Search from here. `offset` is a part of each profile's score that is not fitted."""
        self.point, self.offset = point, offset
        self.here = self.loss(self.scores)
        self.gradient = self.gradient_of(self.here.gradient)
        # Each step, and the change that it made in the gradient of all but the ridge.
        self._history: deque[tuple[Floats, Floats]] = deque(maxlen=_MEMORY)

    def run(
        self, penalty: Penalty, tolerance: float, most_steps: int, solve: Solve | None = None
    ) -> bool:
        """Descend until about `tolerance` is left to gain. Returns whether that is a minimum.

        A `solve` with the Hessian near here takes the place of the preconditioner.
        """
        with self.unthreaded():
            return self._descend(penalty, tolerance, most_steps, solve)

    def unthreaded(self) -> AbstractContextManager[None]:
        """Holds BLAS to one thread, if the search is large enough to wake others."""
        return one_blas_thread(len(self.point) > _LONGEST_UNTHREADED)

    def _descend(
        self, penalty: Penalty, tolerance: float, most_steps: int, solve: Solve | None
    ) -> bool:
        self._penalised, self._length = penalty.at(self.point), 1.0
        pairs = deque((_pair(*each, penalty) for each in self._history), _MEMORY)
        for step in range(most_steps + 1):
            if solve is None and step % _STEPS_PER_PRECONDITIONER == 0:
                self.preconditioner = Preconditioner(self.blocks, self.here.curvature, penalty)
            gradient = self._penalised[1] + self.gradient
            direction = _direction(gradient, pairs, solve or self.preconditioner.solve)
            gain = -float(gradient @ direction)
            if gain <= tolerance:
                # Where the loss has no minimum, the gain fades but the steps stay long.
                reached = penalty.diagonal.all() or np.abs(direction).max() < 1e-3
                if reached or gain <= 1e-3 * tolerance:
                    return bool(reached)
            if step == most_steps or not self._advance(direction, gain, penalty):
                break
            pairs.append(_pair(*self._history[-1], penalty))
        return False

    def _advance(self, direction: Floats, gain: float, penalty: Penalty) -> bool:
        """Backtrack along a direction until the objective falls enough (Armijo's rule)."""
        start, before = self.point, self.here.loss + self._penalised[0]
        longest = max(_LONGEST_STEP, np.abs(start).max()) / np.abs(direction).max()
        length = min(1.0, longest, 9 * self._length)
        for _ in range(30):
            trial = start + length * direction
            there = self.loss(self.scores_at(trial) + self.offset)
            penalised = penalty.at(trial)
            if there.loss + penalised[0] <= before - 1e-4 * length * gain + 1e-13 * abs(before):
                gradient = self.gradient_of(there.gradient)
                step, change = trial - start, gradient - self.gradient
                if penalty.draws is not None:
                    change += penalised[1] - self._penalised[1] - penalty.ridge(step)
                self._history.append((step, change))
                self.point, self.here, self._length = trial, there, length
                self.gradient, self._penalised = gradient, penalised
                return True
            length /= 3
        return False


def _pair(step: Floats, change: Floats, penalty: Penalty) -> _Pair:
    change = change + penalty.ridge(step)
    return step, change, float(step @ change)


def _direction(gradient: Floats, pairs: Sequence[_Pair], solve: Solve) -> Floats:
    """The two-loop recursion."""
    direction, undo = -gradient, []
    for step, change, curvature in reversed(pairs):
        if curvature > 0:
            along = step @ direction / curvature
            direction -= along * change
            undo.append((step, change, curvature, along))
    direction = solve(direction)
    for step, change, curvature, along in reversed(undo):
        direction += (along - change @ direction / curvature) * step
    return direction
