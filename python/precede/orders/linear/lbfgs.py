"""Preconditioned L-BFGS (Nocedal and Wright, "Numerical Optimization", algorithm 7.4).

SciPy's takes no preconditioner, and can't keep its history when the penalty changes. With it, a fit
of PL or BT to 10,000 orders takes 3 to 4 times as long (`python -m benches.speed libraries`).
"""

from collections import deque
from functools import cached_property

import numpy as np

from precede._runtime.arrays import Floats
from precede.orders.linear.design import ModelMatrix
from precede.orders.linear.losses import Loss
from precede.orders.linear.penalty import Penalty
from precede.orders.linear.preconditioner import Blocks, Preconditioner

_MEMORY = 8
_STEPS_PER_PRECONDITIONER = 6
_LONGEST_STEP = 5.0


class LBFGS:
    """The search for W. The penalty may change between runs, and what was learned carries on."""

    def __init__(self, columns: ModelMatrix, loss: Loss) -> None:
        self.columns, self.loss = columns, loss
        self.restart(np.zeros(columns.design.shape))

    @cached_property
    def blocks(self) -> Blocks:
        """What the preconditioners of all steps share."""
        return Blocks(self.columns)

    @property
    def scores(self) -> Floats:
        """Each profile's score, with any offset."""
        return self.columns.scores(self.coefficients) + self.offset

    def restart(self, coefficients: Floats, offset: Floats | float = 0.0) -> None:
        """Search from here. `offset` is a part of each profile's score that is not fitted."""
        self.coefficients, self.offset = coefficients, offset
        self.here = self.loss(self.scores)
        self._gradient = self.columns.gradient(self.here.gradient)
        # Each step, and the change that it made in the gradient of all but the ridge.
        self._history: deque[tuple[Floats, Floats]] = deque(maxlen=_MEMORY)

    def run(self, penalty: Penalty, tolerance: float, most_steps: int) -> bool:
        """Descend until about `tolerance` is left to gain. Returns whether that is a minimum."""
        self._penalised, self._length = penalty.at(self.coefficients), 1.0
        for step in range(most_steps + 1):
            if step % _STEPS_PER_PRECONDITIONER == 0:
                self.preconditioner = Preconditioner(self.blocks, self.here.curvature, penalty)
            direction = self._direction(gradient := self._penalised[1] + self._gradient, penalty)
            gain = -float(np.vdot(gradient, direction))
            if gain <= tolerance:
                # Where the loss has no minimum, the gain fades but the steps stay long.
                reached = penalty.diagonal.all() or np.abs(direction).max() < 1e-3
                if reached or gain <= 1e-3 * tolerance:
                    return bool(reached)
            if step == most_steps or not self._advance(direction, gain, penalty):
                break
        return False

    def _direction(self, gradient: Floats, penalty: Penalty) -> Floats:
        """The two-loop recursion."""
        direction, undo = -gradient, []
        for step, change in reversed(self._history):
            change = change + penalty.ridge(step)
            if (curvature := np.vdot(step, change)) > 0:
                along = np.vdot(step, direction) / curvature
                direction -= along * change
                undo.append((step, change, curvature, along))
        direction = self.preconditioner.solve(direction)
        for step, change, curvature, along in reversed(undo):
            direction += (along - np.vdot(change, direction) / curvature) * step
        return direction

    def _advance(self, direction: Floats, gain: float, penalty: Penalty) -> bool:
        """Backtrack along a direction until the objective falls enough (Armijo's rule)."""
        start, before = self.coefficients, self.here.loss + self._penalised[0]
        longest = max(_LONGEST_STEP, np.abs(start).max()) / np.abs(direction).max()
        length = min(1.0, longest, 9 * self._length)
        for _ in range(30):
            trial = start + length * direction
            there = self.loss(self.columns.scores(trial) + self.offset)
            penalised = penalty.at(trial)
            if there.loss + penalised[0] <= before - 1e-4 * length * gain + 1e-13 * abs(before):
                gradient = self.columns.gradient(there.gradient)
                step, change = trial - start, gradient - self._gradient
                if penalty.draws is not None:
                    change += penalised[1] - self._penalised[1] - penalty.ridge(step)
                self._history.append((step, change))
                self.coefficients, self.here, self._length = trial, there, length
                self._gradient, self._penalised = gradient, penalised
                return True
            length /= 3
        return False
