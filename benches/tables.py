"""Results as Markdown."""

from typing import Any

import pandas as pd


def markdown(table: pd.DataFrame, corner: str, digits: int = 3) -> str:
    """A table with its index in a first column that is headed `corner`."""

    def cell(value: Any) -> str:
        if pd.isna(value):
            return ""
        return f"{value:.{digits}f}" if isinstance(value, float) else str(value)

    rows = [[corner, *table.columns], ["---", *["--:"] * table.shape[1]], *table.itertuples()]
    return "".join(f"| {' | '.join(map(cell, row))} |\n" for row in rows)
