"""The paper's Figure 1: a relationship map for each of the five cases, all in one plane."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy.linalg import eigh
from sklearn.manifold import smacof

from fewer.arrays import Floats
from fewer.errors import counted
from fewer.reports.clusters.labels import WIDTH, boxed, colour_of
from fewer.reports.clusters.relationship_map import MAX_CLUSTERS
from fewer.reports.figures.drawing import FAINT, figure, sheet_of_points

MAX_POINTS = 300
_ACROSS, _TITLE, _MARGIN, _SIZE = 3, 42.0, 12.0, 8.5
_DROPPED = "#c9ced6"

Clusters = list[list[str]]  # Each starts with its centre.


@figure
def case_maps(cases: Mapping[str, Clusters], correlation: pd.DataFrame) -> Figure:
    """The first row has P, K-means on its columns and K-means on all; the second has V's two."""
    names = _sample(cases, list(correlation.columns))
    plane = _plane(np.abs(correlation.loc[names, names].to_numpy()))
    side = WIDTH / _ACROSS
    sheet, axes = sheet_of_points(WIDTH, 2 * (_TITLE + side))
    cells = (0, 0), (1, 0), (0, 1), (1, 1), (2, 0)
    for number, ((title, clusters), cell) in enumerate(zip(cases.items(), cells, strict=True), 1):
        left, top = cell[0] * side, cell[1] * (_TITLE + side)
        size = (
            f"{counted(sum(map(len, clusters)), 'column')} in {counted(len(clusters), 'cluster')}"
        )
        axes.text(left + 4, top + 13, f"Case {number}: {title}", size=_SIZE, weight="bold")
        axes.text(left + 4, top + 25, size, size=_SIZE)
        if len(centres := [own[0] for own in clusters]) > 1:
            strongest = np.triu(np.abs(correlation.loc[centres, centres].to_numpy()), 1).max()
            axes.text(left + 4, top + 36, f"centres correlate by up to {strongest:.2f}", size=_SIZE)
        xs, ys = left + np.array([2, side - 2]), top + _TITLE + np.array([0, side - 2])
        axes.plot(xs[[0, 1, 1, 0, 0]], ys[[0, 0, 1, 1, 0]], color=FAINT, linewidth=0.8)
        middle = np.array([xs.mean(), ys.mean()])
        _draw(axes, dict(zip(names, middle + plane * (side - 2 * _MARGIN), strict=True)), clusters)
    return sheet


def _sample(cases: Mapping[str, Clusters], names: list[str]) -> list[str]:
    """All the columns or, of many, the numbered centres and an even share of each case's."""
    if len(names) <= MAX_POINTS:
        return names
    chosen = dict.fromkeys(own[0] for case in cases.values() for own in case[:MAX_CLUSTERS])
    for left, case in zip(range(len(cases), 0, -1), cases.values(), strict=True):
        others = [name for own in case for name in own if name not in chosen]
        count = min((MAX_POINTS - len(chosen)) // left, len(others))
        chosen |= dict.fromkeys(
            others[at] for at in np.linspace(0, len(others) - 1, count, dtype=int)
        )
    return list(chosen)


def _plane(strengths: Floats) -> Floats:
    """Points within half a unit of the origin, whose distances follow 1 - |correlation|."""
    # The root opens up tight clusters, which would else hide under their centres.
    count, distances = len(strengths), np.sqrt(1 - np.minimum(strengths, strengths.T).clip(max=1))
    if count < 3 or not distances.any():
        return np.column_stack([np.linspace(-0.3, 0.3, count), np.zeros(count)])
    # Classical scaling gives the start, so that no seed decides the picture.
    centring = np.eye(count) - 1 / count
    values, vectors = eigh(
        -centring @ distances**2 @ centring / 2, subset_by_index=(count - 2, count - 1)
    )
    start = (vectors * np.sqrt(values.clip(1e-9)))[:, ::-1]
    points = smacof(distances, init=start, n_init=1, max_iter=60, eps=1e-5)[0]
    return (points - (points.min(axis=0) + points.max(axis=0)) / 2) / np.ptp(points, axis=0).max()


def _draw(axes: Axes, places: dict[str, Floats], clusters: Clusters) -> None:
    colours, links = dict.fromkeys(places, _DROPPED), {}
    for number, cluster in enumerate(clusters):
        for name in filter(places.__contains__, cluster):
            colours[name] = colour_of(number)
            if cluster[0] in places:
                links[name] = np.array([places[name], places[cluster[0]]])
    tints = [colours[name] for name in links]
    axes.add_collection(LineCollection([*links.values()], colors=tints, linewidths=0.5, alpha=0.5))
    order = sorted(places, key=lambda name: colours[name] != _DROPPED)  # The retained lie on top.
    xs, ys = np.array([places[name] for name in order]).T
    axes.scatter(xs, ys, s=9, c=[colours[name] for name in order], linewidths=0, zorder=2)
    for number, cluster in enumerate(clusters[:MAX_CLUSTERS]):
        boxed(axes, places[cluster[0]], str(number + 1), 7.5, colour_of(number), filled=True)
