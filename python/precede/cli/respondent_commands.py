"""The commands for each respondent's own order."""

from typing import Literal

import precede
from precede._runtime.progress import working
from precede.cli.models import ModelFile, Query, order_model
from precede.cli.options import File
from precede.cli.output import Output, note
from precede.cli.reading import AsOrders, Dialect
from precede.errors import DataError, MethodError, ParameterError


def utilities(
    model_file: ModelFile,
    file: File | None = None,
    /,
    *,
    per: Literal["item", "coefficient"] | None = None,
    reading: AsOrders = AsOrders(),
    dialect: Dialect = Dialect(),
    out: Output = Output(),
) -> None:
    """Each respondent's utilities, and how well they fit that person's answers.

    ```
    precede utilities perks.model -o utilities.csv
    precede utilities perks.model later.csv --respondent id
    ```

    Args:
        model_file: What `precede fit` wrote.
        file: The orders of other respondents, to take in place of those in the model.
        per: What each column is. By default an item, unless the attributes vary by order.
    """
    out.check(model_file, file, *reading.files)
    fitted = order_model(model_file)
    if not fitted.uses_respondent:
        raise MethodError(f"{model_file} has one order for all: fit it with `method` mixed")
    if file:
        fitted = fitted.population().with_answers(reading.read(dialect.open(file), dialect))
    elif (reading, dialect) != (AsOrders(), Dialect()):
        raise ParameterError("options for reading a file were given, but no file of orders")
    table = fitted.utilities(per, fit=True)
    if table.empty:
        raise DataError(f"{model_file} holds the population alone: name a file of orders too")
    poor = (table.iloc[:, -1] < 0).sum()
    note(f"Utilities are in log odds. {poor:,} of {len(table):,} respondents have a fit below 0:")
    note("random answering explains theirs better than the model does.")
    out.write(table.reset_index(allow_duplicates=True))


def shares(
    model_file: ModelFile,
    items: File,
    /,
    *,
    query: Query = Query(),
    dialect: Dialect = Dialect(),
    out: Output = Output(),
) -> None:
    """Each item's chance of being chosen first among these: a market simulator.

    ```
    precede shares cameras.model products.csv
    ```

    Args:
        model_file: What `precede fit` wrote.
        items: A table of items with their attributes, or a label per line; - for standard input.
    """
    out.check(model_file, items)
    fitted, asked = query.open(model_file, items, dialect)
    found = fitted.shares(**asked)
    out.write(found.sort_values(ascending=False, kind="stable").reset_index())


def segments(
    file: File,
    /,
    *,
    count: int | None = None,
    members: bool = False,
    per: Literal["item", "coefficient"] | None = None,
    seed: int = 0,
    reading: AsOrders = AsOrders(),
    dialect: Dialect = Dialect(),
    out: Output = Output(),
) -> None:
    """Find groups of respondents with like tastes: their sizes, their orders and who is in them.

    ```
    precede segments perks.csv --respondent respondent
    precede segments perks.csv --respondent respondent --members -o members.csv
    ```

    Args:
        file: The orders, or - for standard input.
        count: The number of segments. By default the data choose it.
        members: Give each respondent's likeliest segment, and their chance of being in each.
        per: What has a utility. By default an item, unless the attributes vary by order.
        seed: For the start of the fit.
    """
    out.check(file, *reading.files)
    orders = reading.read(dialect.open(file), dialect)
    with working("fitting"):
        fitted = precede.create(
            "segments", count="auto" if count is None else count, seed=seed
        ).fit(orders)
    note(f"The model is {fitted.chosen_}.")
    if members:
        chances = fitted.memberships()
        table = chances.add_prefix("chance ")
        table.insert(0, "segment", chances.idxmax(axis=1))
        out.write(table.reset_index())
        return
    table = fitted.segments(per).stack().rename("utility").reset_index()
    table.insert(1, "size", table["segment"].map(fitted.sizes_))
    if "item" in table:
        table = table.sort_values(["segment", "utility"], ascending=[True, False])
    out.write(table)
