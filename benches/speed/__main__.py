"""Time precede beside its peers, and print a Markdown table. Memory figures need Linux."""

import argparse
import importlib
import pkgutil
import warnings
from collections.abc import Iterator

from benches import speed
from benches.speed.case import SIZES, Case, measure


def cases(topics: list[str], sizes: list[str]) -> Iterator[tuple[str, Case]]:
    for found in pkgutil.iter_modules(speed.__path__):
        if found.name != "__main__" and (not topics or found.name in topics):
            module = importlib.import_module(f"benches.speed.{found.name}")
            for size in sizes if hasattr(module, "cases") else ():
                yield from ((size, case) for case in module.cases(size))


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", help="modules of benches.speed; all by default")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--match", default="", help="only the rows that hold this text")
    options = parser.parse_args()
    warnings.simplefilter("ignore")

    print("| work | size | precede | peer | its time | ratio | MB, ours / peer's |")
    print("|---|---|--:|---|--:|--:|--:|")
    for size, case in cases(options.topics, options.sizes):
        if options.match in case.work:
            ours = measure(case.ours)
            row = f"| {case.work} | {size} | {duration(ours.seconds)} | {case.peer_name}"
            try:
                peer = measure(case.peer)
            except (ValueError, RuntimeError):
                print(f"{row} | fails | | {ours.megabytes:.0f} / |", flush=True)
                continue
            if case.agree and not case.agree(ours.result, peer.result):
                raise SystemExit(f"precede and {case.peer_name} disagree on: {case.work}")
            ratio = peer.seconds / ours.seconds
            digits = 0 if ratio >= 20 else 1 if ratio >= 1 else 2
            print(
                f"{row} | {duration(peer.seconds)} | {ratio:,.{digits}f} "
                f"| {ours.megabytes:.0f} / {peer.megabytes:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
