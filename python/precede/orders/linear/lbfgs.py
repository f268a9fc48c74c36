"""L-BFGS on a loss plus a quadratic penalty, with `Curvature` as its first guess at the Hessian."""

from collections import deque

import numpy as np

from precede._runtime.arrays import Floats
from precede.orders.linear.design import Columns
from precede.orders.linear.losses import Loss
from precede.orders.linear.preconditioner import Blocks, Curvature

_MEMORY = 8
_STEPS_PER_GUESS = 6
_LONGEST_STEP = 5.0


class Descent:
    """The search for W. The penalties may change between runs, and what was learned carries on."""

    def __init__(self, columns: Columns, loss: Loss) -> None:
        self.columns, self.loss, self._blocks = columns, loss, Blocks(columns)
        self.coefficients = np.zeros(columns.design.shape)
        self.here = loss(np.zeros(loss.size))
        self._gradient = columns.gradient(self.here.gradient)
        # Each step, and the change that it made in the gradient of the loss alone.
        self._history: deque[tuple[Floats, Floats]] = deque(maxlen=_MEMORY)

    def run(self, penalties: Floats, tolerance: float, most_steps: int) -> bool:
        """Descend until about `tolerance` is left to gain. Returns whether that is a minimum."""
        for step in range(most_steps + 1):
            if step % _STEPS_PER_GUESS == 0:
                self.curvature = Curvature(self._blocks, self.here.curvature, penalties)
            gradient = self._gradient + penalties * self.coefficients
            direction = self._direction(gradient, penalties)
            gain = -float(np.vdot(gradient, direction))
            if gain <= tolerance:
                # Where the loss has no minimum, the gain fades but the steps stay long.
                reached = penalties.all() or np.abs(direction).max() < 1e-3
                if reached or gain <= 1e-3 * tolerance:
                    return bool(reached)
            if step == most_steps or not self._advance(direction, gain, penalties):
                break
        return False

    def _direction(self, gradient: Floats, penalties: Floats) -> Floats:
        """The two-loop recursion."""
        direction, undo = -gradient, []
        for step, change in reversed(self._history):
            change = change + penalties * step
            if (bend := np.vdot(step, change)) > 0:
                along = np.vdot(step, direction) / bend
                direction -= along * change
                undo.append((step, change, bend, along))
        direction = self.curvature.solve(direction)
        for step, change, bend, along in reversed(undo):
            direction += (along - np.vdot(change, direction) / bend) * step
        return direction

    def _advance(self, direction: Floats, gain: float, penalties: Floats) -> bool:
        """Backtrack along a direction until the objective falls enough."""
        start = self.coefficients
        before = self.here.loss + np.vdot(start, penalties * start) / 2
        length = min(1.0, max(_LONGEST_STEP, np.abs(start).max()) / np.abs(direction).max())
        for _ in range(30):
            trial = start + length * direction
            there = self.loss(self.columns.scores(trial))
            after = there.loss + np.vdot(trial, penalties * trial) / 2
            if after <= before - 1e-4 * length * gain + 1e-13 * abs(before):
                gradient = self.columns.gradient(there.gradient)
                self._history.append((trial - start, gradient - self._gradient))
                self.coefficients, self.here, self._gradient = trial, there, gradient
                return True
            length /= 3
        return False
