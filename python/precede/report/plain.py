"""Tables as plain text."""

import pandas as pd
from rich.cells import cell_len

from precede._runtime.terminal import printable
from precede.report.cells import as_text


def aligned(table: pd.DataFrame) -> str:
    """Plain columns, with numbers to the right. Nothing is cut short."""
    columns = []
    for name, column in table.items():
        cells = [printable(cell) for cell in (str(name), *as_text(column))]
        width = max(map(cell_len, cells))
        right = column.dtype.kind in "iuf" or name in table.attrs.get("numbers", ())
        padded = str.rjust if right else str.ljust
        columns.append([padded(cell, width + len(cell) - cell_len(cell)) for cell in cells])
        columns[-1].insert(1, "-" * width)
    return "\n".join(map(str.rstrip, map("  ".join, zip(*columns, strict=True)))) + "\n"
