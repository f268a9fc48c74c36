"""What each member of `blend` is worth: the errors without it, over those with it."""

from dataclasses import replace
from unittest import mock

import numpy as np

import precede
from benches.matrices.accuracy import sparse_error
from benches.matrices.hostile import few_row_errors
from benches.matrices.runtimes import runtime_factor
from benches.matrices.tasks import COUNTS, SCENARIOS, Rows, Task, rms
from precede._runtime.arrays import Floats
from precede.matrix.methods import stacking
from precede.matrix.methods.members import affordable

MEMBERS = (
    "row and column effects",
    "residual neighbours",
    "sharp kriging",
    "smooth kriging",
)


def members(chosen: list[Task], seed: int) -> Rows:
    whole = _errors(chosen, seed, "")
    for name in MEMBERS:
        yield (name, *(f"{ratio:.3f}" for ratio in _errors(chosen, seed, name) / whole))


def _errors(chosen: list[Task], seed: int, left_out: str) -> Floats:
    """On the six matrices, on those with six training rows, on the sparse one and on runtimes."""
    with mock.patch.object(
        stacking, "affordable", lambda matrix: tuple(set(affordable(matrix)) - {left_out})
    ):
        errors = [
            [
                rms(task.blend_errors(task.known(count, seed)))
                for task in map(replace, chosen)
                for count in COUNTS
            ],
            [few_row_errors(task, 6, seed)[0] for task in chosen],
            [sparse_error("blend", seed + draw) for draw in range(3)],
            [runtime_factor(name, precede.complete, seed) for name in SCENARIOS[:2]],
        ]
    return np.array([np.exp(np.log(each).mean()) for each in errors])
