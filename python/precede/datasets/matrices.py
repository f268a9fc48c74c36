"""Made-up matrices of scores."""

import numpy as np
import pandas as pd

from precede._runtime.arguments import check_count, check_number

# How much of each program's work is on integers, vectors, memory and disk, and can run in parallel.
_PROGRAMS = {
    "compiler": (6, 0, 3, 1, 0.8),
    "linker": (3, 0, 4, 3, 0.2),
    "interpreter": (8, 0, 2, 0, 0.0),
    "chess": (9, 0, 1, 0, 0.9),
    "sat-solver": (4, 0, 6, 0, 0.0),
    "regex": (7, 2, 1, 0, 0.0),
    "json-parser": (6, 2, 2, 0, 0.1),
    "zip": (7, 0, 2, 1, 0.5),
    "backup": (2, 1, 1, 6, 0.4),
    "encryption": (3, 7, 0, 0, 0.7),
    "database": (2, 0, 4, 4, 0.8),
    "key-value": (2, 0, 7, 1, 0.7),
    "web-server": (5, 0, 3, 2, 0.95),
    "log-search": (3, 2, 1, 4, 0.9),
    "sorting": (4, 1, 5, 0, 0.85),
    "graph-search": (2, 0, 8, 0, 0.6),
    "genome-align": (4, 3, 3, 0, 0.95),
    "spreadsheet": (5, 2, 3, 0, 0.3),
    "photo-filter": (1, 6, 3, 0, 0.8),
    "video-encoder": (3, 6, 1, 0, 0.9),
    "audio-mixer": (2, 7, 1, 0, 0.2),
    "ray-tracer": (2, 7, 1, 0, 0.99),
    "matrix-multiply": (0, 9, 1, 0, 0.98),
    "fourier": (1, 6, 3, 0, 0.7),
    "neural-net": (0, 7, 3, 0, 0.95),
    "weather": (1, 4, 5, 0, 0.95),
    "fluid-flow": (0, 4, 6, 0, 0.9),
    "molecules": (1, 8, 1, 0, 0.95),
    "circuit-sim": (3, 3, 4, 0, 0.4),
    "route-planner": (5, 1, 4, 0, 0.1),
}
# Each machine's speed at those four kinds of work, and its cores.
_MACHINES = {
    "single-board": (0.4, 0.2, 0.3, 0.1, 4),
    "tablet": (0.9, 0.6, 0.8, 0.6, 4),
    "old-laptop": (0.7, 0.5, 0.5, 0.2, 2),
    "thin-laptop": (1.4, 1.1, 1.5, 1.5, 8),
    "mini-pc": (1.0, 0.8, 0.7, 1.0, 4),
    "office-desktop": (1.3, 1.2, 1.0, 1.0, 6),
    "gaming-desktop": (2.0, 2.0, 1.4, 2.0, 8),
    "workstation": (1.7, 2.8, 1.8, 2.5, 24),
    "old-server": (0.7, 0.8, 0.9, 0.3, 16),
    "storage-server": (1.0, 0.9, 1.2, 5.0, 12),
    "compute-server": (1.2, 3.2, 2.4, 1.0, 64),
    "cloud-instance": (1.1, 1.6, 1.0, 0.5, 2),
}


def machine_scores(gaps: float = 0.15, seed: int = 0) -> pd.DataFrame:
    """Made-up speeds of 30 programs on 12 machines. Higher is better, and nothing here is real.

    They follow Amdahl's law with 3% noise. A share `gaps` of the cells is left out.

    >>> machine_scores().shape
    (30, 12)
    """
    random = np.random.default_rng(check_count("seed", seed, 0))
    programs, machines = (np.array(list(side.values())) for side in (_PROGRAMS, _MACHINES))
    parallel, cores = programs[:, 4:], machines[:, 4]
    times = programs[:, :4] @ (1 / machines[:, :4].T) * (1 - parallel + parallel / cores)
    speeds = np.round(200 / times * random.lognormal(0, 0.03, times.shape), 1)
    speeds[random.random(speeds.shape) < check_number("gaps", gaps, 0, 1)] = np.nan
    return pd.DataFrame(speeds, pd.Index(_PROGRAMS, name="program"), list(_MACHINES))


def low_rank_matrix(
    rows: int = 100,
    columns: int = 20,
    rank: int = 3,
    *,
    noise: float = 0.1,
    gaps: float = 0.0,
    seed: int = 0,
) -> pd.DataFrame:
    """A product of two normal factors, whose cells have variance 1, plus normal `noise` of that sd.

    Each cell is a gap with probability `gaps`. One seed gives the same product at any `noise` and
    `gaps`, so the truth is the same call without them.

    >>> int(np.linalg.matrix_rank(low_rank_matrix(rank=2, noise=0)))
    2
    """
    shape = (check_count("rows", rows), check_count("columns", columns))
    rank = check_count("rank", rank)
    random = np.random.default_rng(check_count("seed", seed, 0))
    values = random.normal(size=(rows, rank)) @ random.normal(0, rank**-0.5, (rank, columns))
    values += random.normal(0, check_number("noise", noise), shape)
    values[random.random(shape) < check_number("gaps", gaps, 0, 1)] = np.nan
    labels = ([f"{side}{at}" for at in range(size)] for side, size in zip("rc", shape, strict=True))
    return pd.DataFrame(values, *labels, copy=False)
