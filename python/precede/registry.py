"""Methods by name. Built-in methods and plugins enter the same way, when first asked for."""

import copy
from collections.abc import Callable
from functools import cache
from importlib import import_module
from threading import RLock
from typing import Any, TypeVar

from precede import model_files
from precede._runtime.arguments import check_choice
from precede._runtime.atomic import PathLike
from precede.errors import MethodError, ModelFileError, PluginWarning, warn
from precede.method import Method, check_parameters

ENTRY_POINTS = "precede.methods"

_BUILT_IN = {
    "bt": "orders.methods.logit",
    "pl": "orders.methods.logit",
    "boosted": "orders.methods.boosted",
    "mixed": "orders.methods.mixed",
    "auto": "orders.methods.auto",
    "sc": "orders.methods.classification",
    "pc": "orders.methods.classification",
    "borda": "orders.methods.consensus",
    "kemeny": "orders.methods.consensus",
    "err": "orders.methods.expected_rank",
    "r": "orders.methods.regression",
    "segments": "orders.methods.segments",
    "two-step": "matrix.methods.two_step",
    "blend": "matrix.methods.blend",
    "row": "matrix.methods.reduction",
    "transposed": "matrix.methods.reduction",
}

_M = TypeVar("_M", bound=Method)
_methods: dict[str, type[Method]] = {}
_discovery = RLock()


def register(name: str) -> Callable[[type[_M]], type[_M]]:
    """A class decorator that makes a method known by `name`, in any letter case."""
    if not (isinstance(name, str) and name.strip()):
        raise MethodError('register takes the method\'s name: write @precede.register("mine")')

    def enter(method: type[_M]) -> type[_M]:
        if not (isinstance(method, type) and issubclass(method, Method)):
            raise MethodError(f"{method!r} is not a subclass of OrderMethod or MatrixMethod")
        if taken := _known(name.casefold()):
            owner = f"{taken.__module__}.{taken.__qualname__}"
            raise MethodError(f"the name {name!r} is taken by {owner}: choose another")
        if "registered_as" in vars(method):
            raise MethodError(f"{method.__name__} is already registered as {name_of(method)!r}")
        method.registered_as = name
        _methods[name.casefold()] = method
        return method

    return enter


def methods(task: str | None = None) -> list[str]:
    """The names of all methods, or of those for one `task`: "orders" or "matrix"."""
    if task is not None:
        check_choice("task", task, ("orders", "matrix"))
    _discover()
    found = [get(key) for key in _BUILT_IN | _methods]
    return [name_of(method) for method in found if task in (None, method.task)]


def get(name: str) -> type[Any]:
    """The class of the method called `name`."""
    key = str(name).casefold()
    failures = {} if _known(key) else _discover()
    if key in _methods:
        return _methods[key]
    if key in failures:
        raise MethodError(failures[key])
    raise MethodError(f"no method is called {name!r}; the methods are {', '.join(methods())}")


def create(name: str, /, **parameters: Any) -> Any:
    """A new, unfitted model of the method called `name`."""
    method = get(name)
    check_parameters(method, list(parameters))
    return method(**parameters)


def load(path: PathLike) -> Any:
    """Open a model that `save` wrote. The file names a registered method, and holds no code."""
    with model_files.opened(path) as document:
        try:
            method = get(document["method"])
        except MethodError as error:
            raise ModelFileError(f"{path} needs a plugin that is not available: {error}") from None
        return method.from_document(document)


def unfitted(method: str | Method, task: str) -> Any:
    """A new model for `task`, from a name or with the parameters of another model."""
    if isinstance(method, Method):
        model = type(method)(**copy.deepcopy(method.get_params(deep=False)))
    else:
        model = create(method)
    if model.task != task:
        raise MethodError(
            f"{name_of(type(model))} is not a method for {task} data; "
            f"those are {', '.join(methods(task))}"
        )
    return model


def name_of(method: type[Method]) -> str:
    """The name under which a class is registered, or else its own."""
    return vars(method).get("registered_as", method.__name__)


def title_of(model: Method) -> str:
    """A fitted model's method, with what it chose."""
    return name_of(type(model)) + (f" ({model.chosen_})" if model.chosen_ else "")


def _known(key: str) -> type[Method] | None:
    """The method of that name, with no search for plugins. A built-in one registers on import."""
    if key in _BUILT_IN and key not in _methods:
        import_module(f"precede.{_BUILT_IN[key]}")
    return _methods.get(key)


def _discover() -> dict[str, str]:
    """Load each installed plugin, once. Returns why each broken one failed, by its name."""
    with _discovery:
        waiting, failures = _plugins()
        # Taken off the list before it loads, since a plugin may itself look up methods.
        while waiting:
            plugin = waiting.pop()
            try:
                method = plugin.load()
                if _methods.get(plugin.name.casefold()) is not method:
                    register(plugin.name)(method)
            except (Exception, SystemExit) as error:
                failure = f"the plugin {plugin.name!r} ({plugin.value}) failed to load: {error!r}"
                failures[plugin.name.casefold()] = failure
                warn(failure, PluginWarning)
        return failures


@cache
def _plugins() -> tuple[list[Any], dict[str, str]]:
    from importlib import metadata

    found = metadata.entry_points(group=ENTRY_POINTS)
    return sorted(found, key=lambda plugin: plugin.name, reverse=True), {}
