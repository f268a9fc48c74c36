"""precede learns how to order things, from example orders or from a table of scores."""

from precede._core import __version__
from precede.data.matrix import Matrix
from precede.errors import PrecedeError, PrecedeWarning
from precede.estimator.matrix import MatrixMethod
from precede.registry import create, get, load, methods, register
from precede.search import BestOrder, best_order
from precede.twoway import complete, suggest

__all__ = [
    "BestOrder",
    "Matrix",
    "MatrixMethod",
    "PrecedeError",
    "PrecedeWarning",
    "__version__",
    "best_order",
    "complete",
    "create",
    "get",
    "load",
    "methods",
    "register",
    "suggest",
]
