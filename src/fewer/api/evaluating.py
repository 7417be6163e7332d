"""Scoring a model on another labelled table."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fewer.api.folders import EVALUATION, replacing_result
from fewer.api.reading import read_with
from fewer.api.result import as_json, in_frame
from fewer.errors import unknown
from fewer.files import PathLike
from fewer.models.model import Model
from fewer.models.sizes import load
from fewer.reports.wording import evaluation_headline
from fewer.studies.explain.evaluation import evaluate_model, target_column
from fewer.validation.estimate import Estimate


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """`summary` is all that `evaluation.json` holds."""

    summary: dict[str, Any]

    @property
    def estimate(self) -> Estimate:
        """The score by the model's own metric."""
        return Estimate(**self.summary["estimate"])

    @property
    def metrics(self) -> dict[str, Estimate]:
        return {name: Estimate(**known) for name, known in self.summary["metrics"].items()}

    def report(self) -> str:
        from fewer.reports.study import evaluation_page

        return evaluation_page(self.summary)

    def save(self, folder: PathLike) -> Path:
        with replacing_result(folder, EVALUATION) as drafts:
            (drafts / "evaluation.json").write_text(as_json(self.summary), "utf-8")
            (drafts / "evaluation.html").write_text(self.report(), "utf-8")
        return Path(folder)

    def __repr__(self) -> str:
        return evaluation_headline(self.summary)

    def _repr_html_(self) -> str:
        return in_frame(self.report())


def evaluate(
    model: Model | PathLike,
    table: Any,
    *,
    target: str | None = None,
    group: str | None = None,
    **reading: Any,
) -> Evaluation:
    """Score a model, with bootstrap intervals. With `group`, whole groups are drawn again."""
    model = model if isinstance(model, Model) else load(model)
    frame = read_with(
        table, reading, model.columns, [*model.raw_inputs, target_column(model, target)]
    )
    for name in reading.keys() - {"text"}:
        raise unknown("option", name, ("target", "group", "sheet", "encoding", "missing"))
    return Evaluation(evaluate_model(model, frame, target, group))
