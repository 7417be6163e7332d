"""What the maps share: a sheet measured in points, the clusters' colours, and boxed names."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyBboxPatch
from matplotlib.textpath import text_to_path

from fewer.reports.drawing import INK, PALETTE

WIDTH = 640.0
_COLOURS = (*PALETTE, "#5c7f1e", "#7a4a2b", "#17707a", "#4b3fa0")
_PADDING = 3.0


def colour_of(cluster: int) -> str:
    return _COLOURS[cluster % len(_COLOURS)]


def sheet_of_points(height: float) -> tuple[Figure, Axes]:
    """Axes that fill a figure, count in points, and run downwards."""
    sheet = Figure(figsize=(WIDTH / 72, height / 72))
    axes = sheet.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(height, 0))
    axes.set_axis_off()
    return sheet, axes


@lru_cache(maxsize=4096)
def _letter_width(letter: str, bold: bool) -> float:
    if unicodedata.east_asian_width(letter) in "WF":  # The browser draws these in another font.
        return 1.0
    font = FontProperties(family="DejaVu Sans", weight="bold" if bold else "normal", size=100)
    widths = [
        text_to_path.get_text_width_height_descent(s, font, False)[0] for s in ("||", f"|{letter}|")
    ]
    return (widths[1] - widths[0]) / 100


def text_width(text: str, size: float, bold: bool = False) -> float:
    return size * sum(_letter_width(letter, bold) for letter in text)


def box_size(text: str, size: float, bold: bool = False) -> tuple[float, float]:
    return text_width(text, size, bold) + 2 * _PADDING, size + 1.5 * _PADDING


def boxed(
    axes: Axes, middle: Iterable[float], text: str, size: float, colour: str, filled: bool = False
) -> None:
    """A name in a box about a point: bold on the colour if `filled`, else on a tint of it."""
    (x, y), (width, height) = middle, box_size(text, size, filled)
    red, green, blue = (0.9 + 0.1 * part for part in to_rgb(colour))
    box = FancyBboxPatch(
        (x - width / 2, y - height / 2),
        width,
        height,
        boxstyle="round,pad=0,rounding_size=3",
        facecolor=colour if filled else (red, green, blue),
        edgecolor=colour,
        linewidth=0.6,
        zorder=3,
    )
    axes.add_artist(box)
    ink, weight = ("white", "bold") if filled else (INK, "normal")
    axes.text(x, y + 0.33 * size, text, size=size, color=ink, weight=weight, ha="center", zorder=4)
