"""The commands for example orders."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from precede._runtime.progress import working
from precede.cli.options import AsOrders, File, Saved, Settings, model, pairs
from precede.cli.output import Destination, Output, check_destination, note
from precede.errors import MethodError

ModelFile = Annotated[Path, Parameter(name="MODEL")]


def rank(
    file: File,
    /,
    *,
    method: str = "BT",
    settings: Settings = None,
    by: str | None = None,
    cluster: str | None = None,
    level: float = 0.95,
    resamples: int | None = None,
    seed: int = 0,
    reading: AsOrders = AsOrders(),
    saved: Saved = Saved(),
    out: Output = Output(),
) -> None:
    """One overall order of the items, with intervals.

    ```
    precede rank survey.csv --by gender
    precede rank battles.csv --cluster prompt -o board.csv
    precede rank ballots.soi --unranked last --method kemeny
    ```

    Args:
        file: The orders, or - for standard input.
        method: Any order method.
        by: A column. Each of its values gets a table.
        cluster: A column. Orders that share a value are one unit of evidence.
        level: How often an interval should hold the truth.
        resamples: The draws behind the intervals.
        seed: For the draws.
    """
    from precede.leaderboards.items import leaderboard

    out.check(file, *reading.files)
    chosen = model(method, settings)
    orders = reading.beside(by, cluster).read(saved.open(file), saved)
    board = leaderboard(orders, chosen, cluster, by, level=level, resamples=resamples, seed=seed)
    out.write(board.reset_index(allow_duplicates=True))


def fit(
    file: File,
    /,
    *,
    output: Destination,
    method: str = "auto",
    population: bool = False,
    settings: Settings = None,
    reading: AsOrders = AsOrders(),
    saved: Saved = Saved(),
) -> None:
    """Learn a rule for sorting items, and save it.

    ```
    precede fit survey.csv --items dishes.csv --context age -o taste.model
    precede fit races.csv --order year,round --item driver --rank position -o races.model
    precede fit perks.csv --respondent respondent -o perks.model
    ```

    Args:
        file: The orders, or - for standard input.
        output: The model file to write.
        method: Any order method. auto learns each respondent's own order where that gains.
        population: Leave the respondents' labels and answers out of the file.
    """
    from precede import registry

    check_destination(output, file, *reading.files)
    chosen = registry.unfitted(model(method, settings), "orders")
    orders = reading.read(saved.open(file), saved)
    with working("fitting"):
        is_personal = chosen.fit(orders).uses_respondent
        (chosen.population() if is_personal and population else chosen).save(output)
    note(f"Saved {registry.title_of(chosen)} to {output}.")
    if is_personal and not population:
        note("It holds each respondent's label and answers. `population` leaves those out.")


def sort(
    model_file: ModelFile,
    items: File,
    /,
    *,
    context: list[str] | None = None,
    respondent: str | None = None,
    label: str | None = None,
    saved: Saved = Saved(),
    out: Output = Output(),
) -> None:
    """Sort items with a saved model, best first.

    ```
    precede sort taste.model new-dishes.csv --context "age=under 40"
    ```

    Args:
        model_file: What `precede fit` wrote.
        items: A table of items with their attributes, or a label per line; - for standard input.
        context: NAME=VALUE, for each thing that is known about this order.
        respondent: Whose own order to give.
        label: The column of labels, if it is not the one that training used.
    """
    import pandas as pd

    from precede.io.items import read_candidates

    out.check(model_file, items)
    fitted = order_model(model_file, respondent)
    candidates = read_candidates(saved.open(items), fitted.schema_, label, saved.decimal)
    order = fitted.sort(candidates, pairs(context) or None, respondent=respondent)
    out.write(pd.DataFrame({"rank": range(1, len(order) + 1), "item": order}))


def explain(
    model_file: ModelFile,
    /,
    *,
    level: float = 0.95,
    out: Output = Output(),
) -> None:
    """Show which attributes drive a saved model's orders. A higher effect is earlier.

    ```
    precede explain taste.model
    ```

    Args:
        model_file: What `precede fit` wrote.
        level: How often an interval should hold the truth.
    """
    out.check(model_file)
    fitted = order_model(model_file)
    table = fitted.explain(level)
    if fitted.chosen_:
        note(f"The model is {fitted.chosen_}.")
    note(f"Effects are in {table.attrs['unit']}, and a number's is for each of its own units.")
    if (table["context"] != "").any():
        note("A row with a context is the shift from the row without.")
    out.write(table)


def convert(
    file: File, /, *, output: Destination, reading: AsOrders = AsOrders(), saved: Saved = Saved()
) -> None:
    """Write orders as long CSV or as PrefLib.

    ```
    precede convert export.xlsx -o ballots.toi
    ```

    Args:
        file: The orders, or - for standard input.
        output: A name that ends in .csv, .soc, .soi, .toc or .toi.
    """
    from precede.io import write_orders

    check_destination(output, file, *reading.files)
    write_orders(reading.read(saved.open(file), saved), output)


def order_model(path: Path, respondent: str | None = None) -> Any:
    """The model in a file. Says so if a `respondent` will get the population's order."""
    from precede import registry

    fitted = registry.load(path)
    if fitted.task != "orders":
        raise MethodError(f"{path} holds a matrix model, and this command takes an order model")
    if respondent and fitted.uses_respondent and respondent not in map(str, fitted.respondents_):
        note(f"warning: {path} doesn't know {respondent!r}, who gets the population's order")
    return fitted
