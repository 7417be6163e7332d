"""One target's whole study: the nested run, the runs that weigh a leak, and the models."""

from typing import Any, NamedTuple

import pandas as pd

from fewer.errors import listing
from fewer.models.model import Model
from fewer.models.sizes import ModelsBySize
from fewer.studies.assembly import final_models
from fewer.studies.nested import CHOICE, run_nested
from fewer.studies.preparation import Prepared
from fewer.studies.protocol import Protocol
from fewer.studies.running import workers
from fewer.studies.settings import Settings
from fewer.studies.summary import candidate_table, summarise


class Conducted(NamedTuple):
    summary: dict[str, Any]
    candidates: pd.DataFrame
    model: Model
    by_size: ModelsBySize


def conduct(
    prepared: Prepared, protocol: Protocol, settings: Settings, progress: bool
) -> Conducted:
    with workers(settings, f"Studying {prepared.target.name}", progress) as runner:
        run = run_nested(prepared, protocol, settings, runner)
        models, candidates = final_models(run), candidate_table(run)
        summary = summarise(run, models)
    del run  # The runs below are as large again.

    def score_of(other: Prepared, title: str) -> tuple[dict[str, float], str]:
        with workers(settings, title, progress) as runner:
            run = run_nested(other, protocol, settings, runner)
            return run.estimate()._asdict(), f"{run.judging.metric.label} {run.estimate()}"

    alerts, summary["leaks"], summary["suspects"] = [], None, None
    if prepared.with_leaks is not None:
        estimate, score = score_of(prepared.with_leaks, "Scoring with the leak")
        summary["leaks"] = {"columns": prepared.leaks, "estimate_with": estimate}
        alerts.append(
            f"Left out as a leak: {_reasons(prepared.leaks)}. With it the score would be {score}. "
            "If it is truly known before the outcome, --keep restores it."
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
    summary["warnings"] = alerts + summary["warnings"]
    sizes = sorted(question for question in models if isinstance(question, int))
    return Conducted(
        summary, candidates, models[CHOICE], ModelsBySize.of({size: models[size] for size in sizes})
    )


def _reasons(by_column: dict[str, str]) -> str:
    return "; ".join(
        f"{listing(name for name in by_column if by_column[name] == why)} ({why})"
        for why in dict.fromkeys(by_column.values())
    )
