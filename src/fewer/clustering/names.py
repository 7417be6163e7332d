"""Clusterings by the names that the command line and protocols use."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from sklearn.base import clone

from fewer import clustering
from fewer.clustering.base import ColumnClustering
from fewer.errors import InputError, unknown


class Named(NamedTuple):
    label: str
    class_name: str


METHODS = {
    "coclust": Named("CoClust", "CoClust"),
    "integer-p": Named("integer program P", "IntegerP"),
    "integer-v": Named("integer program V", "IntegerV"),
    "kmeans": Named("K-means", "KMeansColumns"),
    "hierarchical": Named("hierarchical clustering", "HierarchicalColumns"),
}


def as_clustering(given: Any, **options: Any) -> ColumnClustering:
    """A new clustering from one, from its name, or from a mapping of `use` and its settings."""
    if isinstance(given, Mapping):
        options = {**given, **options}
        given = options.pop("use", "coclust")
    if isinstance(given, str):
        if given not in METHODS:
            raise unknown("clustering method", given, METHODS)
        given = getattr(clustering, METHODS[given].class_name)()
    elif not isinstance(given, ColumnClustering):
        raise InputError(f"A clustering is a name or one from fewer.clustering, not {given!r}.")
    known = given.get_params()
    if strangers := sorted(options.keys() - known.keys()):
        raise InputError(
            f"{_option(strangers[0])} does not apply to {name_of(given)}, which takes "
            f"{', '.join(_option(name) for name in known if name != 'work_limit')}."
        )
    return clone(given).set_params(**options)


def name_of(method: ColumnClustering) -> str:
    own = type(method).__name__
    return next((name for name, named in METHODS.items() if named.class_name == own), own)


def _option(parameter: str) -> str:
    renamed = {"n_clusters": "clusters", "random_state": "seed"}
    return "--" + renamed.get(parameter, parameter).replace("_", "-")
