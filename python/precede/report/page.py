"""An HTML page that needs nothing else. All text is escaped here, and only here."""

import base64
import io
import warnings
from collections.abc import Callable
from html import escape
from importlib import resources
from typing import Any

import pandas as pd

from precede import _core
from precede.report.cells import as_text
from precede.report.plots import size_for

_MOST_ROWS = 500


class Page:
    """Parts are added from the top down."""

    def __init__(self, title: str) -> None:
        self._title, self._parts = escape(title), list[str]()

    def heading(self, text: str, level: int = 2) -> None:
        """Start a section."""
        self._parts.append(f"<h{level}>{escape(text)}</h{level}>")

    def text(self, text: str, kind: str = "") -> None:
        """A paragraph for each line. `kind` is "", "lead" or "warning"."""
        self._parts += [f'<p class="{kind}">{escape(line)}</p>' for line in text.split("\n")]

    def table(self, table: pd.DataFrame, marked: pd.DataFrame | None = None) -> None:
        """A table without its index. `marked` flags the cells to set apart, by position."""
        head, columns = [], []
        for at, (name, column) in enumerate(table[:_MOST_ROWS].items()):
            kind = "number" if column.dtype.kind in "iuf" else "text"
            flags = [False] * len(column) if marked is None else marked.iloc[:_MOST_ROWS, at]
            cells = zip(as_text(column), flags, strict=True)
            head.append(f'<th class="{kind}">{escape(str(name))}</th>')
            columns.append(
                [
                    f'<td class="{kind}{" marked" * flag}">{escape(cell)}</td>'
                    for cell, flag in cells
                ]
            )
        rows = "\n".join(f"<tr>{''.join(row)}</tr>" for row in (head, *zip(*columns, strict=True)))
        self._parts.append(f'<div class="scroll"><table>{rows}</table></div>')
        if len(table) > _MOST_ROWS:
            self.text(f"These are the first {_MOST_ROWS} of {len(table):,} rows.")

    def plot(self, draw: Callable[[Any], Any], rows: int, description: str) -> None:
        """What `draw` puts on some axes, as an image. The browser sets its text, in any script."""
        from matplotlib import style
        from matplotlib.figure import Figure

        # A user's own settings, such as text.usetex, must not reach the page.
        image, settings = io.BytesIO(), {"svg.fonttype": "none", "svg.hashsalt": "precede"}
        with style.context(["default", settings]), warnings.catch_warnings():
            figure = Figure(size_for(rows), layout="constrained")
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            draw(figure.subplots())
            figure.savefig(image, format="svg", dpi=144, metadata={"Date": None})
        source = f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
        self._parts.append(f'<img alt="{escape(description)}" src="{source}">')

    def html(self) -> str:
        """The whole page."""
        style = resources.files(__package__).joinpath("page.css").read_text()
        body = "\n".join(self._parts)
        return (
            '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f"<title>{self._title}</title>\n<style>\n{style}</style>\n</head>\n"
            f"<body>\n<h1>{self._title}</h1>\n{body}\n"
            f"<footer>Made with precede {_core.__version__}.</footer>\n</body>\n</html>\n"
        )
