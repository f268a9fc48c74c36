"""Plots, and a page that puts them together."""

from typing import TYPE_CHECKING

from precede._runtime import lazy

if TYPE_CHECKING:
    from precede.report import plots
    from precede.report.writing import write_report
else:
    __getattr__, __dir__ = lazy.attach(__name__, {"writing": ["write_report"]})

__all__ = ["plots", "write_report"]
