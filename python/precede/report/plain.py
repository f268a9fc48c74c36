"""Tables as plain text."""

from itertools import repeat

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
        width = max(map(len if is_plain else cell_len, cells))
        right = column.dtype.kind in "iuf" or name in table.attrs.get("numbers", ())
        lengths = repeat(width) if is_plain else (width + len(c) - cell_len(c) for c in cells)
        columns.append(list(map(str.rjust if right else str.ljust, cells, lengths)))
        columns[-1].insert(1, "-" * width)
    return "\n".join(map(str.rstrip, map("  ".join, zip(*columns, strict=True)))) + "\n"
