"""One look for every figure, drawn as SVG with real text."""

import io
import re
import warnings
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

from cycler import cycler
from markupsafe import Markup
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

P = ParamSpec("P")

BLUE, ORANGE, GREY, INK = "#1f5fa8", "#c8540a", "#8a919c", "#1d2530"
PALETTE = (BLUE, ORANGE, "#2a8c6a", "#8a4fa8", "#b8932a", "#3aa0c8", "#c24a72", "#6b7280")

_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "fewer",
    "text.parse_math": False,  # Or a $ in a column's name would start a formula.
    "text.usetex": False,
    "text.color": INK,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 9.5,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e9ee",
    "xtick.color": INK,
    "ytick.color": INK,
    "legend.frameon": False,
}


def figure(draw: Callable[P, Figure]) -> Callable[P, Markup]:
    """Make a function that draws a figure give it as inline SVG, in the report's style."""

    @wraps(draw)
    def as_svg(*args: P.args, **kwargs: P.kwargs) -> Markup:
        text = io.StringIO()
        with rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
            warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser has the fonts.
            blank = dict.fromkeys(("Date", "Creator", "Format", "Type"))
            draw(*args, **kwargs).savefig(text, format="svg", metadata=blank, transparent=True)
        svg = text.getvalue()
        # Inline SVG needs no prologue or namespaces, and its one style rule would reach the page.
        svg = re.sub(r"<style.*?</style>", "", svg[svg.index("<svg") :], count=1, flags=re.S)
        return Markup(re.sub(r' xmlns(:xlink)?="[^"]*"', "", svg, count=2))

    return as_svg


def canvas(width: float, height: float) -> tuple[Figure, Axes]:
    """A figure of this many inches, with one pair of axes."""
    sheet = Figure(figsize=(width, height), layout="constrained")
    return sheet, sheet.subplots()


def shortened(name: object, most: int = 32) -> str:
    """A name short enough for an axis. Its end stays, where names often differ."""
    text = " ".join(str(name).split())
    return text if len(text) <= most else f"{text[: most - 9]}…{text[-8:]}"
