"""The correlation matrix, ordered so that each cluster is a block on the diagonal."""

from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

from fewer.arrays import Floats, Ints
from fewer.reports.drawing import INK, canvas, figure, shortened

MAX_NAMED = 70
MAX_CELLS = 800


@figure
def heat_map(clusters: list[list[str]], rest: list[str], correlation: pd.DataFrame) -> Figure:
    """Each cluster starts with its centre. Past `MAX_NAMED` columns, only centres are named."""
    rest = [rest[at] for at in like_beside_like(np.abs(correlation.loc[rest, rest].to_numpy()))]
    names = [name for cluster in (*clusters, rest) for name in cluster]
    count, starts = len(names), np.cumsum([0, *map(len, clusters)])
    side = float(np.clip(3.5 + 0.14 * count, 4.5, 8.8))
    sheet, axes = canvas(side, side - 0.6)
    drawn = names[:: count // MAX_CELLS + 1]
    image = axes.imshow(
        correlation.loc[drawn, drawn].to_numpy(),
        cmap="RdBu_r",
        vmin=-1,
        vmax=1,
        interpolation="none",
        extent=(0, count, count, 0),
    )
    for start, size in zip(starts, np.diff(starts), strict=False):
        width = 1.2 if size > count / 60 else 0.4
        frame = Rectangle((start, start), size, size, fill=False, color=INK, linewidth=width)
        axes.add_artist(frame).set_clip_on(False)
    ticks = [(at + 0.5, shortened(name), False) for at, name in enumerate(names)]
    for number, start in enumerate(starts[:-1], 1):
        ticks[start] = start + 0.5, f"{number} · {ticks[start][1]}", True
    if count > MAX_NAMED:
        blocks = [((at + to) / 2, *ticks[at][1:]) for at, to in pairwise(starts)]
        if rest:
            blocks.append(((starts[-1] + count) / 2, f"{len(rest):,} in no cluster", False))
        ticks = []
        for block in blocks:
            if not ticks or block[0] - ticks[-1][0] >= count / 55:
                ticks.append(block)
    places, labels, bold = zip(*ticks, strict=True)
    size = 8.0 if count > MAX_NAMED else min(8.5, 400 / count)
    axes.set_xticks(places, labels, rotation=90, size=size)
    axes.set_yticks(places, labels, size=size)
    for texts_of_axis in (axes.get_xticklabels(), axes.get_yticklabels()):
        for label, is_centre in zip(texts_of_axis, bold, strict=True):
            label.set_fontweight("bold" if is_centre else "normal")
    axes.tick_params(length=2, width=0.4, pad=2)
    axes.spines[:].set_visible(False)
    sheet.colorbar(image, label="Correlation", shrink=0.45, ticks=[-1, -0.5, 0, 0.5, 1])
    return sheet


def like_beside_like(strengths: Floats) -> Ints:
    """An order of the columns in which those that correlate are neighbours."""
    if len(strengths) < 3:
        return np.arange(len(strengths))
    return leaves_list(linkage(squareform(1 - strengths, checks=False), "average"))
