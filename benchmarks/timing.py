"""What every comparison needs: the tables, a clock, and a way to print figures."""

import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from threadpoolctl import threadpool_limits

SHARED = Path(__file__).resolve().parents[2] / "shared"
DATA = SHARED / "data"


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The least wall time of some runs, on one thread."""
    times = []
    with threadpool_limits(1):
        for _ in range(repeats):
            start = time.perf_counter()
            work()
            times.append(time.perf_counter() - start)
    return min(times)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, each row as soon as it is measured."""
    print("\n| " + " | ".join(header) + " |\n|" + " --- |" * len(header), flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
