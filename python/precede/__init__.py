"""precede learns how to order things, from example orders or from a table of scores."""

from precede._core import __version__
from precede.errors import PrecedeError, PrecedeWarning
from precede.registry import create, get, load, methods, register

__all__ = [
    "PrecedeError",
    "PrecedeWarning",
    "__version__",
    "create",
    "get",
    "load",
    "methods",
    "register",
]
