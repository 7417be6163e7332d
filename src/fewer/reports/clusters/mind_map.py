"""The mind map: the retained columns, filed by category and subcategory."""

from itertools import groupby
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from fewer.reports.clusters.labels import (
    WIDTH,
    box_size,
    boxed,
    colour_of,
)
from fewer.reports.figures.drawing import GREY, INK, figure, sheet_of_points
from fewer.reports.figures.lettering import labels, text_width, wrapped

LEAVES_PER_SHEET, MAX_SHEETS = 36, 8
MAX_LEAVES = LEAVES_PER_SHEET * MAX_SHEETS
_SIZE, _SMALL, _LINE = 8.5, 7.5, 9.0
_NAME_ROOM, _HEADING_ROOM = 160.0, 85.0
_BRANCH = 22.0  # The room for each fan of curves.


class Badge(NamedTuple):
    """A column's place in one clustering."""

    cluster: int
    is_member: bool  # and not the centre, which sorts first
    text: str


class Leaf(NamedTuple):
    category: str
    subcategory: str
    badges: tuple[Badge | None, ...]  # By clustering; None where it dropped the column.
    name: str
    description: str


def sheets(leaves: list[Leaf]) -> list[list[Leaf]]:
    """The leaves in order, shared evenly among as few pages as will hold them."""
    ordered = sorted(leaves, key=lambda leaf: (leaf[:2], [*filter(None, leaf.badges)], leaf.name))
    parts = np.array_split(np.arange(len(ordered)), -(-len(ordered) // LEAVES_PER_SHEET))
    return [ordered[part[0] : part[-1] + 1] for part in parts]


@figure
def mind_map(leaves: list[Leaf]) -> Figure:
    headings = sorted({text for leaf in leaves for text in leaf[:2]} - {""})
    brief = dict(zip(headings, labels(headings, 1.7 * _HEADING_ROOM, _SIZE), strict=True))
    leaves = [
        leaf._replace(category=brief[leaf.category], subcategory=brief.get(leaf.subcategory, ""))
        for leaf in leaves
    ]

    def widest(texts: set[str], bold: bool) -> float:
        return max(text_width(line, _SIZE, bold) for text in texts for line in _lines(text))

    category_x = 8 + _BRANCH
    category_end = category_x + widest({leaf.category for leaf in leaves}, True) + 6
    subcategory_x = category_end + _BRANCH * any(leaf.subcategory for leaf in leaves)
    subcategory_end = subcategory_x + widest({leaf.subcategory for leaf in leaves}, False) + 6
    leaf_x = subcategory_end + _BRANCH
    badges = (badge for leaf in leaves for badge in leaf.badges if badge)
    slot = max(box_size(badge.text, _SIZE, True)[0] for badge in badges) + 3
    name_x = leaf_x + slot * len(leaves[0].badges) + 2
    names = labels((leaf.name for leaf in leaves), _NAME_ROOM, _SIZE)
    note_x = name_x + max(text_width(name, _SIZE) for name in names) + 9
    notes = [wrapped(leaf.description, WIDTH - note_x - 4, _SMALL, 3) for leaf in leaves]

    ys, bottom = [], 0.0
    for at, leaf in enumerate(leaves):
        same = [at > 0 and leaf[:depth] == leaves[at - 1][:depth] for depth in (1, 2)]
        tall = max(16.5, _LINE * len(notes[at]) + 3)
        bottom += tall + 7 * same.count(False)
        ys.append(bottom - tall / 2)
    sheet, axes = sheet_of_points(WIDTH, bottom + 14)
    root = (8.0, (ys[0] + ys[-1]) / 2)
    axes.plot(*root, "o", color=INK, markersize=7, zorder=3)
    for category, own in groupby(range(len(leaves)), lambda at: leaves[at].category):
        rows = list(own)
        category_y = (ys[rows[0]] + ys[rows[-1]]) / 2
        _curve(axes, root, (category_x, category_y), category_end, GREY, 1.8)
        _heading(axes, category_x, category_y, category, "bold")
        for subcategory, filed in groupby(rows, lambda at: leaves[at].subcategory):
            twigs = list(filed)
            y = (ys[twigs[0]] + ys[twigs[-1]]) / 2
            _curve(axes, (category_end, category_y), (subcategory_x, y), subcategory_end, GREY, 1.1)
            _heading(axes, subcategory_x, y, subcategory, "normal")
            for at in twigs:
                _curve(axes, (subcategory_end, y), (leaf_x, ys[at]), name_x - 3, GREY, 0.7)
                for place, badge in enumerate(leaves[at].badges):
                    if badge:
                        spot, colour = (
                            (leaf_x + slot * (place + 0.5), ys[at]),
                            colour_of(badge.cluster),
                        )
                        boxed(axes, spot, badge.text, _SIZE, colour, not badge.is_member)
                axes.text(name_x, ys[at] + _SIZE / 3, names[at], size=_SIZE)
                for row, line in enumerate(notes[at]):
                    baseline = ys[at] + _LINE * (row - (len(notes[at]) - 1) / 2) + _SMALL / 3
                    axes.text(note_x, baseline, line, size=_SMALL)
    return sheet


def _lines(heading: str) -> list[str]:
    return wrapped(heading, _HEADING_ROOM, _SIZE)


def _heading(axes: Axes, x: float, y: float, text: str, weight: str) -> None:
    """Text that stands on its branch."""
    for row, line in enumerate(reversed(_lines(text))):
        axes.text(x + 2, y - 3.5 - (_LINE + 0.5) * row, line, size=_SIZE, weight=weight)


def _curve(
    axes: Axes,
    start: tuple[float, float],
    stop: tuple[float, float],
    end_x: float,
    colour: str,
    width: float,
) -> None:
    """An S from `start` to `stop`, and straight on to `end_x`."""
    middle = (start[0] + stop[0]) / 2
    points = [start, (middle, start[1]), (middle, stop[1]), stop, (end_x, stop[1])]
    path = Path(points, [Path.MOVETO, Path.CURVE4, Path.CURVE4, Path.CURVE4, Path.LINETO])
    axes.add_artist(PathPatch(path, fill=False, edgecolor=colour, linewidth=width))
