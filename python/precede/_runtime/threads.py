"""Keeping BLAS on one thread through a long run of small products."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

# Up to this many cells, waking BLAS's threads costs more than it saves: on a busy machine, several
# times more.
SMALL = 100_000


@contextmanager
def threads_for(cells: int) -> Iterator[None]:
    """Use one thread of BLAS if the work is on so few `cells`.

    The setting is the whole process's. Only a caller that lowers it puts it back, so calls that
    overlap can't leave it low.
    """
    counts = [(library, library.num_threads) for library in _libraries() if cells <= SMALL]
    lowered = [(library, count) for library, count in counts if count > 1]
    try:
        for library, _ in lowered:
            library.set_num_threads(1)
        yield
    finally:
        for library, count in lowered:
            library.set_num_threads(count)


@cache
def _libraries() -> list[Any]:
    import threadpoolctl

    return threadpoolctl.ThreadpoolController().select(user_api="blas").lib_controllers
