"""The contract that every method passes, for the authors of plugins."""

from precede.errors import MethodError, UnusedWarning, quietly
from precede.method import Method
from precede.registry import get
from precede.testing.matrix_methods import check_matrix_method
from precede.testing.order_methods import check_order_method

__all__ = ["check_method"]


def check_method(method: type[Method] | str) -> None:
    """Raise `AssertionError`, naming the rule, if a method breaks the contract.

    The method is built with its default parameters. Optional hooks are checked where present.

    >>> check_method("borda")
    """
    found = get(method) if isinstance(method, str) else method
    if not (isinstance(found, type) and issubclass(found, Method)):
        raise MethodError(f"{method!r} is not a subclass of OrderMethod or MatrixMethod")
    check = check_order_method if found.task == "orders" else check_matrix_method
    with quietly(UnusedWarning):
        check(found)
