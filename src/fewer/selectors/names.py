"""Selectors by the names that the command line and protocols use."""

from typing import Any, NamedTuple

from fewer import selectors
from fewer.errors import InputError, unknown
from fewer.learners.names import with_options
from fewer.selectors.base import Selector


class Named(NamedTuple):
    label: str
    class_name: str
    options: dict[str, Any] | None = None


SELECTORS = {
    "correlation": Named("Pearson correlation", "Correlation"),
    "inertia-ratio": Named("inertia ratio", "InertiaRatio"),
    "info-gain": Named("information gain", "InfoGain"),
    "gain-ratio": Named("gain ratio", "GainRatio"),
    "relieff": Named("ReliefF", "ReliefF"),
    "importance": Named("importance in the full model", "Importance"),
    "rfe": Named("recursive elimination", "RFE", {"step": "geometric"}),
    "rfe-boosting": Named(
        "recursive elimination with boosting", "RFE", {"step": "geometric", "learner": "boosting"}
    ),
    "forward": Named("forward selection", "Forward"),
    "forward-linear": Named("linear forward selection", "Forward", {"splines": False}),
    "forward-thrifty": Named("forward selection, minding cost", "Forward", {"thrift": 0.3}),
    "forward-by-value": Named("forward selection by value for money", "Forward", {"thrift": 1.0}),
    "interactions": Named("a search for interactions", "Interactions"),
    "lasso": Named("the lasso", "Lasso"),
    "mrmr": Named("mRMR", "MRMR"),
    "boruta": Named("Boruta", "Boruta"),
    "cfs": Named("correlation-based selection", "CFS"),
    "best-first": Named("best-first search", "BestFirst"),
    "genetic": Named("genetic search", "Genetic"),
    "clusters": Named("clusters of columns", "Clusters"),
    "coclust": Named("CoClust", "Clusters", {"clustering": "coclust"}),
    "integer-p": Named("integer program P", "Clusters", {"clustering": "integer-p"}),
    "integer-v": Named("integer program V", "Clusters", {"clustering": "integer-v"}),
    "kmeans": Named("K-means", "Clusters", {"clustering": "kmeans"}),
    "hierarchical": Named("hierarchical clustering", "Clusters", {"clustering": "hierarchical"}),
}


def as_selector(given: Any, **options: Any) -> Selector:
    """A selector, or its name in any spelling: `relief-f` is `relieff`."""
    if isinstance(given, str):
        by_spelling = {name.replace("-", ""): named for name, named in SELECTORS.items()}
        named = by_spelling.get("".join(filter(str.isalnum, given.lower())))
        if named is None:
            raise unknown("selector", given, SELECTORS)
        given = getattr(selectors, named.class_name)(**(named.options or {}))
    elif not isinstance(given, Selector):
        raise InputError(f"A selector is a name or one from fewer.selectors, not {given!r}.")
    return with_options(given, options)
