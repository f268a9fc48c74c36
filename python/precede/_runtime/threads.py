"""Threads: keeping BLAS on one where more would get in the way, and giving NumPy several."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, TypeVar

from precede import _core

_T = TypeVar("_T")
_R = TypeVar("_R")

# Up to this many cells, waking BLAS's threads costs more than it saves: on a busy machine, several
# times more.
SMALL = 100_000


@contextmanager
def one_blas_thread(when: bool = True) -> Iterator[None]:
    """Hold BLAS to one thread, `when` the caller asks.

    The setting is the whole process's. Only a caller that lowers it puts it back, so calls that
    overlap can't leave it low.
    """
    libraries = _libraries(len(sys.modules)) if when else []
    lowered = [(library, count) for library in libraries if (count := library.num_threads) > 1]
    try:
        for library, _ in lowered:
            library.set_num_threads(1)
        yield
    finally:
        for library, count in lowered:
            library.set_num_threads(count)


@lru_cache(maxsize=1)
def _libraries(imported: int) -> list[Any]:
    """The search is slow, so it is made again only after more modules were `imported`."""
    import threadpoolctl

    return threadpoolctl.ThreadpoolController().select(user_api="blas").lib_controllers


def in_threads(work: Callable[[_T], _R], parts: Iterable[_T], cells: int) -> list[_R]:
    """The result for each part, in threads if each has many `cells`. `work` must free the GIL."""
    if cells < SMALL or (count := _core.thread_count()) == 1:
        return list(map(work, parts))

    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, parts))
