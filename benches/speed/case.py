"""One row of a timing table: the same work done by precede and by a peer."""

import ctypes
import gc
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SIZES = ("usual", "large")


@dataclass(frozen=True)
class Case:
    work: str
    ours: Callable[[], Any]
    peer_name: str
    peer: Callable[[], Any]
    agree: Callable[[Any, Any], bool] | None = None
    """Whether the two results are the same answer, where they should be."""


@dataclass(frozen=True)
class Measurement:
    result: Any
    seconds: float
    megabytes: float


def measure(call: Callable[[], Any], budget: float = 0.3) -> Measurement:
    """The best time of as many calls as fit in `budget` seconds, and the first's peak memory.

    The first calls pay for imports and for fresh memory. So one of under two seconds is repeated at
    least twice, and one that fits in the budget eight times.
    """
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # or memory that earlier calls freed would be had for nothing
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak resident size
    before = _megabytes("VmRSS")
    result, first = _timed(call)
    peak = _megabytes("VmHWM") - before
    best, repeats, deadline = first, 0, time.perf_counter() + budget
    while first < 2 and (time.perf_counter() < deadline or repeats < (8 if best < budget else 2)):
        best, repeats = min(best, _timed(call)[1]), repeats + 1
    return Measurement(result, best, peak)


def _timed(call: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def _megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1024
