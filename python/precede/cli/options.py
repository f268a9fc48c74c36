"""The options that say how to read a file, and which method to use."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

import pandas as pd
from cyclopts import Parameter, Token

from precede import registry
from precede.cli.output import note
from precede.errors import ParameterError, PrecedeError, ReadError
from precede.io import read_orders, read_table
from precede.io.layouts.reading import NoRanking
from precede.io.sources import Source, open_source
from precede.matrix.dataset import as_matrix
from precede.orders.dataset import Orders


def _split(_: Any, tokens: Sequence[Token]) -> list[str]:
    return [name.strip() for token in tokens for name in token.value.split(",")]


File: TypeAlias = Path
Names: TypeAlias = Annotated[list[str] | None, Parameter(converter=_split)]
Settings: TypeAlias = Annotated[
    list[str] | None,
    Parameter(name="--set", help="A parameter of the method, such as search=exhaustive."),
]


@Parameter(name="*", group="The file")
@dataclass(frozen=True, kw_only=True)
class Saved:
    sheet: str | None = None
    """The workbook's sheet, if it has several."""
    encoding: str | None = None
    """Such as utf-8 or cp1252, if the one that was found is wrong."""
    delimiter: str | None = None
    """What separates cells, if the one that was found is wrong."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, where a number such as 1,234 leaves it open."""

    def open(self, path: Path) -> Source:
        """The file's rows."""
        return open_source(str(path), self.sheet, self.encoding, self.delimiter)


@Parameter(name="*", group="Reading orders (lists take commas)")
@dataclass(frozen=True, kw_only=True)
class AsOrders:
    question: str | None = None
    """The ranking question, or a part of its wording, if there are several."""
    items: Path | None = None
    """A file of item attributes, a row per item."""
    attributes: Names = None
    """Columns that describe the item, or other questions with a column per item."""
    context: Names = None
    """Columns that describe a whole order, such as the respondent's age."""
    weights: str | None = None
    """A column of counts, or of survey weights."""
    weighting: Literal["counts", "sampling"] | None = None
    """What the weights are. By default whole numbers are counts, unless there are respondents."""
    respondent: str | None = None
    """A column that says who gave each order. A respondent's orders are one unit of evidence."""
    categorical: Names = None
    """Columns of numbers that are really codes."""
    unranked: Literal["unseen", "last"] = "unseen"
    """What it means that an order leaves an item out."""
    invalid: Literal["error", "skip"] = "error"
    """Stop at an invalid ballot, or skip and count it."""
    layout: (
        Literal["lines", "positions", "ranks", "cell", "long", "pairs", "preflib", "matrix"] | None
    ) = None
    """The layout, if the file can be read in more than one."""
    columns: Names = None
    """The columns that hold the ranking."""
    order: Names = None
    """Long tables: the columns that say which order a row belongs to."""
    item: str | None = None
    """Long tables: the column of items."""
    rank: str | None = None
    """Long tables: the column in which lower is better."""
    score: str | None = None
    """Long tables: the column in which higher is better."""
    non_numeric: Names = None
    """Long tables: drop or last, for words in place of a rank; or by word, as DNF=last,DNS=drop."""
    left: str | None = None
    """Pairs: the column of one side."""
    right: str | None = None
    """Pairs: the column of the other side."""
    winner: str | None = None
    """Pairs: the column that names the winner."""
    label: str | None = None
    """The column of the item file that holds the labels."""

    def beside(self, *columns: str | None) -> Self:
        """The same options, with columns that name segments or clusters added to the context."""
        new = [name for name in columns if name and name not in (self.context or ())]
        if not new:
            return self
        return replace(
            self, context=(self.context or []) + new, categorical=(self.categorical or []) + new
        )

    def read(self, source: Source, saved: Saved) -> Orders:
        """The orders in a file. Says how it was read."""
        options = {each.name: getattr(self, each.name) for each in fields(self)}
        rules = options["non_numeric"] or ["error"]
        options["non_numeric"] = pairs(rules) if len(rules) > 1 or "=" in rules[0] else rules[0]
        orders = read_orders(source, decimal=saved.decimal, **options)
        note(orders.source)
        return orders


@Parameter(name="*", group="Reading a matrix")
@dataclass(frozen=True, kw_only=True)
class AsMatrix:
    cells: Names = None
    """For a long table of more than three columns: those of the row, the column and the value."""
    row_attributes: Path | None = None
    """A file that describes each row."""
    column_attributes: Path | None = None
    """A file that describes each column."""
    row_similarity: Path | None = None
    """A square table of how alike the rows are."""
    column_similarity: Path | None = None
    """A square table of how alike the columns are."""

    @property
    def files(self) -> dict[str, Path]:
        """The side tables that were given, by their keyword."""
        return {name: path for name, path in vars(self).items() if isinstance(path, Path)}

    def read(self, source: Source, saved: Saved) -> pd.DataFrame:
        """The matrix in a file. Says how it was read."""
        if self.cells and len(self.cells) != 3:
            raise ParameterError("`cells` takes three columns: row,column,value")
        row, column, value = self.cells or (None, None, None)
        table = read_table(source, row=row, column=column, value=value, decimal=saved.decimal)
        note(table.attrs["source"])
        return table

    def sides(self) -> dict[str, pd.DataFrame]:
        """The side tables, by their keyword."""
        return {name: read_table(path) for name, path in self.files.items()}


def read_either(
    path: Path, saved: Saved, orders: AsOrders, matrix: AsMatrix
) -> Orders | pd.DataFrame:
    """Orders, if the file holds any, and else a matrix."""
    source = saved.open(path)
    if orders.layout == "matrix" or matrix != AsMatrix():
        return matrix.read(source, saved)
    try:
        return orders.read(source, saved)
    except NoRanking as error:
        if orders != AsOrders():
            raise
        try:
            table = read_table(source, decimal=saved.decimal)
            as_matrix(table)
        except PrecedeError as other:
            raise ReadError(f"{error}. Nor is it a matrix: {other}") from None
    note(table.attrs["source"])
    return table


def model(method: str, settings: list[str] | None) -> Any:
    """A method with parameters from the command line. Values are JSON where they can be."""
    return registry.create(method, **{name: _value(text) for name, text in pairs(settings).items()})


def pairs(texts: list[str] | None) -> dict[str, str]:
    """From NAME=VALUE."""
    for text in texts or ():
        if "=" not in text:
            raise ParameterError(f"{text!r} is not of the form NAME=VALUE")
    return dict(text.split("=", 1) for text in texts or ())


def _value(text: str) -> Any:
    try:
        return json.loads({"none": "null"}.get(text.lower(), text.lower()))
    except ValueError:
        return text
