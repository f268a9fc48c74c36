"""precede learns how to order things, from example orders or from a table of scores."""

from typing import TYPE_CHECKING

from precede._runtime import lazy

if TYPE_CHECKING:
    from precede import datasets, testing
    from precede._core import __version__
    from precede.correlation import kendall, rho_test, spearman
    from precede.errors import PrecedeError, PrecedeWarning
    from precede.evaluation import Comparison, Selection, select_attributes
    from precede.evaluation.compare import compare
    from precede.io import read_orders, read_table, write_orders
    from precede.leaderboards import Crosstab, crosstab, leaderboard
    from precede.matrix.base import MatrixMethod
    from precede.matrix.completion import complete
    from precede.matrix.dataset import Matrix
    from precede.matrix.suggestion import suggest
    from precede.orders.agreement import rho, tau
    from precede.orders.base import OrderMethod
    from precede.orders.dataset import Orders
    from precede.registry import create, get, load, methods, register
    from precede.report import plots, write_report
    from precede.search import BestOrder, best_order
else:
    __getattr__, __dir__ = lazy.attach(
        __name__,
        {
            "_core": ["__version__"],
            "correlation": ["kendall", "rho_test", "spearman"],
            "errors": ["PrecedeError", "PrecedeWarning"],
            "evaluation": ["Comparison", "Selection", "compare", "select_attributes"],
            "io": ["read_orders", "read_table", "write_orders"],
            "leaderboards": ["Crosstab", "crosstab", "leaderboard"],
            "matrix.base": ["MatrixMethod"],
            "matrix.completion": ["complete"],
            "matrix.dataset": ["Matrix"],
            "matrix.suggestion": ["suggest"],
            "orders.agreement": ["rho", "tau"],
            "orders.base": ["OrderMethod"],
            "orders.dataset": ["Orders"],
            "registry": ["create", "get", "load", "methods", "register"],
            "report": ["plots", "write_report"],
            "search": ["BestOrder", "best_order"],
        },
    )

__all__ = [
    "BestOrder",
    "Comparison",
    "Crosstab",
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
    "crosstab",
    "datasets",
    "get",
    "kendall",
    "leaderboard",
    "load",
    "methods",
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
