"""A progress bar for long work, on standard error and only on a terminal."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

_T = TypeVar("_T")
_PATIENCE = 1.0


def track(steps: Iterable[_T], total: int, description: str) -> Iterator[_T]:
    """Yield each of `steps`. A bar appears once they have taken a second, and leaves no trace."""
    steps, start = iter(steps), time.monotonic()
    for done, step in enumerate(steps, 1):
        yield step
        if time.monotonic() - start > _PATIENCE and _on_terminal():
            from rich import console, markup, progress

            screen = console.Console(stderr=True)
            yield from progress.track(
                steps,
                markup.escape(description),
                total,
                completed=done,
                console=screen,
                transient=True,
            )


@contextmanager
def working(description: str) -> Iterator[None]:
    """Show a spinner during work that has no steps to count."""
    if not _on_terminal():
        yield
        return
    from rich import console, markup

    with console.Console(stderr=True).status(markup.escape(description)):
        yield


def _on_terminal() -> bool:
    return bool(sys.stderr and sys.stderr.isatty())
