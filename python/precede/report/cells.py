"""A column as text for people to read."""

import math

import numpy as np
import pandas as pd


def as_text(column: pd.Series) -> list[str]:
    """Numbers share their decimals: enough to give a typical one three digits. Gaps are blank."""
    if column.dtype.kind == "M":
        column = column.astype(str)  # with no time of day, if none has one
    if column.dtype.kind != "f":
        cells = zip(column.isna().tolist(), column.tolist(), strict=True)
        return ["" if is_gap else str(cell) for is_gap, cell in cells]
    numbers = column.to_numpy(float)
    sizes = np.abs(numbers[np.isfinite(numbers) & (numbers != 0)])
    typical = np.quantile(sizes, 0.75) if len(sizes) else 1.0
    decimals = max(1, 2 - int(np.floor(np.log10(typical)))) if (sizes % 1).any() else 0
    style = f"z.{decimals}f" if decimals <= 6 and sizes.max(initial=0) < 1e15 else "z.3g"
    return ["" if math.isnan(number) else format(number, style) for number in numbers.tolist()]
