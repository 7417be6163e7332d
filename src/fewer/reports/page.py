"""Templates to pages. Everything put in a page is escaped, except our own figures."""

from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from fewer.measures.metrics import CLINICAL, METRICS, metric_label
from fewer.reports import methods, wording
from fewer.validation.estimate import Estimate


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(**context)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=ChoiceLoader([PackageLoader("fewer.reports"), PackageLoader("fewer", "papers")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(METRICS=METRICS, CLINICAL=CLINICAL, wording=wording, methods=methods)
    environment.filters.update(
        number=_number,
        figures=lambda value, count=3: f"{float(f'{value:.{count}g}'):,g}",
        percent=lambda share, digits=0: f"{share:.{digits}%}",
        counted=wording.counted,
        metric_label=metric_label,
        value=lambda estimate: _number(estimate["value"], Estimate(**estimate).digits),
        interval=_interval,
        digits=lambda estimate: Estimate(**estimate).digits,
    )
    return environment


def _number(value: float | None, digits: int = 3) -> str:
    return "n/a" if value is None or value != value else f"{value:z,.{digits}f}"


def _interval(estimate: dict[str, float]) -> str:
    digits = Estimate(**estimate).digits
    return f"{_number(estimate['low'], digits)} to {_number(estimate['high'], digits)}"
