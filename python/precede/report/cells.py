"""A column as text for people to read."""

import numpy as np
import pandas as pd


def as_text(column: pd.Series) -> list[str]:
    """Numbers share their decimals: enough to give a typical one three digits. Gaps are blank."""
    if column.dtype.kind == "M":
        column = column.astype(str)  # with no time of day, if none has one
    if column.dtype.kind != "f":
        return ["" if pd.isna(cell) else str(cell) for cell in column]
    numbers = column.to_numpy(float)
    sizes = np.abs(numbers[np.isfinite(numbers) & (numbers != 0)])
    typical = np.quantile(sizes, 0.75) if len(sizes) else 1.0
    decimals = max(1, 2 - int(np.floor(np.log10(typical)))) if (sizes % 1).any() else 0
    style = f".{decimals}f" if decimals <= 6 and sizes.max(initial=0) < 1e15 else ".3g"
    return ["" if np.isnan(number) else format(number, f"z{style}") for number in numbers]
