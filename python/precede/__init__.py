"""precede learns how to order things, from example orders or from a table of scores."""

from precede import datasets, ordering, testing
from precede._core import __version__
from precede.correlation import kendall, rho, rho_test, spearman, tau
from precede.data.matrix import Matrix
from precede.data.orders import Orders
from precede.errors import PrecedeError, PrecedeWarning
from precede.estimator.matrix import MatrixMethod
from precede.estimator.orders import OrderMethod
from precede.evaluation import Comparison, Selection, compare, select_attributes
from precede.files import read_orders, read_table, write_orders
from precede.leaderboard import leaderboard
from precede.registry import create, get, load, methods, register
from precede.report import plots, write_report
from precede.search import BestOrder, best_order
from precede.twoway import complete, suggest

__all__ = [
    "BestOrder",
    "Comparison",
    "Matrix",
    "MatrixMethod",
    "OrderMethod",
    "Orders",
    "PrecedeError",
    "PrecedeWarning",
    "Selection",
    "__version__",
    "best_order",
    "compare",
    "complete",
    "create",
    "datasets",
    "get",
    "kendall",
    "leaderboard",
    "load",
    "methods",
    "ordering",
    "plots",
    "read_orders",
    "read_table",
    "register",
    "rho",
    "rho_test",
    "select_attributes",
    "spearman",
    "suggest",
    "tau",
    "testing",
    "write_orders",
    "write_report",
]
