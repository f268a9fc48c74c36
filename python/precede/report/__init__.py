"""Plots, and a page that puts them together."""

from precede.report import plots
from precede.report.writing import write_report

__all__ = ["plots", "write_report"]
