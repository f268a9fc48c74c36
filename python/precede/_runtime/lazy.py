"""Importing no more than is needed."""

import sys
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Any


def attach(
    package: str, names: Mapping[str, Sequence[str]]
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A package's `__getattr__` and `__dir__`, which import a module when it is used (PEP 562).

    `names` says what each of its modules gives it.
    """
    homes = {name: module for module, given in names.items() for name in given}
    known = vars(sys.modules[package])

    def get(name: str) -> Any:
        if name in homes:
            known[name] = getattr(import_module(f"{package}.{homes[name]}"), name)
            return known[name]
        if name.isidentifier() and find_spec(f"{package}.{name}"):
            return import_module(f"{package}.{name}")
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return get, lambda: sorted({*known, *known["__all__"]})
