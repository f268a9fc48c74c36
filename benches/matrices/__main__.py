"""Accuracy of the matrix methods on real data, beside their peers. Prints Markdown tables."""

import argparse
import warnings

import pandas as pd

from benches.matrices import ablation, accuracy, hostile, intervals, ranking, runtimes
from benches.matrices.tasks import tasks
from benches.tables import markdown

_RANKERS = "mean of what is there|mean of z-scores|completing first|leaderboard"
PARTS = {
    "accuracy": (accuracy.accuracy, "matrix|k|blend|row ridge|ratio|best peer|its RMSE|ratio"),
    "sparse": (accuracy.sparse, "method|median absolute error"),
    "runtimes": (runtimes.fills, "instances|blend|blend, handed the logs|column medians"),
    "censored": (runtimes.censored, "instances|timeouts as|blend|the bound|ratio|coverage"),
    "selection": (
        runtimes.selection,
        "instances|choose|least fill|ExtraTrees|choose, s|ExtraTrees, s",
    ),
    "unmeasured": (accuracy.unmeasured, "new|two-step|blend|baseline|its RMSE"),
    "suggestions": (accuracy.suggestions, "matrix|suggested|mean of random|random choices beaten"),
    "coverage": (intervals.held_out_rows, "matrix|as it is|rows twice|near repeats|best tenth"),
    "gaps": (intervals.scattered_gaps, "matrix|as it is|rows twice|best tenth"),
    "widths": (intervals.widths, "matrix|blend|one width a column"),
    "ranks": (ranking.patchy_rows, f"matrix|gaps|{_RANKERS}|its width|its coverage"),
    "suite": (ranking.real_gaps, f"hidden|{_RANKERS}"),
    "few": (hostile.few_rows, "matrix|3 rows|6 rows|12 rows"),
    "small": (hostile.small, "tables|3 rows|4|5|6|7|8|all"),
    "mistyped": (hostile.mistyped, "matrix|named when clean|typos named|usual error|worst error"),
    "far": (hostile.far_rows, "matrix|as they are|times 3|times 10|times 1,000"),
    "members": (ablation.members, "without|six matrices|six training rows|sparse matrix|runtimes"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--match", default="", help="only the matrices whose names hold this text")
    parser.add_argument("--seed", type=int, default=0, help="draws the known and the hidden cells")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    chosen = [task for task in tasks() if options.match in task.name]
    for name in options.parts:
        part, header = PARTS[name]
        headings = header.split("|")
        rows = [
            [f"{cell:#.4g}" if isinstance(cell, float) else cell for cell in row]
            for row in part(chosen, options.seed)
        ]
        table = pd.DataFrame(rows, columns=headings).set_index(headings[0])
        print(f"{name}\n\n{markdown(table, headings[0])}", flush=True)


if __name__ == "__main__":
    main()
