"""Tables as plain text."""

import pandas as pd
from rich.cells import cell_len

from precede._runtime.terminal import printable
from precede.report.cells import as_text


def aligned(table: pd.DataFrame) -> str:
    """Plain columns, with numbers to the right. Nothing is cut short."""
    columns = []
    for name, column in table.items():
        cells = [str(name), *as_text(column)]
        is_plain = (joined := "".join(cells)).isascii() and joined.isprintable()
        cells = cells if is_plain else list(map(printable, cells))
        widths = list(map(len if is_plain else cell_len, cells))
        width = max(widths)
        right = column.dtype.kind in "iuf" or name in table.attrs.get("numbers", ())
        pads = (" " * (width - each) for each in widths)
        columns.append([p + c if right else c + p for p, c in zip(pads, cells, strict=True)])
        columns[-1].insert(1, "-" * width)
    return "".join("  ".join(row).rstrip() + "\n" for row in zip(*columns, strict=True))
