"""How a page shows each kind of outcome. Each also has a template in `templates/outcomes`."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

Data = Mapping[str, Any]


class Presentation(NamedTuple):
    kind: Callable[[Data], str]  # What was predicted, in words.
    axis: Callable[[Data], str]  # What a prediction is, to label an axis.
    gives_probabilities: bool


def _kind_of_classes(summary: Data) -> str:
    if summary["cutoff"] is None:
        return f"{len(summary['classes'])} classes; the likeliest is predicted"
    cutoff = f"{100 * summary['cutoff']:.3g}%"
    return f"two classes; it detects {summary['positive']}, from a probability of {cutoff} up"


def _probability(summary: Data) -> str:
    return "Probability" if summary["positive"] is None else f"Probability of {summary['positive']}"


_BY_KIND = {
    "classes": Presentation(_kind_of_classes, _probability, True),
    "number": Presentation(lambda _: "a number", lambda summary: summary["target"], False),
}


def presentation(summary: Data) -> Presentation:
    return _BY_KIND[summary["outcome"]]
