"""precede learns how to order things, from example orders or from a table of scores."""

from precede._core import __version__
from precede.errors import PrecedeError, PrecedeWarning
from precede.registry import create, get, load, methods, register
from precede.search import BestOrder, best_order

__all__ = [
    "BestOrder",
    "PrecedeError",
    "PrecedeWarning",
    "__version__",
    "best_order",
    "create",
    "get",
    "load",
    "methods",
    "register",
]
