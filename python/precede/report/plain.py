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
        cells.insert(1, "-" * width)
        right = column.dtype.kind in "iuf" or name in table.attrs.get("numbers", ())
        pads = (" " * (width - cell_len(cell)) for cell in cells)
        columns.append([p + c if right else c + p for p, c in zip(pads, cells, strict=True)])
    return "".join("  ".join(row).rstrip() + "\n" for row in zip(*columns, strict=True))
