"""The Rust extension. Arrays must have the stated types and be in C order."""

import numpy as np
from numpy.typing import NDArray

__version__: str

# Threads

def cap_threads(cap: int | None) -> int | None: ...
def thread_count() -> int: ...

# Search

def greedy_steps(weights: NDArray[np.float64]) -> NDArray[np.uint32]: ...
