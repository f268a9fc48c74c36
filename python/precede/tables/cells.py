"""Cell values as numbers, ranks or dates. Files and frames both go through here."""

import re
from collections.abc import Callable, Iterable
from datetime import date, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from precede._runtime.arrays import Flags, Floats
from precede.errors import DataError
from precede.tables.words import vocabulary

GAPS = frozenset({"", "-", "\N{EN DASH}", "\N{EM DASH}", "na", "n/a", "#n/a", "nan", "null"})
EITHER = ".,"
"""In place of a decimal mark, where all that matters is whether a cell is a number."""

Missing: TypeAlias = str | float | Iterable[str | float] | None
"""Cell values that mean blank."""

_ERROR = re.compile(r"#[¡¿]?[^\W\d][\w/]*[!?]|#nv|#n/d|#n/b|err:[0-9]{3}")
_YES = dict.fromkeys(vocabulary("true yes y x wahr ja oui vrai sí si verdadero"), 1.0)
_FLAGS = _YES | dict.fromkeys(vocabulary("false no n falsch nein non faux falso"), 0.0)
_WORDS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_ORDINALS = {word: rank for rank, word in enumerate(_WORDS.split(), 1)}
ORDINAL = rf"(?:{'|'.join(_ORDINALS)}|[0-9]{{1,6}}(?:st|nd|rd|th))"
_PLACE = "(?:rank|choice|place|preference|priority|pick|rang|platz|wahl|choix|puesto|opción|keuze)"
_RANK = re.compile(
    rf"(?:{_PLACE}\s*|[#=]|t(?=[0-9]))?"
    rf"({ORDINAL}|[0-9]{{1,6}}(?:[.,](?:00?|50?))?)(?:[.ºª°]|er|ère|ème|e)?"
    rf"(?:\s*{_PLACE}|\s+[(\-=].*)?"
)
_DAY = pd.Timedelta(days=1)
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_SPELLED_DATE = re.compile(
    rf"([0-9]{{1,2}}[- ]{_MONTH}[- ]([0-9]{{2}}){{1,2}}|{_MONTH} [0-9]{{1,2}},? [0-9]{{4}})(,? .+)?"
)
_MONTH_AND_YEAR = re.compile(rf"{_MONTH}[- ](19|20)[0-9]{{2}}|(19|20)[0-9]{{2}}-(0[1-9]|1[0-2])")
_DATE = re.compile(
    r"([0-9]{4}([-/.])[0-9]{1,2}\2[0-9]{1,2}|([0-9]{1,2}[-/.]){2}[0-9]{4}|([0-9]{1,2}/){2}[0-9]{2})"
    r"([T ].+)?"
)


def _notation(point: str, thousands: str) -> tuple[re.Pattern[str], dict[int, str | None]]:
    """The pattern of a number with these marks, and the translation that `float` then needs."""
    whole = rf"[1-9][0-9]{{0,2}}(?:[{thousands} \xa0\u202f'][0-9]{{3}})+|[0-9]+"
    digits = rf"(?:{whole})(?:[{point}][0-9]*)?|[{point}][0-9]+"
    marks = str.maketrans({**dict.fromkeys(".,' \xa0\u202f"), point: ".", "\u2212": "-"})
    return re.compile(rf"([-+\u2212]?(?:{digits})(?:[eE][-+]?[0-9]+)?)\s*%?"), marks


_NOTATIONS = {".": _notation(".", ","), ",": _notation(",", ".")}


class Cells(NamedTuple):
    """A column's numbers, with NaN elsewhere; and which other cells are words rather than gaps."""

    numbers: Floats
    words: Flags

    @property
    def mostly_numbers(self) -> bool:
        """Whether there are more numbers than words."""
        return bool(np.count_nonzero(~np.isnan(self.numbers)) > self.words.sum())


def as_numbers(column: pd.Series, decimal: str | None = None) -> Cells:
    """The numbers in a column. A duration is in days, and a % sign is dropped.

    >>> as_numbers(pd.Series(["1,5", "NA", "DNF", 2]))
    Cells(numbers=array([1.5, nan, nan, 2. ]), words=array([False, False,  True, False]))
    """
    marks = decimal or decimal_mark([column])
    return _parsed(column, marks, lambda text: number_of(text, marks))


def as_flags(column: pd.Series) -> Cells:
    """The same, where yes and true are 1, and no and false are 0."""
    return _parsed(
        column, EITHER, lambda text: _FLAGS.get(text.casefold(), number_of(text, EITHER))
    )


def as_ranks(column: pd.Series, decimal: str | None = None) -> Cells:
    """The same where lower is better, so that "2nd" and "Second choice" are numbers too.

    Survey tools write -99 for no answer, so that is a gap unless other numbers are negative too.
    """
    marks = decimal or decimal_mark([column])
    ranks, words = _parsed(column, marks, lambda text: rank_of(text) or number_of(text, marks))
    negative = ranks[ranks < 0]
    is_code = len(negative) and (negative == -99).all()
    return Cells(np.where(ranks == -99, np.nan, ranks) if is_code else ranks, words)


def rank_of(text: str) -> float | None:
    """The rank that some text names, if it names one."""
    if not (found := _RANK.fullmatch(text.casefold())):
        return None
    rank = _ORDINALS.get(found[1]) or float(found[1].rstrip("stndrh").replace(",", "."))
    is_reversed = rank == 1 and re.search("worst|least|lowest", found[0])
    return None if is_reversed else rank


def as_dates(column: pd.Series) -> pd.Series | None:
    """The column as timestamps, if all that it holds is dates, as objects or as text."""
    if column.dtype.kind in "biufm":
        return None
    if isinstance(column.dtype, np.dtype | pd.DatetimeTZDtype) and column.dtype.kind == "M":
        return column
    codes, values = distinct_values(column)
    values = [None if is_gap(str(each)) else each for each in values]
    given = [each for each in values if each is not None]
    are_months = all(_MONTH_AND_YEAR.fullmatch(str(each)) for each in given)
    if not given or not (are_months or all(map(is_date, given))):
        return None
    if are_months or any(_SPELLED_DATE.fullmatch(str(each)) for each in given):
        texts = pd.Series([each and str(each) for each in values])
        forms = ["mixed"]
    else:
        texts = pd.Series([each and re.sub("[-/.]", "-", str(each), count=2) for each in values])
        forms = _date_formats(str(given[0]))
    tried = (pd.to_datetime(texts, format=form, errors="coerce", utc=True) for form in forms)
    readings = [each for each in tried if each.count() == len(given)]
    if len(readings) > 1 and not readings[0].equals(readings[1]):
        raise DataError(
            f"in column {column.name!r}, {given[0]!r} may have the day or the month first: write "
            "dates as 2024-12-31, or name the column with `categorical`"
        )
    if not readings:
        return None
    dates = readings[0].dt.tz_localize(None).reindex(codes)
    return dates.set_axis(column.index).rename(column.name)


def _date_formats(example: str) -> list[str]:
    """The formats that dates like this one may have, once dashes part their numbers."""
    year = "%y" if re.match(r"([0-9]+/){2}[0-9]{2}\b", example) else "%Y"
    clock = ""
    if ":" in example:
        seconds = ":%S" if example.count(":") > 1 else ""
        clock = f" %I:%M{seconds} %p" if example.upper().endswith("M") else f" %H:%M{seconds}"
    return ["ISO8601", f"%d-%m-{year}{clock}", f"%m-%d-{year}{clock}"]


def days(dates: pd.Series) -> Floats:
    """Timestamps as days since 1970."""
    return ((dates - pd.Timestamp(0, unit="s", tz=dates.dt.tz)) / _DAY).to_numpy(float)


def decimal_mark(columns: Iterable[pd.Series], delimiter: str = "") -> str:
    """Whether some columns of numbers use a point or a comma, by the cells that only one fits."""
    only: dict[str, str] = {}
    doubtful = None
    for column in columns:
        values = distinct_values(column)[1] if column.dtype.kind == "O" else []
        for text, is_plain in zip(values, np.isfinite(_plain_numbers(values)), strict=True):
            if is_plain and "." in only:
                continue
            if isinstance(text, str) and ("," in text or "." in text):
                fits = [mark for mark, (form, _) in _NOTATIONS.items() if form.fullmatch(text)]
                if len(fits) == 1:
                    only.setdefault(fits[0], f"{text} in column {column.name!r}")
                elif fits and ("," in text or delimiter == ";"):
                    doubtful = f"{text} in column {column.name!r}"
    remedy = "give numbers, or for a file set `decimal` to '.' or ','"
    if len(only) > 1:
        raise DataError(f"{only['.']} has a decimal point, but {only[',']} a comma: {remedy}")
    if doubtful and not only:
        raise DataError(f"{doubtful} may be a decimal or thousands: {remedy}")
    return next(iter(only), ".")


def plain(value: Any) -> str | int | float:
    """A cell as a JSON value. pandas turns whole numbers into floats around gaps."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if isinstance(value, int | float) else str(value).strip()


def is_gap(text: str) -> bool:
    """Whether some text stands for no value, as do NA and a spreadsheet's #DIV/0!."""
    text = text.casefold()
    return text in GAPS or bool(_ERROR.fullmatch(text))


def is_date(cell: Any) -> bool:
    """Whether a cell is a date, or is written like one."""
    return isinstance(cell, date) or any(f.fullmatch(str(cell)) for f in (_DATE, _SPELLED_DATE))


def missing_codes(missing: Missing) -> list[str | float]:
    """Each code as a number if it is one, and else as text in lower case."""
    if missing is None:
        return []
    given = [missing] if isinstance(missing, str | Real) else missing
    return [_code(each) for each in given]  # type: ignore[union-attr]


def blanked(column: pd.Series, missing: Missing, is_answer: bool = True) -> pd.Series:
    """A column with a blank for each `missing` code. Outside the answers, 0 is always a value.

    >>> blanked(pd.Series([1, "99", "Refused"]), [99, "refused"]).tolist()
    [1, nan, nan]
    """
    if not (wanted := {code for code in missing_codes(missing) if is_answer or code != 0}):
        return column
    codes, values = distinct_values(column)
    is_code = np.array([*(_code(value) in wanted for value in values), False])[codes]
    column = column.mask(is_code) if is_code.any() else column
    return column.cat.remove_unused_categories() if column.dtype == "category" else column


def _code(cell: Any) -> str | float:
    text = str(plain(cell)).casefold()
    number = number_of(text, EITHER)
    return text if np.isnan(number) else number


def number_of(text: str, marks: str) -> float:
    """The number that some text is, under the first of these decimal marks that fits; or NaN."""
    for mark in marks:
        form, signs = _NOTATIONS[mark]
        if found := form.fullmatch(text):
            return float(found[1].translate(signs))
    return np.nan


def _parsed(column: pd.Series, marks: str, parse: Callable[[str], float]) -> Cells:
    """`parse` gets each distinct text that is not simply a number with a decimal point."""
    if column.dtype.kind in "biufm":
        numbers = column / _DAY if column.dtype.kind == "m" else column
        return Cells(numbers.to_numpy(float, na_value=np.nan), np.zeros(len(column), bool))

    def number(value: object) -> float:
        if isinstance(value, str):
            return parse(value)
        if isinstance(value, timedelta):
            return value / _DAY
        return float(value) if isinstance(value, Real | Decimal | np.bool_) else np.nan

    codes, values = distinct_values(column)
    values.append("")  # for the code -1
    numbers = _plain_numbers(values) if "." in marks else np.full(len(values), np.nan)
    others = np.flatnonzero(np.isnan(numbers))
    numbers[others] = [number(values[at]) for at in others.tolist()]
    words = np.isnan(numbers)
    words[words] = [not is_gap(str(values[at])) for at in np.flatnonzero(words)]
    return Cells(numbers[codes], words[codes])


def _plain_numbers(values: list[Any]) -> Floats:
    """The finite number that each value spells in the plainest way, or NaN."""
    texts = np.array([each if isinstance(each, str) else None for each in values], object)
    numbers = pd.to_numeric(texts, errors="coerce")
    return np.where(np.isfinite(numbers), numbers, np.nan)


def distinct_values(column: pd.Series) -> tuple[Any, list[Any]]:
    """Each cell's position among the distinct values, or -1 if it is missing; and those values."""
    try:
        codes, values = pd.factorize(column)
    except TypeError as error:
        raise DataError(f"column {column.name!r} must hold plain values ({error})") from error
    if values.dtype.kind != "O":
        return codes, values.tolist()
    return codes, [each.strip() if isinstance(each, str) else each for each in values.tolist()]
