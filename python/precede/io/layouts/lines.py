"""An order per line, with no header: `a > b = c > d`, or a cell for each position."""

from collections.abc import Iterator
from functools import partial

from precede.errors import ReadError
from precede.io.cleaning import as_text
from precede.io.grid import Grid
from precede.io.layouts import arrows, ballots
from precede.io.layouts.blanks import may_be_blank
from precede.io.layouts.evidence import Found, Hints
from precede.io.layouts.lists import Lists
from precede.tables.cells import blanked
from precede.tables.words import has_letter

OPTIONS = ()


def find(grid: Grid, hints: Hints, free: list[int]) -> Iterator[Found]:
    """A first row that is itself an order. Numbers alone may be headings all the same."""
    if has_no_header(grid.first):
        names = [heading.name for heading in grid.header.headings if heading.name]
        is_counting = set(names) == {str(number + 1) for number in range(len(names))}
        is_words = any(map(has_letter, names)) and len(free) == len(grid.own)
        yield Found(
            "an order per line, with no header", partial(read, grid), is_words or is_counting
        )


def read(grid: Grid) -> Lists:
    """With arrows, or else with a cell per position."""
    return Lists.stacked(
        {
            offset: arrows.read(part.source) if has_arrows(part) else _read_cells(part)
            for offset, part in grid.parts.items()
        }
    )


def has_arrows(grid: Grid) -> bool:
    """Whether most lines hold a `>`, with no header of several columns above them."""
    rows = [row for row in grid.source.head if any(row) and not row[0].startswith("#")]
    marked = [any(">" in cell for cell in row) for row in rows]
    if 2 * sum(marked) < len(rows) - grid.header.titles - 1 or not any(marked):
        return False
    first = marked.index(True)
    widths = [sum(map(bool, row)) for row in rows]
    if first > 0:
        return widths[first - 1] == 1 or max(widths[first:]) == 1
    if len(rows) > 1 and widths[0] > 1:
        return sum(marked) > 1 and not _is_header(rows)
    return True


def _is_header(rows: list[list[str]]) -> bool:
    """Whether a first row with a `>` heads the others: they are as wide, and name other things."""
    own, *others = ({x for cell in row for tie in arrows.split(cell) for x in tie} for row in rows)
    again = [label for label in own & set().union(*others) if has_letter(label)]
    return {len(row) for row in rows} == {len(rows[0])} and not again


def has_no_header(grid: Grid) -> bool:
    """Whether most of the first row's cells come up again, in rows that seldom repeat a cell."""
    first, *rows = [row for row in grid.source.head if any(row)][grid.header.titles :]
    below = {label for row in rows for label in row}
    if not grid.header.is_plain or not below & {*first} - {""}:
        return False
    below |= {label for at in grid.own for label in grid.values(at)}
    labels = [label for label in first if label]
    inner = {cell for row in rows for cell in row[1:] if not may_be_blank(cell)}
    if inner and not any(map(has_letter, inner)) and all(map(has_letter, labels)):
        return False  # a square table of numbers, labelled both ways
    lists = [[label for label in row if not may_be_blank(label)] for row in (first, *rows)]
    is_distinct = 3 * sum(len(set(row)) == len(row) for row in lists) >= 2 * len(lists)
    is_again = len(labels) > 1 and 2 * sum(label in below for label in labels) > len(labels)
    # A header that is only repeated is no order: its cells stand in no other row.
    others = {label for row in rows if row != first for label in row}
    return (
        is_again and is_distinct and (not others or bool(others & {*labels}) or first not in rows)
    )


def _read_cells(grid: Grid) -> Lists:
    """A row of one cell above the first longer one is a title, unless it names an item."""
    cells = grid.source.cells(0).apply(as_text)
    titles, rest = cells.iloc[: grid.header.titles], cells.iloc[grid.header.titles :]
    if len(titles):
        cells = cells.drop(titles.index[~titles[0].isin(rest.stack().dropna().unique())])
        cells = cells.apply(lambda column: column.cat.remove_unused_categories())
    names, others = cells[0].dropna(), cells.iloc[:, 1:].stack().dropna()
    is_counts = names.astype(str).str.isdecimal().all() and len(others) > 0
    is_counts = is_counts and all(map(has_letter, others.unique()))
    is_ids = len(names) > 2 and names.is_unique and others.duplicated().any()
    if (is_counts or is_ids) and not names.isin(others).any():
        raise ReadError(
            f"the first column of {grid.source.name} seems to hold no items: add a header, or "
            "if it has one, name the `delimiter`"
        )
    columns = [blanked(column, grid.missing) for _, column in cells.items()]
    if ballots.is_record(label for column in columns for label in column.array.categories):
        return ballots.read("a ballot per line", columns)
    return Lists.of_columns("an order per line, with a cell per position", columns)
