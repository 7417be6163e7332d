"""One target's whole study: the nested run, the runs that question it, and the models."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fewer.errors import InputError, listing
from fewer.models.model import Model
from fewer.models.sizes import ModelsBySize
from fewer.studies.engine.nested import CHOICE, LINEAR, Run, run_nested
from fewer.studies.engine.protocol import Protocol
from fewer.studies.engine.running import workers
from fewer.studies.explain.assembly import final_models
from fewer.studies.explain.leaning import leanings
from fewer.studies.explain.summary import candidate_table, summarise
from fewer.studies.prepare.preparation import Prepared
from fewer.studies.settings import Settings, as_list


class Study(NamedTuple):
    summary: dict[str, Any]
    candidates: pd.DataFrame
    model: Model
    by_size: ModelsBySize
    formula_model: Model | None


def run_study(
    prepared: Prepared,
    protocol: Protocol,
    settings: Settings,
    progress: bool,
    paper_tables: Callable[[str, Run], dict[str, Any]],
) -> Study:
    with workers(settings, f"Studying {prepared.target.name}", progress) as runner:
        run = run_nested(prepared, protocol, settings, runner)
        models, candidates = final_models(run), candidate_table(run)
        summary = summarise(run, models)
        summary["analyses"] = {name: paper_tables(name, run) for name in as_list(protocol.analyses)}
    del run  # The runs below are as large again.

    def score_of(
        other: Prepared, title: str, settings: Settings = settings
    ) -> tuple[dict[str, float], str]:
        with workers(settings, title, progress) as runner:
            run = run_nested(other, protocol, settings, runner)
            return run.estimate()._asdict(), f"{run.judging.metric.label} {run.estimate()}"

    alerts, summary["leaks"], summary["suspects"] = [], None, None
    if prepared.with_leaks is not None:
        estimate, score = score_of(prepared.with_leaks, "Scoring with the leak")
        summary["leaks"] = {"columns": prepared.leaks, "estimate_with": estimate}
        alerts.append(
            f"Left out as a leak: {_reasons(prepared.leaks)}. With it the score would be {score}. "
            "If it is truly known before the outcome, --allow restores it."
        )
    if prepared.suspects.keys() & summary["columns"]:
        estimate, score = score_of(
            prepared.without(prepared.suspects), "Scoring without the suspect"
        )
        summary["suspects"] = {"columns": prepared.suspects, "estimate_without": estimate}
        alerts.append(
            f"Is this known before the outcome? {_reasons(prepared.suspects)}. Without it the "
            f"score is {score}. If it is not, leave it out with --ignore."
        )
    summary["leans_on"] = []
    effective = [name for name, own in summary["effects"].items() if own["direction"] != "flat"]
    for way, columns, rule in leanings(prepared.data, effective, settings):
        with suppress(InputError):  # There are too few times or places to test apart.
            estimate, _ = score_of(
                replace(prepared, data=replace(prepared.data, rule=rule)),
                f"Scoring with folds by {way}",
                replace(settings, folds=None) if settings.has_given_folds else settings,
            )
            if not np.isnan(estimate["value"]):
                summary["leans_on"].append(
                    {"way": way, "columns": [*columns], "estimate": estimate}
                )
    summary["warnings"] = alerts + summary["warnings"]
    sizes = sorted(question for question in models if isinstance(question, int))
    by_size = ModelsBySize.of({size: models[size] for size in sizes})
    return Study(summary, candidates, models[CHOICE], by_size, models.get(LINEAR))


def _reasons(by_column: dict[str, str]) -> str:
    return "; ".join(
        f"{listing(name for name in by_column if by_column[name] == why)} ({why})"
        for why in dict.fromkeys(by_column.values())
    )
