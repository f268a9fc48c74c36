"""Everything that touches LightGBM, which is imported on use."""

import os
import re
from functools import lru_cache
from typing import Any

import numpy as np
import scipy

from precede import _core
from precede._runtime.arrays import Floats

_FIRST_PROCESS = os.getpid()
_NUMBER = r"-?\d+(\.\d+)?(e[-+]\d+)?"


def booster(columns: Any, learning_rate: float, leaves: int, curvature: float) -> Any:
    """A booster with no trees yet, or None if no column could be split.

    `curvature` is that of all rows together.
    """
    import lightgbm

    settings = {
        "objective": "none",
        "learning_rate": learning_rate,
        "num_leaves": leaves,
        # A row stands for any number of entries, so only sums of curvature may limit a split.
        "min_data_in_leaf": 0,
        "min_data_in_bin": 1,
        "min_sum_hessian_in_leaf": max(3.0, 1e-6 * curvature),  # above float32's rounding
        "lambda_l2": 20.0,
        "feature_pre_filter": False,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": _threads(columns),
        "verbosity": -1,
    }
    rows = lightgbm.Dataset(
        _matrix(columns), np.zeros(columns.shape[0]), params=settings
    ).construct()
    splittable = any(rows.feature_num_bin(column) > 1 for column in range(columns.shape[1]))
    return lightgbm.Booster(settings, rows) if splittable else None


def predict_last(grown: Any, columns: Any) -> Floats:
    """What a booster's latest tree adds."""
    last = grown.current_iteration() - 1
    return grown.predict(_matrix(columns), last, 1, num_threads=_threads(columns))


def as_text(grown: Any) -> str:
    """The trees in LightGBM's own format, without the record of how they were trained."""
    text = grown.model_to_string().partition("end of trees")[0]
    return re.sub(r"tree_sizes=.*\n", "", text) + "end of trees\n"


def predict(text: str, columns: Any) -> Floats:
    """What all the trees add."""
    return _parsed(text).predict(_matrix(columns), num_threads=_threads(columns))


def checked(text: str, columns: int) -> str:
    """Trees from a file. LightGBM trusts what it reads, and crashes on a tree that is not one."""
    head, *blocks = text.removesuffix("end of trees\n").split("\nTree=")
    opening = "tree\nversion=v4\nnum_class=1\nnum_tree_per_iteration=1\nlabel_index=0\n"
    names = rf"feature_names=(\w+ ){{{columns - 1}}}\w+\nfeature_infos=(\S+ ){{{columns - 1}}}\S+\n"
    sound = re.fullmatch(rf"{opening}max_feature_idx={columns - 1}\n{names}", head, re.ASCII)
    if not (
        sound and text.endswith("\nend of trees\n") and all(_is_tree(b, columns) for b in blocks)
    ):
        raise ValueError("its trees are not well formed")
    return text


def _is_tree(block: str, columns: int) -> bool:
    number, *lines = block.rstrip("\n").split("\n")
    fields = {name: cells.split(" ") for name, _, cells in (line.partition("=") for line in lines)}
    leaves = int(fields["num_leaves"][0])
    sizes = {"num_leaves": 1, "num_cat": 1, "is_linear": 1, "shrinkage": 1}
    sizes |= dict.fromkeys(("leaf_value", "leaf_weight", "leaf_count"), leaves)
    splits = ["split_feature", "split_gain", "threshold", "decision_type", "left_child"]
    splits += ["right_child", "internal_value", "internal_weight", "internal_count"]
    sizes |= dict.fromkeys(splits, leaves - 1)
    if not (number.isdigit() and len(lines) == len(sizes)):
        return False
    if {name: len(cells) for name, cells in fields.items()} != sizes:
        return False
    if not all(
        re.fullmatch(_NUMBER, cell, re.ASCII) for cells in fields.values() for cell in cells
    ):
        return False
    children = [int(cell) for cell in fields["left_child"] + fields["right_child"]]
    return (
        fields["num_cat"] == fields["is_linear"] == ["0"]
        and set(fields["decision_type"]) <= {"0", "2"}
        and all(0 <= int(cell) < columns for cell in fields["split_feature"])
        # Every node but the root is the child of just one, so no path can loop.
        and sorted(children) == [*range(-leaves, 0), *range(1, leaves - 1)]
    )


@lru_cache(maxsize=4)
def _parsed(text: str) -> Any:
    import lightgbm

    return lightgbm.Booster(model_str=text)


def _matrix(columns: Any) -> Any:
    return columns if isinstance(columns, np.ndarray) else scipy.sparse.csr_matrix(columns)


def _threads(columns: Any) -> int:
    """One for small data; and in a child of `fork`, where GNU OpenMP's threads would hang."""
    large = columns.shape[0] > 20_000 and os.getpid() == _FIRST_PROCESS
    return _core.thread_count() if large else 1
