"""From a file to rows of text. Decoding, dialect and workbooks are each one library call."""

import csv
import io
import re
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from precede._runtime.atomic import PathLike
from precede.errors import LimitError, PrecedeError, ReadError, listed

MOST_BYTES = 2 << 30
MOST_CELLS = 200_000_000
FORMULA_START = r"[=+\-@\t\r]"

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_ENCODINGS += ["cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp932", "cp949", "gb18030"]
_FOOTER = re.compile(
    r'"?((sources?|notes?):|(exported|generated|downloaded) (on|at|by|from) )([^,;\t>"]*|[^"]*")',
    re.IGNORECASE,
)
_SAMPLE, _HEAD = 16_384, 60


@dataclass(frozen=True)
class Sheet:
    """A file as delimited text. A workbook's sheet, or a Parquet table, is written out as that."""

    name: str
    form: str
    text: str
    stated_delimiter: str | None = None

    @property
    def account(self) -> str:
        """Leaves out the folder, since it goes into reports that are passed around."""
        return f"Read {Path(self.name).name} ({self.form})"

    @cached_property
    def delimiter(self) -> str:
        """What separates the cells of a row."""
        import clevercsv

        if self.stated_delimiter is not None:
            return self.stated_delimiter
        sample = "".join(self.text[:_SAMPLE].splitlines(keepends=True)[: _HEAD // 2])
        with blamed_on(self.name):
            dialect = clevercsv.Detector().detect(sample, delimiters=[",", ";", "\t", "|"])
        return dialect.delimiter if dialect and dialect.delimiter else "\x1f"

    @cached_property
    def head(self) -> list[list[str]]:
        """The cleaned cells of the first rows."""
        lines = (line[0] for line in re.finditer(r".*\n", self.text))
        with blamed_on(self.name):
            rows = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)
            return [list(map(clean, row)) for row in islice(rows, _HEAD)]

    def cells(self, skipped: int) -> pd.DataFrame:
        """Cleaned, categorical text after some rows, by row number. Empty rows are left out."""
        table = self.parse(skipped, dtype=str, keep_default_na=False, na_values=[""])
        table = pd.DataFrame({at: _cleaned(column) for at, column in table.items()}, table.index)
        filled = table.notna().any(axis=1)
        return table if filled.all() else table[filled]

    def parse(self, skipped: int, **options: Any) -> pd.DataFrame:
        """pandas' reading of the rows after some, numbered from 1, with a column for every cell."""
        data = self.text.encode(errors="replace")
        marks = data.translate(None, bytes(set(range(256)) - {ord(self.delimiter), ord("\n")}))
        ends = np.flatnonzero(np.frombuffer(marks, np.uint8) == ord("\n"))
        width = max([np.diff(ends, prepend=-1).max(), *map(len, self.head)])
        if width * len(ends) > min(MOST_CELLS, 1_000_000 + 200 * len(data)) or width > 100_000:
            raise LimitError(
                f"{self.name} has {len(ends):,} lines of up to {width:,} cells, which is past the "
                "limit on cells: give orders of very uneven length as a long table"
            )
        with blamed_on(self.name):
            table = pd.read_csv(
                io.BytesIO(data),
                sep=self.delimiter,
                names=range(width),
                index_col=False,
                skiprows=skipped,
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
                **options,
            )
        return table.set_axis(table.index + skipped + 1)


def open_sheet(
    path: PathLike,
    sheet: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
) -> Sheet:
    """Read a file, or standard input for "-". Its name says if it is a workbook or Parquet."""
    name, suffix = "standard input" if path == "-" else str(path), Path(path).suffix.lower()
    if delimiter is not None and not (len(delimiter) == 1 and delimiter.isascii()):
        raise ReadError(f"the delimiter must be one character, not {delimiter!r}")
    with blamed_on(name):
        if path != "-" and Path(path).stat().st_size > MOST_BYTES:
            raise LimitError(f"{name} is larger than the limit of {MOST_BYTES >> 30} GiB")
        if suffix in _WORKBOOKS:
            return _from_workbook(name, sheet)
        if suffix in (".parquet", ".pq"):
            table = pd.read_parquet(path)
            named = any(table.index.names) or table.index.dtype.kind == "O"
            return Sheet(name, "Parquet", table.to_csv(index=named, lineterminator="\n"), ",")

        data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
        encoding = encoding or _encoding(name, data)
        text = "\0" if encoding is None else io.TextIOWrapper(io.BytesIO(data), encoding).read()
    if "\0" in text:
        raise ReadError(
            f"{name} is not text: a workbook must end in .xlsx, and Parquet in .parquet"
        )
    if not text or text.isspace():
        raise ReadError(f"{name} is empty")
    form = f"{str(encoding).lower()} text"
    return _without_footer(
        Sheet(name, form, text if text.endswith("\n") else text + "\n", delimiter)
    )


def clean(text: str) -> str:
    """A cell without stray spaces, or the mark that keeps it from being read as a formula."""
    text = text.strip()
    if text[:1] == "'" and re.match(FORMULA_START, text[1:]):
        text = text[1:]
    return text if text.isascii() else unicodedata.normalize("NFC", text).replace("\xa0", " ")


@contextmanager
def blamed_on(name: str) -> Iterator[None]:
    """Turn whatever a library raises over a file into an error that names the file."""
    try:
        yield
    except PrecedeError:
        raise
    except ImportError as error:
        raise ReadError(f"reading {name} needs pyarrow: install precede's parquet extra") from error
    except Exception as error:
        cause = getattr(error, "strerror", None) or " ".join(str(error).split())
        raise ReadError(f"can't read {name}: {cause}") from error


def _without_footer(sheet: Sheet) -> Sheet:
    """Drop a last line of one cell, such as "Source: ..." or "Exported on ..."."""
    start = sheet.text.rfind("\n", 0, len(sheet.text.rstrip("\n,;\t "))) + 1
    if start and _FOOTER.fullmatch(sheet.text[start : start + 1000].rstrip("\n,;\t ")):
        return replace(sheet, form=f"{sheet.form}, less a footer", text=sheet.text[:start])
    return sheet


def _encoding(name: str, data: bytes) -> str | None:
    """Unicode, or Western Windows text. A few labels are too little to trust any other guess."""
    import chardet

    guess = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    if guess is None or guess.lower().startswith(("ascii", "utf")):
        return guess
    if data.decode(guess, "replace") != data.decode("cp1252", "replace"):
        raise ReadError(f"{name} may be in {guess} or in cp1252: say which with `encoding`")
    return "cp1252"


def _cleaned(column: pd.Series) -> pd.Categorical:
    codes, values = pd.factorize(column)
    given = values.tolist()
    is_plain = (joined := "".join(given)).isascii() and joined.replace(".", "").isalnum()
    if not is_plain and (cleaned := list(map(clean, given))) != given:
        merged, values = pd.factorize(
            pd.Index([text or None for text in (*cleaned, "")], dtype=str)
        )
        codes = merged[codes]
    return pd.Categorical.from_codes(codes, values, validate=False)


def _from_workbook(name: str, wanted: str | None) -> Sheet:
    import python_calamine as calamine

    book = calamine.CalamineWorkbook.from_path(name)
    shown = [s.name for s in book.sheets_metadata if s.visible == calamine.SheetVisibleEnum.Visible]
    sheets = {
        title: book.get_sheet_by_name(title, load_merged_cells=False)
        for title in ([wanted] if wanted else shown)
    }
    filled = [title for title, sheet in sheets.items() if sheet.height]
    if len(filled) != 1:
        found = f"the sheets {listed(filled)}: pick one with `sheet`" if filled else "no cells"
        raise ReadError(f"{name} has {found}")
    text = io.StringIO()
    for row in sheets[filled[0]].to_python(skip_empty_area=False):
        whole = (int(c) if isinstance(c, float) and c.is_integer() else c for c in row)
        csv.writer(text, lineterminator="\n").writerow(whole)
    return _without_footer(Sheet(name, f"sheet {filled[0]!r}", text.getvalue(), ","))
