"""CoClust: against R's package, and against one scikit-learn forest on a wide table."""

import json
from collections.abc import Iterator
from functools import partial

import pandas as pd
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier

from benchmarks.timing import DATA, SHARED, print_table, seconds
from fewer.clustering import CoClust

REFERENCE = SHARED / "reference" / "r"
# What the forest below took on the machine where R was timed.
YARDSTICK_SECONDS = 1.85


def against_r(scale: float) -> Iterator[tuple[object, ...]]:
    for case in json.loads((REFERENCE / "coclust.json").read_text()):
        model = CoClust(case["family"], case["sizes"], margins="stacked")
        ours = seconds(partial(model.fit, pd.read_csv(REFERENCE / case["table"])), repeats=5)
        theirs = case["cpu_seconds"] * scale
        same = list(map(set, model.clusters_)) == list(map(set, case["kplets"]))
        yield (
            case["table"],
            case["family"],
            "yes" if same else "no",
            f"{theirs:.1f}",
            f"{1000 * ours:.1f}",
            f"{theirs / ours:,.0f}x",
        )


def against_a_forest() -> Iterator[tuple[object, ...]]:
    for name, table in [
        ("sms-distilbert", pd.read_parquet(DATA / "sms-distilbert.parquet")),
        ("isolet", pd.read_csv(DATA / "isolet.csv.gz")),
    ]:
        target, model = table.pop("label"), CoClust(sizes=range(2, 7))
        ours = seconds(partial(model.fit, table), repeats=2)
        theirs = seconds(partial(RandomForestClassifier(100, random_state=0).fit, table, target))
        yield (
            f"{name}, {len(table):,} x {table.shape[1]}",
            f"{len(model.clusters_)} of {model.size_}",
            f"{ours:.2f}",
            f"{theirs:.2f}",
            f"{theirs / ours:.1f}x",
        )


def main() -> None:
    forest = RandomForestClassifier(1000, random_state=0)
    yardstick = seconds(partial(forest.fit, *load_breast_cancer(return_X_y=True)), repeats=2)
    print(f"The yardstick takes {yardstick:.2f} s here, and took {YARDSTICK_SECONDS} s beside R.")
    print_table(
        ("table", "family", "R's k-plets", "R scaled, s", "fewer, ms", "ratio"),
        against_r(yardstick / YARDSTICK_SECONDS),
    )
    print_table(("table", "clusters", "CoClust, s", "forest, s", "ratio"), against_a_forest())
