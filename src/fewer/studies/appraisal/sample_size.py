"""Whether there were enough rows: to develop a model in a study, or to test one."""

from bisect import bisect_left
from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np

from fewer.measures.sample_size import Criteria
from fewer.studies.appraisal.tested import Tested
from fewer.studies.result.appraisal import Figure, Line, SampleSize
from fewer.tables import Column

_USUAL_SHARE = 0.15  # Of the most R² that there could be: Riley's advice where none is known.
_NEARLY_ALL = 0.9
_HIGHEST_SHARE = 0.99  # The criteria have no answer for perfect predictions.


def to_develop(
    tested: Tested, columns: Sequence[Column], beats_guessing: bool
) -> SampleSize | None:
    whole = tested.whole
    if not (all_needs := whole.outcome.needs(whole.predicted)):
        return None
    parameters = sum(max(len(column.levels) - 1, 1) for column in columns)
    # The R² of predictions that guessing could match says only that nothing was found.
    known = [beats_guessing and needs.r2 > 0 for needs in all_needs]
    r2s = [
        min(needs.r2, _HIGHEST_SHARE * needs.most_r2) if is_known else _USUAL_SHARE * needs.most_r2
        for needs, is_known in zip(all_needs, known, strict=True)
    ]

    def criteria(count: int) -> tuple[int, Criteria]:
        """Of the part of the outcome that needs most rows."""
        each = (needs.criteria(r2, count) for needs, r2 in zip(all_needs, r2s, strict=True))
        return max(enumerate(each), key=lambda own: max(own[1].values()))

    weights = tested.outcome.row_weights
    rows, (at, found) = round(weights.sum() ** 2 / (weights @ weights)), criteria(parameters)
    notes = [all_needs[at].note] if all_needs[at].note else []
    if not known[at]:
        notes.append(
            "Guessing could match these predictions, so R² is taken as 15% of the highest possible."
        )
    if rows < len(weights):
        notes.append(f"With their weights, the {len(weights):,} rows are worth {rows:,}.")
    groups = tested.rule.groups
    if groups is not None and (n_groups := len(np.unique(groups))) < _NEARLY_ALL * len(groups):
        notes.append(
            f"The criteria take rows as independent. These fall into {n_groups:,} "
            "groups, so they may be worth fewer."
        )
    supported = bisect_left(
        range(1, rows), True, key=lambda count: max(criteria(count)[1].values()) > rows
    )
    return {
        **_judged(rows, found, notes),
        "parameters": parameters,
        "parameters_supported": supported,
        "r2": r2s[at],
    }


def to_test(tested: Tested, metrics: dict[str, Figure], line: Line) -> SampleSize | None:
    """The widths are those of Riley and others (2021). They fall as the root of the rows."""
    metric, rows = tested.outcome.metric(), len(tested.outcome)
    aims: list[tuple[str, Any, float]] = [
        (f"The interval of {metric.label}", metrics.get(metric.name), 0.1),
        ("The interval of the calibration slope", line["slope"], 0.2),
        ("The interval of observed over expected", line["observed_over_expected"], 0.2),
    ]
    found = {
        f"{what} is at most {width} wide": ceil(rows * ((own["high"] - own["low"]) / width) ** 2)
        for what, own, width in aims
        if own
    }
    note = "Each need is scaled from the interval on these rows."
    return (
        _judged(rows, found, [note])
        if metric.name in metrics and tested.outcome.is_enough_to_score()
        else None
    )


def _judged(rows: int, criteria: Criteria, notes: list[str]) -> SampleSize:
    needed = max(criteria.values())
    return SampleSize(
        rows=rows,
        needed=needed,
        is_enough=rows >= needed,
        criteria=[{"aim": aim, "rows": count} for aim, count in criteria.items()],
        notes=notes,
    )
