"""A saved model's scores on other labelled rows."""

from typing import Any

import numpy as np
import pandas as pd

from fewer.arrays import Array, Floats, Ints
from fewer.errors import InputError
from fewer.models.model import Model, Prediction
from fewer.outcomes.classes import Classes
from fewer.outcomes.decision import Decision
from fewer.outcomes.number import Number
from fewer.studies.prepare.subjects import group_codes, subject_column, without_no_one
from fewer.studies.result.types import FORMAT
from fewer.studies.settings import Settings
from fewer.tables import Column, encode, find_column, level_name
from fewer.validation.intervals import HeldOut, sample_estimate


def target_column(model: Model, name: str | None = None) -> Column:
    """The target as a column to read: by the model's classes, or as a number."""
    levels = tuple(map(level_name, model.classes))
    return Column(name or model.target, "category" if levels else "number", levels)


def evaluate_model(
    model: Model, frame: pd.DataFrame, target: str | None, group: str | None
) -> dict[str, Any]:
    name = find_column(target or model.target, frame.columns, "target column")
    encoded = encode(frame, [target_column(model, name)])
    known = ~np.isnan(encoded.values[0])
    if known.sum() < 2:
        raise InputError(
            f"Fewer than two rows have a value of {name!r} that the model knows. Check --target."
        )
    rows, observed = frame[known], encoded.values[0][known]
    prediction = model.apply(rows)
    warnings = [*frame.attrs.get("warnings", ()), *prediction.notes]
    for counts, kind in (
        (encoded.empty, "without a value"),
        (encoded.unseen, "with an unknown class"),
    ):
        warnings += [f"Rows {kind} of {name!r} were left out: {n:,}." for n in counts.values()]
    held_out = held_out_of(model, observed, prediction)
    groups = _groups(rows.drop(columns=name), observed, group, model, warnings)
    metrics = {}
    for metric in held_out.outcome.metrics():
        estimate = sample_estimate(metric, held_out, groups)
        if np.isnan(estimate.value):
            warnings.append(f"These rows all have one outcome, so they give no {metric.label}.")
        else:
            metrics[metric.name] = estimate._asdict()
    metric_name = model.metric if model.metric in metrics else next(iter(metrics))
    return {
        "format": FORMAT,
        "target": name,
        "rows": len(observed),
        "columns": model.columns,
        "metric": metric_name,
        "estimate": metrics[metric_name],
        "study": {"metric": model.metric, "estimate": model.estimate._asdict()},
        "metrics": metrics,
        **held_out.outcome.described(),
        "cutoff": model.decision and model.decision.cutoff,
        "warnings": warnings,
        "diagnostics": held_out.outcome.diagnose(held_out.predicted, held_out.labels),
    }


def held_out_of(model: Model, observed: Floats, prediction: Prediction) -> HeldOut:
    """`observed` is encoded as `target_column` reads it."""
    rows = np.arange(len(observed))
    if not isinstance(model.decision, Decision):
        return HeldOut(rows, Number(observed), prediction.values[:, None])
    outcome = Classes.of(observed.astype(np.intp), model.classes, model.decision.positive)
    labels = pd.Index(model.classes).get_indexer(prediction.values)
    return HeldOut(rows, outcome, np.column_stack([*model.by_class(prediction).values()]), labels)


def _groups(
    rows: pd.DataFrame, observed: Array, group: str | None, model: Model, warnings: list[str]
) -> Ints | None:
    """The groups that were named or, as in a study, any repeated subjects."""
    if Settings(group=group).is_ungrouped:
        return None
    if group is not None:
        cells = rows[find_column(group, rows.columns, "--group column")]
        if (groups := group_codes(cells)).max() == 0:
            raise InputError(f"--group needs at least two groups, but {group!r} has one value.")
        return groups
    if subject := subject_column(rows, [name for name in model.columns if name in rows], observed):
        warnings.append(
            f"{subject!r} seems to name repeated subjects, and the intervals allow for that. "
            "If it does not, use --group none."
        )
        return group_codes(without_no_one(rows[subject]))
    return None
