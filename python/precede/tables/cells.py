"""Cells of text as numbers and as ranks."""

import re
from collections.abc import Callable, Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd

from precede._runtime.arrays import Flags, Floats
from precede.errors import ReadError

GAPS = frozenset({"", "-", "\N{EN DASH}", "\N{EM DASH}", "na", "n/a", "#n/a", "nan", "null"})

_WORDS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_ORDINALS = {word: rank for rank, word in enumerate(_WORDS.split(), 1)}
ORDINAL = rf"(?:{'|'.join(_ORDINALS)}|[0-9]{{1,6}}(?:st|nd|rd|th))"
_RANK = re.compile(
    rf"(?:(?:rank|choice|place)\s*|[#=]|t(?=[0-9]))?({ORDINAL}|[0-9]{{1,6}}(?:[.,](?:0+|50*))?)\.?"
    r"(?:\s*(?:choice|place|preference|pick)|\s+[(\-=].*)?"
)


def _style(point: str, thousands: str) -> re.Pattern[str]:
    whole = rf"[1-9][0-9]{{0,2}}(?:[{thousands} \xa0\u202f'][0-9]{{3}})+|[0-9]+"
    digits = rf"(?:{whole})(?:[{point}][0-9]*)?|[{point}][0-9]+"
    return re.compile(rf"([-+\u2212]?(?:{digits})(?:[eE][-+]?[0-9]+)?)\s*%?")


_STYLES = {".": _style(".", ","), ",": _style(",", ".")}


def decimal_mark(columns: Iterable[pd.Series], delimiter: str) -> str:
    """Whether some columns of numbers use a point or a comma, by the cells that only one fits."""
    only: dict[str, str] = {}
    doubtful = None
    for column in columns:
        for text in column.array.categories.tolist():
            if "," in text or "." in text:
                fits = [mark for mark, style in _STYLES.items() if style.fullmatch(text)]
                if len(fits) == 1:
                    only.setdefault(fits[0], f"{text} in column {column.name!r}")
                elif fits and ("," in text or delimiter == ";"):
                    doubtful = f"{text} in column {column.name!r}"
    if len(only) > 1:
        raise ReadError(f"{only['.']} has a decimal point, but {only[',']} a comma: set `decimal`")
    if doubtful and not only:
        raise ReadError(f"{doubtful} may be a decimal or thousands: set `decimal` to '.' or ','")
    return next(iter(only), ".")


def as_numbers(column: pd.Series, decimal: str) -> tuple[Floats, Flags]:
    """A column's numbers, with NaN elsewhere; and which cells are words rather than gaps."""
    marks = str.maketrans({**dict.fromkeys(".,' \xa0\u202f"), decimal: ".", "\u2212": "-"})

    def number(text: str) -> float:
        found = _STYLES[decimal].fullmatch(text)
        return float(found[1].translate(marks)) if found else np.nan

    return _parsed(column, number, GAPS)


def as_ranks(column: pd.Series) -> tuple[Floats, Flags]:
    """The same for ranks, which may read "2", "2.0", "2nd" or "Second choice"."""
    return _parsed(column, lambda text: rank_of(text) or np.nan, GAPS | {"-99"})


def rank_of(text: str) -> float | None:
    """The rank that some text names, if it names one."""
    if not (found := _RANK.fullmatch(text.casefold())):
        return None
    rank = _ORDINALS.get(found[1]) or float(found[1].rstrip("stndrh").replace(",", "."))
    is_reversed = rank == 1 and re.search("worst|least|lowest", found[0])
    return None if is_reversed else rank


def is_numeric(column: pd.Series) -> bool:
    """Whether most of the cells that are not gaps are numbers, in either style."""
    fits, words = _parsed(column, lambda text: 1 if _is_number(text) else np.nan, GAPS)
    return bool(np.nansum(fits) > words.sum())


def typed_columns(
    frame: pd.DataFrame, as_text: Collection[Any], decimal: str | None, delimiter: str
) -> pd.DataFrame:
    """Numbers for the columns that are mostly numbers. Stray words stay, to be named later."""
    numeric = [name for name in frame if name not in as_text and is_numeric(frame[name])]
    decimal = decimal or decimal_mark((frame[name] for name in numeric), delimiter)
    columns: dict[Any, Any] = dict(frame.items())
    for name in numeric:
        numbers, words = as_numbers(frame[name], decimal)
        columns[name] = np.where(words, frame[name], numbers) if words.any() else numbers
    return pd.DataFrame(columns, frame.index)


def _is_number(text: str) -> bool:
    return any(style.fullmatch(text) for style in _STYLES.values())


def _parsed(
    column: pd.Series, parse: Callable[[str], float], gaps: Collection[str]
) -> tuple[Floats, Flags]:
    texts, codes = [*column.array.categories.tolist(), ""], column.array.codes
    numbers = np.array(list(map(parse, texts)), float)
    words = np.isnan(numbers)
    words[words] = [texts[at].casefold() not in gaps for at in np.flatnonzero(words)]
    return numbers[codes], words[codes]
