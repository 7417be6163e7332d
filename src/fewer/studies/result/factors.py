"""Which columns several targets share."""

from collections.abc import Mapping
from typing import Any

from fewer.studies.result.types import FORMAT

_BRIEF = (
    "rows",
    "columns",
    "selector",
    "learner",
    "metric",
    "estimate",
    "beats_guessing",
    "warnings",
)


def compare_factors(summaries: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """Common, shared, specific and absent columns, among the targets that beat guessing."""
    predicted = {target: own for target, own in summaries.items() if own["beats_guessing"]}
    directions: dict[str, dict[str, str]] = {}
    for target, summary in predicted.items():
        for column in summary["columns"]:
            effect = summary["effects"].get(column, {})
            directions.setdefault(column, {})[target] = effect.get("direction", "used")
    ranked = sorted(directions, key=lambda column: (-len(directions[column]), column))
    common = [column for column in ranked if len(directions[column]) == len(predicted) > 1]
    considered = {column for summary in summaries.values() for column in summary["considered"]}
    return {
        "format": FORMAT,
        "targets": {target: {key: own[key] for key in _BRIEF} for target, own in summaries.items()},
        "common": common,
        "shared": [
            column for column in ranked if len(directions[column]) > 1 and column not in common
        ],
        "specific": {
            t: [column for column in ranked if list(directions[column]) == [t]] for t in predicted
        },
        "absent": sorted(considered - directions.keys()),
        "directions": {column: directions[column] for column in ranked},
    }
