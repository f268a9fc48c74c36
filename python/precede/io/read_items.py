"""Files that describe items: for training, and for sorting."""

from collections.abc import Collection
from typing import Any

import pandas as pd

from precede._runtime.atomic import PathLike
from precede.errors import ReadError
from precede.io.headers import Grid, Header, key
from precede.io.read_table import as_table, names_of
from precede.io.sources import Sheet, clean, open_sheet
from precede.orders.items import label_column
from precede.orders.schema import OrderSchema
from precede.tables.frames import Columns, column_names


def read_items(
    path: PathLike, ordered: pd.Index, label: str | None, categorical: Columns, decimal: str | None
) -> pd.DataFrame:
    """An item table, indexed by the column that holds the `ordered` labels."""
    source = open_sheet(path)
    grid = Grid(source, Header.of(source))
    if label is None:
        columns = list(grid.headings)
        text = grid.cells[columns].astype(object).reset_index(drop=True)
        label = label_column(text.set_axis(names_of(grid, columns), axis=1), ordered)
    at = min(grid.headings) if label is None else grid.find(label)
    return as_table(grid, at, column_names(categorical), decimal)


def read_candidates(
    source: Sheet, schema: OrderSchema, label: str | None, decimal: str | None
) -> pd.DataFrame | list[Any]:
    """The items for a model to sort: a table of them, or a label per line."""
    known, wanted = schema.items.labels, schema.attributes.columns
    original = dict(zip(map(str, known), known.tolist(), strict=True))
    lines = [line for line in map(clean, source.text.split("\n")) if line]
    if set(lines) <= original.keys():
        return [original[line] for line in lines]
    grid = Grid(source, Header.of(source))
    if len(grid.headings) == 1:
        heading, *cells = source.cells(0)[min(grid.headings)].tolist()
        if heading in original or not (
            wanted or key(heading) in ("item", "name", "label", key(schema.items.column or ""))
        ):
            cells.insert(0, heading)
        return [original.get(cell, cell) for cell in cells]

    at = grid.find(label) if label else _label_column(grid, schema, original)
    spelling = {key(name): name for name in wanted} | {name: name for name in wanted}
    headings = (heading.name for heading in grid.headings.values())
    names = {name: spelling.get(name) or spelling.get(key(name)) for name in headings}
    as_text = [name for name, own in names.items() if own is None or wanted[own] is not None]
    table = as_table(grid, at, as_text, decimal).rename(index=original).rename_axis("item")
    return table[[name for name in table.columns if names[name]]].rename(columns=names)


def _label_column(grid: Grid, schema: OrderSchema, known: Collection[str]) -> int:
    """The one that training used; or else the first with a known label, or of no attribute."""
    if schema.items.column and (remembered := grid.named(key(schema.items.column))) is not None:
        return remembered
    attributes = set(map(key, schema.attributes.columns))
    others = [at for at, heading in grid.headings.items() if key(heading.name) not in attributes]
    holding = [at for at in others if grid[at].is_unique and grid[at].isin(known).any()]
    if not others:
        raise ReadError(f"{grid.sheet.name} has no column of labels beside the attributes: add one")
    return (holding or others)[0]
