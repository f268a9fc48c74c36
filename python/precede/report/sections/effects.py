"""What about the items drives their order."""

import numpy as np
import pandas as pd

from precede.errors import quietly
from precede.leaderboards.segments import Segmentation
from precede.orders.data.items import ADVANTAGE
from precede.registry import unfitted
from precede.report import charts
from precede.report.cells import as_text
from precede.report.page import MOST_COMPARED, MOST_LISTED, MOST_SAID, Page, named
from precede.report.study import MATCHES, Study
from precede.report.wording import percents
from precede.tables.encoding import ITEM, NONE


def drivers(page: Page, study: Study, columns: list[Segmentation]) -> None:
    """The effects of the attributes, and where they differ between the segments of some columns."""
    table = study.orders.item_table
    is_held_level = study.kind == MATCHES and not table.anonymous
    fixed = table.fixed.columns.drop(ADVANTAGE, errors="ignore")
    wanted = fixed if is_held_level else table.columns
    if not (study.model.uses_attributes and len(wanted)):
        return
    context = {column.name: column.labels() for column in columns}
    orders = study.orders.described_by(table, pd.DataFrame(context) if context else None)
    with quietly():
        model = unfitted(study.model, "orders").fit(orders)
        effects = model.explain()
    effects = effects[effects["attribute"].isin([*wanted, NONE]) & (effects["attribute"] != ITEM)]
    if not (main := effects[effects["context"] == ""])["importance"].any():
        return
    _findings(page, study, main)
    if len(shifts := effects.index.difference(main.index)):
        _shifts(page, model.explain(1 - 0.05 / len(shifts)).loc[shifts])

    page.heading("What drives the order")
    importance = main.groupby("attribute")["importance"].first()
    for name in main["attribute"][main["effect"].isna()]:
        share = importance[name] / importance.sum()
        page.text(f"{named(name)} holds {share:.0%} of the differences that the attributes make.")
    if main["effect"].isna().all():
        return
    page.text(
        f"What each attribute adds to an item's score, in {model.effect_unit}. A category's is "
        "against the average one, and a number's is for each of its units. A bar that crosses the "
        "line may be chance. Importance is the attribute's share of the differences that they make."
    )
    by_attribute = main.groupby("attribute", sort=False)["effect"]
    is_kept = by_attribute.transform(lambda x: x.abs().rank(method="first", ascending=False))
    kept = main[is_kept <= MOST_COMPARED][:MOST_LISTED]
    kept = kept.iloc[np.lexsort((-kept["effect"], pd.factorize(kept["attribute"])[0]))]
    shares = percents(kept["attribute"].map(importance) / importance.sum())
    effect_table(page, kept, Importance=shares.where(~kept["attribute"].duplicated(), ""))
    if len(kept) < (count := main["effect"].count()):
        page.text(f"These are the largest {len(kept)} of {count:,} effects.", kind="aside")


def effect_table(page: Page, effects: pd.DataFrame, **more: pd.Series) -> None:
    """Some rows of `explain`."""
    pairs = zip(effects["attribute"], effects["value"], strict=True)
    numbers = np.reshape(as_text(effects[["effect", "lower", "upper"]].unstack()), (3, -1))
    columns = {"Effect": numbers[0]}
    if effects["lower"].notna().any():
        columns["Interval"] = [f"{lower} to {upper}" for lower, upper in numbers[1:].T]
    index = [f"{name}: {value}" if value != "" else name for name, value in pairs]
    table = pd.DataFrame(columns | more).set_axis(index)
    page.table(table, bars=charts.bars(effects, "effect", zero=True))


def _findings(page: Page, study: Study, effects: pd.DataFrame) -> None:
    """For the two attributes that matter most, of those with a clear effect."""
    clear = effects[~(effects["lower"] * effects["upper"] <= 0) & (effects["attribute"] != NONE)]
    opening = f"In {study.size}, " if study.orders.item_table.anonymous else "Of the attributes, "
    sentences = []
    for name, verb in zip(
        clear["attribute"].unique(), ("matters most", "comes next"), strict=False
    ):
        own = effects[effects["attribute"] == name].set_index("value")["effect"]
        if own.isna().all():
            way = "it is taken as a whole"
        elif own.index.tolist() == [""]:
            way = f"{'higher' if own.item() > 0 else 'lower'} is better"
        else:
            way = f"{named(own.idxmax())} does best, and {named(own.idxmin())} worst"
        sentences.append(f"{named(name)} {verb}: {way}.")
    page.find(opening + (" ".join(sentences) or "none has a clear effect."))


def _shifts(page: Page, shifts: pd.DataFrame) -> None:
    """Those that stand with Bonferroni's correction. Of two that mirror each other, one is said."""
    clear = shifts.assign(by=shifts["context"].str.partition("=")[0])[shifts["lower"] > 0]
    clear = clear.loc[(clear["lower"] / clear["effect"]).sort_values(ascending=False).index]
    parts = []
    for row in clear.drop_duplicates(["attribute", "by"])[:MOST_SAID].itertuples():
        what = f"{named(row.attribute)} is {named(row.value) if row.value != '' else 'high'}"
        segment = named(row.context.partition("=")[2])
        parts.append(f"By {named(row.by)}: items whose {what} do better for {segment}.")
    if parts:
        page.find(*parts)
