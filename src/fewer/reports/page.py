"""Templates to pages. Everything put in a page is escaped, except our own figures and tables."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from fewer.errors import counted
from fewer.measures.metrics import CLINICAL, METRICS, metric_label
from fewer.reports import methods, numbers, tables, wording
from fewer.reports.drawing import Drawing

_NUMBER_FILTERS = (
    numbers.number,
    numbers.figures,
    numbers.percent,
    numbers.risk,
    numbers.ratio,
    numbers.p_value,
    numbers.decimals,
    numbers.digits,
    numbers.value,
    numbers.interval,
    numbers.with_interval,
)


class Page(NamedTuple):
    html: str
    drawn: dict[str, Drawing]  # Its figures, by the stem of their files.

    def write(self, path: Path, figures: Path, prefix: str = "") -> None:
        """The page, and in the folder `figures` each figure as SVG and PNG."""
        path.write_text(self.html, "utf-8")
        figures.mkdir()
        for stem, drawing in self.drawn.items():
            name = prefix + stem
            (figures / f"{name}.svg").write_text(drawing.svg(name), "utf-8")
            (figures / f"{name}.png").write_bytes(drawing.png(name))


def render(template: str, drawn: dict[str, Drawing], **context: Any) -> Page:
    return Page(_environment().get_template(template).render(drawn=drawn, **context), drawn)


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
    environment.globals.update(table=tables.table, ROOMS=tables.ROOMS)
    environment.filters.update({own.__name__: own for own in _NUMBER_FILTERS})
    environment.filters.update(
        counted=counted,
        metric_label=metric_label,
        listed=wording.listed,
        sentence_case=wording.sentence_case,
        by_value=_by_value,
        combinations=lambda lists: list(product(*lists)),
    )
    return environment


def _by_value(mapping: Mapping[str, str]) -> list[tuple[str, list[str]]]:
    keys = defaultdict(list)
    for key, value in mapping.items():
        keys[value].append(key)
    return list(keys.items())
