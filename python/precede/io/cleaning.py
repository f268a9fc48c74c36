"""Cells as clean text, held as categories so that each distinct one is handled once."""

import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from precede.tables.cells import distinct_values, plain
from precede.tables.frames import is_text

FORMULA_START = r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n]"
"""What a spreadsheet may take for the start of a formula, full-width signs included."""

_PYTHON_TEXT = pd.StringDtype("python", np.nan)
"""Categories are looked at one by one, so Arrow would only convert them back and forth."""


def cleaned(table: pd.DataFrame) -> pd.DataFrame:
    """A table with its text as categories that are `clean`."""
    return pd.DataFrame({at: _cleaned(column) for at, column in table.items()}, table.index)


def as_text(column: pd.Series) -> pd.Series:
    """Some `cells` as categories of text, which is what labels are. The number 7.0 is "7"."""
    if column.dtype == "category" and column.array.categories.dtype == "str":
        return column
    codes, values = distinct_values(column)
    return pd.Series(_merged(codes, list(map(cell_text, values))), column.index, name=column.name)


def clean(text: str) -> str:
    """A cell without stray spaces, or the mark that keeps it from being read as a formula."""
    text = text.strip()
    if text[:1] == "'" and re.match(FORMULA_START, text[1:]):
        text = text[1:].strip()
    return text if text.isascii() else unicodedata.normalize("NFC", text).replace("\xa0", " ")


def all_clean(texts: list[str]) -> list[str]:
    """Many cells, each `clean`."""
    joined = "".join(texts)
    if not joined.isascii() or "'" in joined:
        return list(map(clean, texts))
    return texts if joined.split(maxsplit=1) == [joined] else list(map(str.strip, texts))


def cell_text(cell: Any) -> str:
    """Any cell as clean text, which is empty for a blank."""
    return "" if pd.isna(cell) is True else clean(str(plain(cell)))


def _cleaned(column: pd.Series) -> Any:
    """A column of text as cleaned categories, and any other as it is."""
    if column.notna().any() and not is_text(column):
        return column.array
    codes, values = pd.factorize(column)
    if values.dtype == "str":
        return clean_categories(codes, values.tolist())
    return _merged(codes, [clean(value) if isinstance(value, str) else value for value in values])


def clean_categories(codes: Any, texts: list[str]) -> pd.Categorical:
    """Cleaned categories from codes into distinct texts."""
    if (tidy := all_clean(texts)) != texts or not all(tidy):
        return _merged(codes, tidy)
    return pd.Categorical.from_codes(codes, pd.Index(texts, _PYTHON_TEXT), validate=False)


def _merged(codes: Any, values: list[Any]) -> pd.Categorical:
    """Categories from codes into values that may repeat, or be blank."""
    merged, distinct = pd.factorize(pd.Series([*values, None], dtype=object).replace("", None))
    categories = distinct.infer_objects() if len(distinct) else distinct.astype(str)
    return pd.Categorical.from_codes(merged[codes], categories, validate=False)
