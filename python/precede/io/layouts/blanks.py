"""Cells that stand where an item could, and mean that there is none."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from precede._runtime.arrays import Codes
from precede.io.cleaning import as_text
from precede.tables.cells import is_gap
from precede.tables.words import key, vocabulary

UNDERVOTES = vocabulary("undervote undervotes undervoted")
_NEVER_ITEMS = {*UNDERVOTES, *vocabulary("skipped novote nomark noselection noanswer notranked")}
_SELDOM_ITEMS = {*vocabulary("none blank empty skip exhausted unranked nopreference nochoice")}
_NO_ANSWER = re.compile(
    r"(?i)(no|keine?|aucune?|pas de|sans|sin|ningun[oa]|nessun[oa]|geen|sem) (\w+ )?"
    r"(choice|preference|answer|opinion|response|angabe|antwort|wahl|réponse|choix|avis|respuesta|"
    r"opción|risposta|antwoord|resposta)"
)
_CODE = re.compile(r"0|-[0-9]+|9[89]+|\.|\\N")


def may_be_blank(label: str) -> bool:
    """Whether a label is one of the words that files have for no answer."""
    is_word = key(label) in _NEVER_ITEMS or key(label) in _SELDOM_ITEMS
    return is_gap(label) or is_word or bool(_NO_ANSWER.fullmatch(label))


def item_codes(columns: Sequence[pd.Series]) -> tuple[Codes, pd.Index]:
    """Columns of items as positions among their sorted labels, with -1 for a blank.

    `-`, `n/a` and `skipped` are blank. So is a word such as NA or None, or a code such as 0 among
    names, if no item ever follows it.
    """
    cells = [as_text(column).array for column in columns]
    texts = sorted({text for each in cells for text in each.categories.tolist()})
    labels = pd.Index(texts, str)
    codes = np.column_stack([each.set_categories(labels).codes for each in cells]).astype(np.int32)
    gaps = np.array([*map(may_be_blank, texts), True])
    is_code = np.array([*(bool(_CODE.fullmatch(text)) for text in texts), False])
    if not any(text.isdecimal() and not code for text, code in zip(texts, is_code, strict=False)):
        gaps |= is_code
    is_followed = np.logical_or.accumulate(~gaps[codes][:, ::-1], axis=1)[:, ::-1]
    gaps[codes[is_followed & (codes >= 0)]] = False
    gaps |= [
        *(text.casefold() in ("-", "n/a") or key(text) in _NEVER_ITEMS for text in texts),
        True,
    ]
    return np.where(gaps[codes], -1, codes), labels
