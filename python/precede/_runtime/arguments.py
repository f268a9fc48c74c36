"""Checks of plain arguments, with one wording for each kind of mistake."""

import math
from collections.abc import Collection
from numbers import Integral, Real

from precede.errors import ParameterError, listed


def check_choice(name: str, value: object, choices: Collection[str]) -> str:
    """`value`, if it is one of `choices`."""
    if not (isinstance(value, str) and value in choices):
        raise ParameterError(f"{name} must be one of {listed(choices, 20)}, not {value!r}")
    return value


def check_count(name: str, value: object, least: int = 1) -> int:
    """`value`, if it is a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ParameterError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def check_number(name: str, value: object, least: float = 0, most: float = math.inf) -> float:
    """`value`, if it is a finite number from `least` to `most`."""
    if not (isinstance(value, Real) and math.isfinite(value) and least <= float(value) <= most):
        span = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
        raise ParameterError(f"{name} must be a number {span}, not {value!r}")
    return float(value)


def check_level(value: object) -> float:
    """`value`, if an interval can cover that share of cases."""
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise ParameterError(f"level must be between 0 and 1, such as 0.9, not {value!r}")
    return float(value)


def check_unused(what: str, **arguments: object) -> None:
    """Refuse any of some `arguments` that is neither None nor False."""
    if given := [name for name, x in arguments.items() if x is not None and x is not False]:
        raise ParameterError(f"`{given[0]}` does not apply to {what}")
