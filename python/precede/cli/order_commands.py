"""The commands for example orders."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from precede._runtime.progress import working
from precede.cli.options import AsOrders, File, Saved, Settings, model, pairs
from precede.cli.output import Destination, Output, check_destination, note
from precede.errors import MethodError

ModelFile = Annotated[Path, Parameter(name="MODEL")]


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
    at: str | None = None,
    label: str | None = None,
    saved: Saved = Saved(),
    out: Output = Output(),
) -> None:
    """Sort items with a saved model, best first, and give their scores.

    ```
    precede sort taste.model new-dishes.csv --context "age=under 40"
    ```

    Args:
        model_file: What `precede fit` wrote.
        items: A table of items with their attributes, or a label per line; - for standard input.
        context: NAME=VALUE, for each thing that is known about this order.
        respondent: Whose own order to give.
        at: For a model with times, a date or a number. By default the latest.
        label: The column of labels, if it is not the one that training used.
    """
    out.check(model_file, items)
    fitted = order_model(model_file, respondent)
    asked = candidates(fitted, items, label, saved), pairs(context) or None
    table = fitted.scores(*asked, respondent=respondent, at=at).reset_index()
    table.insert(0, "rank", range(1, len(table) + 1))
    out.write(table)


def preference(
    model_file: ModelFile,
    items: File,
    /,
    *,
    context: list[str] | None = None,
    respondent: str | None = None,
    at: str | None = None,
    label: str | None = None,
    saved: Saved = Saved(),
    out: Output = Output(),
) -> None:
    """For each pair of some items, the chance that one beats the other, and of a draw.

    ```
    precede preference league.model teams.txt
    ```

    Args:
        model_file: What `precede fit` wrote.
        items: A table of items with their attributes, or a label per line; - for standard input.
        context: NAME=VALUE, for each thing that is known about the comparison.
        respondent: Who compares them.
        at: For a model with times, a date or a number. By default the latest.
        label: The column of labels, if it is not the one that training used.
    """
    import pandas as pd

    out.check(model_file, items)
    fitted = order_model(model_file, respondent)
    asked = candidates(fitted, items, label, saved), pairs(context) or None
    columns = {
        each: fitted.preference(*asked, outcome=each, respondent=respondent, at=at).stack()
        for each in ("first", "win", "draw")[: 3 if fitted.even_draw_ else 1]
    }
    table = pd.DataFrame(columns).rename_axis(["item", "against"]).reset_index()
    out.write(table[table["item"] != table["against"]])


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


def candidates(fitted: Any, path: File, label: str | None, saved: Saved) -> Any:
    """The items in a file, as a model takes them."""
    from precede.io.items import read_candidates

    return read_candidates(saved.open(path), fitted.schema_, label, saved.decimal)


def order_model(path: Path, respondent: str | None = None) -> Any:
    """The model in a file. Says so if a `respondent` will get the population's order."""
    from precede import registry

    fitted = registry.load(path)
    if fitted.task != "orders":
        raise MethodError(f"{path} holds a matrix model, and this command takes an order model")
    if respondent and fitted.uses_respondent and respondent not in map(str, fitted.respondents_):
        note(f"warning: {path} doesn't know {respondent!r}, who gets the population's order")
    return fitted
