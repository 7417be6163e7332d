"""Which kind of outcome a target is, where the options leave that open."""

from fewer.measures.metrics import Metric, as_metric
from fewer.outcomes.classes import Classes
from fewer.outcomes.number import Number


def kind_scored_by(metric: str | Metric | None) -> str | None:
    if metric is None:
        return None
    return next(own.kind for own in (Classes, Number) if as_metric(metric).reads in own.readings)
