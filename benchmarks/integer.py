"""The integer programs: against the literal model on HiGHS, and against the reference optima."""

import json
import tracemalloc
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_wine

from benchmarks._literal import literal_p, literal_v
from benchmarks.timing import DATA, SHARED, print_table, seconds
from fewer.clustering import IntegerP, IntegerV

# HiGHS needs many minutes, so it is stopped, and the ratio is a lower bound.
HIGHS_SECONDS = 5.0
ALPHAS = (1.0, 1.0, 1.0)


@cache
def table(name: str) -> pd.DataFrame:
    if name in ("wine", "breast_cancer"):
        return (load_wine if name == "wine" else load_breast_cancer)(as_frame=True).data
    if name == "who_gho":
        keys = ["country", "year", "region", "life_expectancy"]
        return pd.read_csv(DATA / "who-gho.csv").drop(columns=keys)
    if name == "sms_distilbert":
        return pd.read_parquet(DATA / "sms-distilbert.parquet").drop(columns="label")
    genes = pd.read_csv(DATA / "colon.csv.gz").drop(columns="label")
    return genes.iloc[:, :141] if name == "colon_141" else genes


def against_highs() -> Iterator[tuple[object, ...]]:
    for name in ("who_gho", "colon_141"):
        matrix = table(name).corr().abs().to_numpy()
        for label, model, literal in [
            ("P", IntegerP(30), partial(literal_p, matrix, 30, 0.54, 0.5)),
            ("V", IntegerV(30, 2), partial(literal_v, matrix, 30, 2)),
        ]:
            ours = seconds(partial(model.fit, table(name)), repeats=3)
            theirs, outcome = _timed(partial(literal, ALPHAS, HIGHS_SECONDS))
            ratio = min(theirs, HIGHS_SECONDS) / ours
            yield (
                name,
                label,
                f"{model.objective_:.4f}, {'proven' if model.proven_ else 'not proven'}",
                f"{1000 * ours:.1f}",
                f"{theirs:.1f}",
                "proven" if outcome.proven else f"best {outcome.objective:.2f}, not proven",
                f"{'' if outcome.proven else 'over '}{ratio:,.0f}x",
            )


def _timed(work: Any) -> tuple[float, Any]:
    results = []
    return seconds(lambda: results.append(work())), results[0]


def _model(case: dict[str, Any]) -> IntegerP | IntegerV:
    given = case["parameters"]
    alphas = [value for name, value in given.items() if name.startswith("alpha")]
    if case["model"] == "p":
        return IntegerP(given["p_num"], given["lambda"], given["eta"], alphas)
    return IntegerV(given["p_num"], given["p_center"], alphas)


def against_optima(cases: list[dict[str, Any]]) -> Iterator[tuple[object, ...]]:
    for name in dict.fromkeys(case["table"] for case in cases):
        own = [(case, _model(case)) for case in cases if case["table"] == name]
        times = [seconds(partial(model.fit, table(name))) for _, model in own]
        proofs = [time for time, (_, model) in zip(times, own, strict=True) if model.proven_]
        yield (
            name,
            table(name).shape[1],
            len(own),
            sum(model.objective_ <= case["objective"] + 1e-6 for case, model in own),
            f"{len(proofs)} of {sum(case['proven'] for case, _ in own)}",
            f"{np.median(proofs):.3f}",
            f"{max(proofs):.3f}",
            ", ".join(f"{model.gap_:.1%}" for _, model in own if not model.proven_),
        )


def in_one_second(cases: list[dict[str, Any]]) -> Iterator[tuple[object, ...]]:
    for case in (case for case in cases if case["table"] == "colon"):
        model = _model(case).set_params(time_limit=1)
        taken = seconds(partial(model.fit, table("colon")))
        above = (model.objective_ - case["objective"]) / abs(case["objective"])
        tracemalloc.start()
        _model(case).set_params(time_limit=0).fit(table("colon"))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        settings = case["parameters"]
        label = f"{case['model'].upper()}, {settings['p_num']:,} retained"
        label += f", {settings['p_center']} clusters" if "p_center" in settings else ""
        yield (
            label,
            f"{taken:.2f}",
            f"{model.objective_:.3f}",
            f"{round(above, 5) + 0:+.3%}",
            f"{peak / 1e6:.0f}",
        )


def main() -> None:
    cases = json.loads((SHARED / "reference/integer-program/optima.json").read_text())["cases"]
    IntegerP().fit(table("wine"))  # Loads the kernels.
    print_table(
        ("table", "model", "objective", "fewer, ms", "HiGHS, s", "HiGHS's result", "ratio"),
        against_highs(),
    )
    print_table(
        (
            "table",
            "columns",
            "cases",
            "matched",
            "proven, of those known",
            "median proof, s",
            "longest, s",
            "open gaps",
        ),
        against_optima(cases),
    )
    print_table(
        (
            "2,000 columns, --time-limit 1",
            "seconds",
            "objective",
            "above the best known",
            "MB allocated",
        ),
        in_one_second(cases),
    )
