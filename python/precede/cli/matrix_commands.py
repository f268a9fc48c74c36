"""The commands for a table of scores."""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from precede._runtime.arguments import check_unused
from precede._runtime.progress import working
from precede.cli.options import AsMatrix, AsOrders, File, Saved, Settings, model
from precede.cli.output import Output, note
from precede.errors import Advice, AmbiguousError, ParameterError, PrecedeError, quietly

if TYPE_CHECKING:
    import pandas as pd

    from precede.io.sources import Source
    from precede.orders.dataset import Orders

_DIRECTIONS = ("high", "low")


def complete(
    file: File,
    /,
    *,
    method: str = "blend",
    settings: Settings = None,
    row: str | None = None,
    column: str | None = None,
    best: Literal["high", "low"] | None = None,
    long: bool = False,
    plain: bool = False,
    level: float = 0.9,
    bounds: Annotated[list[str] | None, Parameter(allow_leading_hyphen=True)] = None,
    groups: str | None = None,
    reading: AsMatrix = AsMatrix(),
    saved: Saved = Saved(),
    out: Output = Output(),
) -> None:
    """Fill the gaps in a table of scores.

    A predicted cell has a * in a table. In CSV, a last column lists each row's predicted cells.

    ```
    precede complete scores.csv -o filled.csv
    precede complete scores.csv --row "new program" --best high
    ```

    Args:
        file: The table, or - for standard input.
        method: Any matrix method.
        row: List this row's columns, best first.
        column: List this column's rows, best first.
        best: Whether high or low scores are good.
        long: Write a line per cell, with intervals. JSON is always written this way.
        plain: Write only the numbers, with no marks.
        level: How often an interval should hold the truth.
        bounds: What a cell can hold, as 0,100, or one column's, as win_rate=0,100. Either number
            may be left out.
        groups: A column of the row attributes. Rows that share a value are held out together.
    """
    import pandas as pd

    from precede import registry
    from precede.matrix.dataset import as_censored
    from precede.tables.labels import require

    out.check(file, *reading.files.values())
    if (row is not None) + (column is not None) != (best is not None):
        raise ParameterError("to list best first, give one of `row` and `column`, and `best` too")
    chosen = registry.unfitted(model(method, settings), "matrix")
    given = reading.read(saved.open(file), saved)
    matrix = as_censored(given).measured
    if bounds:
        chosen.set_params(bounds=_bounds(bounds, matrix.columns))
    rows, columns = (
        labels if name is None else labels[require(pd.Index([name]), labels, "the matrix")]
        for name, labels in ((row, matrix.index), (column, matrix.columns))
    )
    with working("fitting"):
        filled = chosen.fit_transform(given, groups=groups, **reading.sides())
        if best or long or out.kind == "json":
            table = _cells(chosen, given.loc[rows], filled, columns, level)
            table = (
                table.sort_values("value", ascending=best == "low", kind="stable")
                if best
                else table
            )
        else:
            table = _wide(matrix, filled, "" if plain else out.kind)
    count = (matrix.isna() & filled.notna()).to_numpy().sum()
    note(f"Predicted {count:,} cells with {registry.title_of(chosen)}.")
    out.write(table)


def orders_unless_scores(
    source: "Source", saved: Saved, reading: AsOrders, matrix: AsMatrix
) -> "Orders | None":
    """The orders in a file, or None if the options say that it is a table of scores.

    `best` may be a direction, or a choice file's column or code. It is the latter if that works.
    """
    from precede.io.layouts.reading import NoRanking

    best = reading.best or []
    if reading.layout == "matrix" or matrix != AsMatrix():
        return None
    if reading.layout or reading.worst:
        return reading.read(source, saved)
    is_direction = any(text in _DIRECTIONS or "=" in text for text in best)
    try:
        return reading.read(source, saved, advise=not is_direction)
    except PrecedeError as error:
        if is_direction and not (len(best) == 1 and _is_flags(source, saved, best[0])):
            return None
        if not (best or isinstance(error, NoRanking)) or not _is_numbers(source, saved):
            raise
        found = error if isinstance(error, AmbiguousError) else AmbiguousError(str(error))
    ways = [Advice(f"a table of scores, where {end} is best", {"best": end}) for end in _DIRECTIONS]
    if is_direction:
        ways = [Advice("a table of scores", {"layout": "matrix"})]
    raise AmbiguousError(found.cause, [*ways, *found.readings], found.otherwise) from None


def scores_to_rank(
    source: "Source", saved: Saved, reading: AsOrders, matrix: AsMatrix
) -> "tuple[pd.DataFrame, dict[str, Any]]":
    """A table of scores, and the keywords with which `leaderboard` ranks its rows."""
    given = {name: value is not None for name, value in vars(reading).items() if value != ()}
    check_unused("a table of scores", **given | dict.fromkeys(("layout", "best", "weights")))
    if reading.layout not in (None, "matrix"):
        raise ParameterError(f"the layout {reading.layout} takes no option for reading a matrix")
    table = matrix.read(source, saved)
    if not reading.best:
        raise ParameterError(
            "say which scores are good: add --best high or --best low, or --best COLUMN=low for "
            "a column that differs"
        )
    best, weights = (_by_column(each, table.columns) for each in (reading.best, reading.weights))
    try:
        numbers = {name: float(text) for name, text in weights.items()}
    except ValueError:
        typed = " ".join(reading.weights or ())
        raise ParameterError(f"`weights` takes COLUMN=NUMBER, not {typed!r}") from None
    return table.rename_axis(table.index.name or "row"), {"best": best, "weights": numbers}


def _is_flags(source: "Source", saved: Saved, name: str) -> bool:
    """Whether the file has such a column, and it could mark what was chosen."""
    from precede.io.grid import Grid

    with suppress(PrecedeError):
        grid = Grid(source, saved.decimal, ())
        return grid.is_flags(grid.find(name))
    return False


def _is_numbers(source: "Source", saved: Saved) -> bool:
    """Whether the file could be a table of scores, perhaps with more options."""
    from precede.io import read_table

    try:
        with quietly():
            read_table(source, text="drop", missing=saved.missing, decimal=saved.decimal)
    except PrecedeError as error:
        return isinstance(error, AmbiguousError)
    return True


def _by_column(texts: list[str] | None, columns: "pd.Index") -> dict[str, str]:
    """From COLUMN=VALUE. A value with no name holds for all columns that have none of their own."""
    # A comma parts two of them, unless it is in a column's name.
    names, stated = columns.astype(str), dict[str, str]()
    lists = (
        [text] if text.rpartition("=")[0] in names else text.split(",") for text in texts or ()
    )
    for name, _, value in (text.strip().rpartition("=") for each in lists for text in each):
        if stated.setdefault(name, value) != value:
            raise ParameterError(
                f"{repr(name) if name else 'every column'} is given both {stated[name]!r} and "
                f"{value!r}: keep one"
            )
    return (dict.fromkeys(names, stated.pop("")) if "" in stated else {}) | stated


def _bounds(texts: list[str], columns: "pd.Index") -> dict[str, list[float | None]]:
    """By column. A pair with no name holds for all columns that have none of their own."""
    stated: dict[str, list[float | None]] = {}
    for name, _, pair in sorted(text.rpartition("=") for text in texts):
        try:
            low, high = (float(end) if end.strip() else None for end in pair.split(","))
        except ValueError:
            raise ParameterError(
                f"`bounds` takes LOW,HIGH or COLUMN=LOW,HIGH, not {pair!r}"
            ) from None
        stated |= {each: [low, high] for each in ([name] if name else columns.astype(str))}
    return stated


def _cells(
    fitted: Any, rows: "pd.DataFrame", filled: "pd.DataFrame", columns: "pd.Index", level: float
) -> Any:
    import pandas as pd

    from precede.matrix.dataset import as_censored

    lower, upper = fitted.predict_interval(rows, level)
    parts = {
        "value": filled.loc[rows.index],
        "predicted": as_censored(rows).measured.isna(),
        "lower": lower,
        "upper": upper,
    }
    cells = pd.MultiIndex.from_product([rows.index, columns], names=["row", "column"])
    table = pd.DataFrame(
        {name: part[columns].to_numpy().ravel() for name, part in parts.items()}, cells
    )
    table["predicted"] &= table["value"].notna()
    table[["lower", "upper"]] = table[["lower", "upper"]].where(table["predicted"], axis=0)
    return table.reset_index()


def _wide(matrix: "pd.DataFrame", filled: "pd.DataFrame", marks: str) -> "pd.DataFrame":
    from precede.report.cells import as_text

    predicted = matrix.isna() & filled.notna()
    table = filled.rename_axis(matrix.index.name or "row")
    if marks == "table":
        table = table.apply(as_text) + predicted.map({True: "*", False: " "}.get).to_numpy()
    if marks == "csv":
        names = ["; ".join(matrix.columns[row]) for row in predicted.to_numpy()]
        table.insert(table.shape[1], "predicted", names, allow_duplicates=True)
    table = table.reset_index(allow_duplicates=True)
    table.attrs["numbers"] = matrix.columns.tolist()
    return table
