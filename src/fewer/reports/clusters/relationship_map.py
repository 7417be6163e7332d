"""The relationship map: columns in a plane, each linked to its centre."""

from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from sklearn.manifold import smacof

from fewer.arrays import Floats, Ints
from fewer.reports.clusters.heat_map import like_beside_like
from fewer.reports.clusters.labels import WIDTH, box_size, boxed, colour_of
from fewer.reports.figures import lettering
from fewer.reports.figures.drawing import GREY, figure, sheet_of_points

MAX_CLUSTERS, MAX_POINTS, MAX_NAMES = 20, 500, 120
_MAX_LINKED_CENTRES = 5
_MARGIN = np.array([55.0, 20.0])
_GRID = 3.0


def sample(clusters: list[list[str]], most: int) -> list[list[str]]:
    """The first few of each cluster, as many of each as `most` in all allows."""
    sizes = np.array([len(cluster) for cluster in clusters])
    each = max((n for n in range(1, most + 1) if np.minimum(sizes, n).sum() <= most), default=1)
    return [cluster[:each] for cluster in clusters]


@figure
def relationship_map(clusters: list[list[str]], correlation: pd.DataFrame) -> Figure:
    """Each cluster starts with its centre, and goes on to ever weaker members."""
    shown = sample(clusters[:MAX_CLUSTERS], MAX_POINTS)
    names = [name for cluster in shown for name in cluster]
    labels = np.repeat(np.arange(len(shown)), [len(cluster) for cluster in shown])
    centres = np.searchsorted(labels, np.arange(len(shown)))
    ranks = np.arange(len(names)) - centres[labels]
    is_named = ranks < max(map(len, sample(shown, MAX_NAMES)))
    strengths = np.abs(correlation.loc[names, names].to_numpy())
    height = float(np.clip(240 + 8 * is_named.sum(), 280, 700))
    size = 9.0 if is_named.sum() <= 40 else 7.5

    texts = lettering.labels(names, 17 * size, size)
    for number, centre in enumerate(centres, 1):
        texts[centre] = f"{number} · {texts[centre]}"
    boxes = np.array(
        [
            box_size(text, size + (not rank), not rank)
            for text, rank in zip(texts, ranks, strict=True)
        ]
    )
    areas = np.where(is_named, (boxes + 6).prod(axis=1), 0.0)
    points = _MARGIN + _stars(strengths, labels, areas, [WIDTH, height] - 2 * _MARGIN)
    room = _Room(height, gap=9.0 if is_named.sum() <= 40 else 4.0)
    for at in np.argsort(ranks, kind="stable")[: is_named.sum()]:
        spot = room.take(points[at], boxes[at])
        points[at], is_named[at] = (points[at], False) if spot is None else (spot, True)

    sheet, axes = sheet_of_points(WIDTH, height)
    colours, hubs = np.array([colour_of(label) for label in labels.tolist()]), centres[labels]
    widths = (0.4 + 1.1 * strengths[np.arange(len(names)), hubs] ** 2) * np.where(is_named, 1, 0.3)
    links = list(np.stack([points, points[hubs]], axis=1))
    axes.add_collection(LineCollection(links, colors=colours, linewidths=widths, alpha=0.5))
    axes.scatter(
        points[~is_named, 0],
        points[~is_named, 1],
        s=7,
        c=colours[~is_named],
        linewidths=0,
        zorder=2,
    )
    for at in np.flatnonzero(is_named):
        boxed(axes, points[at], texts[at], size + (not ranks[at]), colours[at], not ranks[at])
    for one, other in combinations(centres if len(centres) <= _MAX_LINKED_CENTRES else (), 2):
        axes.plot(*points[[one, other]].T, color=GREY, linewidth=0.6, dashes=(5, 4), zorder=1)
        text = f"{strengths[one, other]:.2f}"
        along = points[one] + np.linspace(0.2, 0.8, 41)[:, None] * (points[other] - points[one])
        if (spot := room.take(along[20], box_size(text, size), along)) is not None:
            boxed(axes, spot, text, size, "white")
    return sheet


def _stars(strengths: Floats, labels: Ints, areas: Floats, room: Floats) -> Floats:
    """Points within `room`: a star for each cluster, as large as its names' `areas` need.

    Scaling all the distances at once would tangle the clusters, as no plane can keep them all.
    """
    radii = 12 + np.sqrt(np.bincount(labels, areas))
    radii = np.maximum(radii, 0.55 * radii.max())
    centres = np.searchsorted(labels, np.arange(len(radii)))
    points = _apart(strengths[np.ix_(centres, centres)], radii, room)[labels]
    for centre, radius in zip(centres, radii, strict=True):
        members = np.flatnonzero(labels == labels[centre])[1:]
        members = members[like_beside_like(strengths[np.ix_(members, members)])]
        outward = points[centre] - points[centres].mean(axis=0)
        # A star opens towards the other centres, where lines to them are drawn.
        sweep = 1.45 * np.pi if 1 < len(centres) <= _MAX_LINKED_CENTRES else 2 * np.pi
        places = (np.arange(len(members)) + 0.5) / max(len(members), 1) - 0.5
        angles = np.arctan2(outward[1], outward[0]) + sweep * places
        gaps = np.sqrt(1.001 - strengths[centre, members])
        lengths = 0.9 * radius * (0.35 + 0.65 * gaps / gaps.max(initial=0))
        points[members] += lengths[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    span = np.ptp(points, axis=0)
    stretch = np.minimum(room / np.maximum(span, 1), [2.0, 1.4])
    return room / 2 + (points - points.min(axis=0) - span / 2) * stretch


def _apart(strengths: Floats, radii: Floats, room: Floats) -> Floats:
    """Middles for discs that do not overlap, with those that correlate side by side."""
    if len(radii) == 1:
        return np.zeros((1, 2))
    touching = (radii[:, None] + radii) * (1 - np.eye(len(radii)))
    wanted = touching * (0.3 + np.sqrt(1 - strengths))
    middles = smacof(wanted, n_init=8, eps=1e-6, random_state=0)[0]
    middles = middles @ np.linalg.svd(middles - middles.mean(axis=0))[2].T  # The long way across.
    for _ in range(300):
        middles *= 1 - 0.01 * (room[::-1] / room.mean()) ** 2
        offsets = middles[:, None] - middles
        distances = np.maximum(np.linalg.norm(offsets, axis=2), 1e-9)
        overlaps = np.maximum(touching - distances, 0) / distances
        middles += 0.4 * (overlaps[:, :, None] * offsets).sum(axis=1)
    return middles


class _Room:
    """The part of the sheet that no box has taken yet."""

    def __init__(self, height: float, gap: float) -> None:
        self._corner, self._gap = np.array([WIDTH, height]), gap
        self._spots = np.mgrid[0:WIDTH:_GRID, 0:height:_GRID].reshape(2, -1).T
        self._middles, self._halves = np.empty((0, 2)), np.empty((0, 2))

    def take(
        self, wanted: Floats, size: Floats | tuple[float, float], among: Floats | None = None
    ) -> Floats | None:
        """Give a box the free spot nearest to the one wanted, if there is any."""
        half, spots = np.array(size) / 2, self._spots if among is None else among
        spots = spots[((spots > half + 1) & (spots < self._corner - half - 1)).all(axis=1)]
        # Boxes are wide, so a step up or down costs more: a crowd then grows round, not tall.
        spots = spots[np.argsort((spots - wanted) ** 2 @ [1.0, 2.0])]
        for nearest in np.array_split(spots, len(spots) // 500 + 1):
            reach = self._halves + half + self._gap
            free = (np.abs(nearest[:, None] - self._middles) >= reach).any(axis=2).all(axis=1)
            if free.any():
                self._middles = np.vstack([self._middles, nearest[free.argmax()]])
                self._halves = np.vstack([self._halves, half])
                return self._middles[-1]
        return None
