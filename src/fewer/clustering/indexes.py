"""The twelve quality indexes of the integer-programming paper, for any clustering of columns.

The paper leaves the distance open. Here it is the Euclidean distance between two columns' rows
of the absolute correlation matrix, dropped columns included, so that clusterings that retain
different columns are measured in one space.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import pairwise_distances, silhouette_samples

from fewer.arrays import Floats, Ints
from fewer.errors import InputError, unknown


class Index(NamedTuple):
    meaning: str
    higher_is_better: bool


INDEXES = {
    "Compactness": Index("mean distance to the centre", False),
    "Separation": Index("mean distance between centres", True),
    "Dunn": Index("least gap between clusters over the widest cluster", True),
    "Silhouette": Index("mean of the clusters' mean silhouettes", True),
    "Davies-Bouldin": Index("spread over distance, for each cluster's worst pair", False),
    "Index1": Index("weakest correlation within any cluster", True),
    "Index2": Index("weakest correlation to a centre", True),
    "Index3": Index("mean of each cluster's weakest correlation", True),
    "Index4": Index("mean of each cluster's weakest to its centre", True),
    "Index5": Index("Index3 without clusters of one column", True),
    "Index6": Index("strongest correlation between centres", False),
    "Index7": Index("mean correlation between centres", False),
}


def quality_indexes(
    correlation: Any,
    clusters: Sequence[Sequence[Any]],
    centres: Sequence[Any],
    distances: Floats | None = None,
) -> dict[str, float]:
    """Every index by name; NaN where it is undefined, as between the centres of one cluster.

    Parameters
    ----------
    correlation : DataFrame or array
        The square matrix. Columns go by name if it is a DataFrame, and otherwise by number.
    clusters : list of lists of columns
    centres : list of columns
        A member of each cluster.
    distances : array, optional
        The `row_distances` of the matrix, to share between several clusterings of one table.

    Returns
    -------
    dict

    Examples
    --------
    >>> from fewer.clustering import quality_indexes
    >>> correlation = [[1, 0.9, 0.1], [0.9, 1, 0.2], [0.1, 0.2, 1]]
    >>> indexes = quality_indexes(correlation, [[0, 1], [2]], [0, 2])
    >>> indexes["Index1"], indexes["Index6"]
    (0.9, 0.1)
    """
    strengths = np.abs(np.asarray(correlation, dtype=np.float64))
    names = getattr(correlation, "columns", range(len(strengths)))
    number_of = {name: at for at, name in enumerate(names)}
    if len(clusters) != len(centres) or not all(map(_holds, clusters, centres)):
        raise InputError("Each cluster needs one centre, which is among its members.")
    if not clusters:
        return dict.fromkeys(INDEXES, np.nan)
    members = [name for cluster in clusters for name in cluster]
    if strangers := [name for name in members if name not in number_of]:
        raise unknown("column", strangers[0], names)
    rows = [number_of[name] for name in members]
    labels = np.repeat(np.arange(len(clusters)), [len(cluster) for cluster in clusters])
    hubs = np.array([members.index(centre) for centre in centres])
    distances = (
        row_distances(strengths[rows]) if distances is None else distances[np.ix_(rows, rows)]
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        values = (
            *_by_distance(distances, labels, hubs),
            *_by_correlation(strengths[np.ix_(rows, rows)], labels, hubs),
        )
    return dict(zip(INDEXES, map(float, values), strict=True))


def row_distances(correlation: Floats) -> Floats:
    return pairwise_distances(np.abs(correlation))


def silhouettes(distances: Floats, labels: Ints) -> Floats:
    """Each point's silhouette; 0 for one that is alone, or has no other cluster to go to."""
    if not 1 < len(np.unique(labels)) < len(labels):
        return np.zeros(len(labels))
    return silhouette_samples(distances, labels, metric="precomputed")


def _holds(cluster: Sequence[Any], centre: Any) -> bool:
    return centre in list(cluster)


def _by_distance(distances: Floats, labels: Ints, hubs: Ints) -> tuple[float, ...]:
    to_centre, sizes = distances[np.arange(len(labels)), hubs[labels]], np.bincount(labels)
    if len(hubs) == 1:
        return to_centre.mean(), np.nan, np.nan, np.nan, np.nan
    between, apart = distances[np.ix_(hubs, hubs)], ~np.eye(len(hubs), dtype=bool)
    together = labels[:, None] == labels
    widest = distances[together].max()
    spreads = np.bincount(labels, to_centre) / sizes
    likeness = np.where(apart, (spreads[:, None] + spreads) / between, 0.0)
    return (
        to_centre.mean(),
        between[apart].mean(),
        distances[~together].min() / widest if widest else np.nan,
        (np.bincount(labels, silhouettes(distances, labels)) / sizes).mean(),
        likeness.max(axis=1).mean(),
    )


def _by_correlation(strengths: Floats, labels: Ints, hubs: Ints) -> tuple[float, ...]:
    clusters = [np.flatnonzero(labels == label) for label in range(len(hubs))]
    weakest = np.array([strengths[np.ix_(own, own)].min() for own in clusters])
    to_centre = np.array([strengths[hubs[labels[own[0]]], own].min() for own in clusters])
    of_several = weakest[np.bincount(labels) > 1]
    between = strengths[np.ix_(hubs, hubs)][np.triu_indices(len(hubs), 1)]
    return (
        weakest.min(),
        to_centre.min(),
        weakest.mean(),
        to_centre.mean(),
        of_several.mean() if len(of_several) else np.nan,
        between.max() if len(between) else np.nan,
        between.mean() if len(between) else np.nan,
    )
