"""The Rust extension. Arrays must have the stated types and be in C order."""

from collections.abc import Sequence
from typing import Any, Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from precede._runtime.arrays import Codes, Flags, Floats, Positions

_Flat: TypeAlias = tuple[Positions, Codes, NDArray[np.uint8], Floats]
_Singles: TypeAlias = NDArray[np.float32]
_Counts: TypeAlias = tuple[Positions, Codes, Floats, Floats, Floats]

__version__: str

# Threads

def cap_threads(cap: int | None) -> int | None: ...
def thread_count() -> int: ...

# Orders and their correlation

def number_labels(labels: Positions) -> tuple[Codes, Positions | None]: ...
def match_strings(a: object, b: object) -> Positions | None: ...
def number_lists(orders: list[Any]) -> tuple[Positions, Codes, Flags, list[Any]]: ...
def first_repeat(orders: _Flat, size: int) -> tuple[int, int] | None: ...
def ranks(orders: _Flat) -> Floats: ...
def sum_places(
    orders: _Flat, size: int, top_k: bool, pad: float
) -> tuple[Floats, Floats, float]: ...
def sort_within(offsets: Positions, item: Codes, keys: Floats | None) -> Positions: ...
def correlate_rows(x: Floats, y: Floats, kendall: bool) -> Floats: ...
def correlate_spans(offsets: Positions, x: Floats, y: Floats, kendall: bool) -> Floats: ...

# Tables

def centre(
    effects: Floats, depth: int, offsets: Positions, means: Floats, transposed: bool
) -> None: ...

# Items

def number_rows(item: Codes, size: int, columns: Sequence[Floats]) -> tuple[Codes, Positions]: ...
def appearances(orders: _Flat, size: int) -> Floats: ...
def survey_items(orders: _Flat, size: int) -> Codes: ...

# Pair counts and preference

def count_pairs(
    orders: _Flat, codes: Codes, sizes: Sequence[int], top_k: bool
) -> list[_Counts]: ...
def combine_orders(orders: _Flat, size: int, top_k: bool) -> NDArray[np.uint32]: ...
def dense_counts(counts: _Counts) -> Floats: ...

@final
class Tables:
    def __new__(cls, counts: Sequence[_Counts], priors: Sequence[float]) -> Self: ...
    def means(self) -> list[list[float]]: ...
    def table(self, codes: Codes) -> Floats: ...
    def sort(
        self, sets: _Flat, codes: Codes, product: bool, how: str, seconds: float | None
    ) -> NDArray[np.uint32]: ...

# Likelihoods

@final
class Pairs:
    def __new__(cls, orders: _Flat, size: int, top_k: bool) -> Self: ...
    def pass_at(self, scores: Floats) -> tuple[float, Floats]: ...
    def couplings(self, scores: Floats) -> tuple[NDArray[np.uint32], Floats]: ...

def match_pass(orders: _Flat, gaps: Floats, effects: Floats, square: str) -> Floats: ...
def luce_pass(orders: _Flat, top_k: bool, scores: Floats) -> tuple[float, Floats]: ...
def luce_couplings(orders: _Flat, scores: Floats) -> tuple[Positions, Codes, Floats]: ...
def residuals(orders: _Flat, scores: Floats, pairwise: bool) -> Floats: ...

# Trees

def find_leaves(
    roots: Codes, features: Codes, values: Floats, children: Codes, table: Floats
) -> Codes: ...
def grow_forest(
    table: _Singles, targets: _Singles, weights: _Singles, least: float, tried: float, seed: int
) -> list[tuple[Codes, _Singles, _Singles]]: ...

# Respondents' tastes

def taste_moments(
    answers: tuple[_Flat, Positions, Floats, Floats],
    rows: tuple[Floats, Floats, Codes],
    shifts: Floats,
    own: tuple[int, float],
    margin: float,
    sites: Floats,
    weights: Floats,
    sweeps: tuple[int, float],
    evidence: bool,
    covariances: bool,
) -> list[Floats]: ...

# Search

def search_order(
    weights: NDArray[np.float64], search: str, seconds: float | None, seed: int
) -> tuple[list[int], float, float, bool]: ...

# Rows with gaps

def block_solve(
    matrix: NDArray[np.float64], chosen: NDArray[np.bool_], right: NDArray[np.float64]
) -> NDArray[np.float64]: ...
def block_log_determinants(
    matrix: NDArray[np.float64], chosen: NDArray[np.bool_]
) -> NDArray[np.float64]: ...
def sampled_products(
    rows: Positions, columns: Positions, left: Floats, right: Floats
) -> Floats: ...
def krige(
    columns: NDArray[np.float32],
    measured: NDArray[np.bool_],
    metric: NDArray[np.float64] | str,
    rows: NDArray[np.float64],
    count: int,
    noise: float,
) -> tuple[NDArray[np.uint32], NDArray[np.float64], NDArray[np.float64]]: ...
