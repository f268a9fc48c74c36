"""The rules that order methods and matrix methods share."""

import inspect
import pickle
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from precede.errors import NotFittedError
from precede.registry import load


def require(holds: object, method: type, rule: str) -> None:
    """Unlike `assert`, this survives `python -O`."""
    if not holds:
        raise AssertionError(f"{method.__name__} breaks a rule: {rule}")


@contextmanager
def obeying(method: type, rule: str) -> Iterator[None]:
    """Any other error in here breaks the rule."""
    try:
        yield
    except AssertionError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise AssertionError(f"{method.__name__} breaks a rule: {rule} ({cause})") from error


def alike(first: Any, second: Any) -> bool:
    """Whether two arrays are the same, up to rounding."""
    first, second = np.asarray(first, float), np.asarray(second, float)
    return first.shape == second.shape and np.allclose(first, second, 1e-6, 1e-6, equal_nan=True)


def check_contract(method: type[Any], data: Any, predict: Callable[[Any], Any]) -> None:
    """Check scikit-learn's contract, pickling and saving. `predict` gives a model's numbers."""
    from sklearn.base import clone

    marks = {name: object() for name in inspect.signature(method).parameters}
    try:
        stored = method(**marks).get_params(deep=False)
    except Exception:
        stored = None
    require(stored == marks, method, "the constructor only stores its arguments, by their names")

    model = method()
    try:
        predict(model)
        require(False, method, "a model that is not fitted raises NotFittedError")
    except NotFittedError:
        pass
    before, names = repr(model.get_params()), set(vars(model))
    require(model.fit(data) is model, method, "fit returns the model")
    require(repr(model.get_params()) == before, method, "fit leaves the parameters alone")
    learned = set(vars(model)) - names
    marked = all(name.endswith("_") or name.startswith("_") for name in learned)
    require(marked, method, "learned state ends in an underscore, or starts with one")

    expected = predict(model)
    require(alike(predict(clone(model).fit(data)), expected), method, "a clone learns the same")
    require(alike(predict(model.fit(data)), expected), method, "a second fit starts afresh")
    require(alike(predict(_pickled(model)), expected), method, "a pickled model predicts the same")
    if method.can_save:
        same = alike(predict(reloaded(model)), expected)
        require(same, method, "a saved model predicts the same")


def reloaded(model: Any) -> Any:
    """The model after a trip through a file, or only through its state if it is not registered."""
    if "registered_as" not in vars(type(model)):
        return type(model).from_document(model.to_document())
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "model"))
        return load(Path(folder, "model"))


def _pickled(model: Any) -> Any:
    """The model's state after a trip through pickle. The class may be one that has no module."""
    copied = object.__new__(type(model))
    state = pickle.loads(pickle.dumps(model.__getstate__()))
    getattr(copied, "__setstate__", vars(copied).update)(state)
    return copied
