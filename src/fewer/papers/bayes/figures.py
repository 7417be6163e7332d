"""The figures of the COPD paper's protocol: the networks, and AUC against questions asked."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.ticker import MaxNLocator

from fewer.papers.bayes.ontology import ontology
from fewer.reports.figures.charts import framed, plot_area
from fewer.reports.figures.drawing import BLUE, GREY, INK, ORANGE, Drawing, figure, sheet_of_points
from fewer.reports.figures.lettering import labels, text_width
from fewer.reports.figures.performance import roc
from fewer.studies.result.types import Summary

Plain = Mapping[str, Any]

_ORDERS = {
    "adaptive": ("most informative next", BLUE),
    "gain-ratio": ("by gain ratio", ORANGE),
    "random": ("at random", GREY),
}


def figures(data: Plain, summary: Summary) -> dict[str, Drawing]:
    drawn, model = {}, data["model"]
    if model and model["stages"]:
        drawn["score-by-answers"] = _auc_by_answers(model["orders"])
    if model and model["nodes"]:
        drawn["network"] = _network(model["nodes"])
    if published := data["papers_network"]:
        if published["nodes"] and not published["is_saved"]:
            drawn["papers-network"] = _network(published["nodes"])
        if published["roc"]:
            drawn["papers-roc"] = roc([published["roc"]])
    if model or published:
        drawn["ontology"] = ontology()
    return drawn


@figure
def _auc_by_answers(orders: Mapping[str, Sequence[Plain]]) -> Figure:
    axes = plot_area()
    for order, points in orders.items():
        label, colour = _ORDERS[order]
        counts, aucs = ([point[key] for point in points] for key in ("answers", "auc"))
        axes.plot(counts, aucs, "o-", markersize=4, color=colour, label=label)
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    return framed(axes, "Questions answered", "AUC on unseen rows", height=135)


@figure
def _network(nodes: Sequence[Plain]) -> Figure:
    """The target in the middle, and the columns around it with children beside their parents."""
    ring = _ring_order(nodes)
    is_crowded = len(ring) > 16
    names = labels((node["name"] for node in nodes), 130)
    radius = float(np.clip(11 * len(ring), 100, 165))
    across = 1.1 + max(map(text_width, names[1:])) / radius
    up = across if is_crowded else 1.25
    sheet, axes = sheet_of_points(2 * across * radius, 2 * up * radius)
    angles = dict(zip(ring, np.pi / 2 - 2 * np.pi * np.arange(len(ring)) / len(ring), strict=True))
    at = {0: (0.0, 0.0)} | {node: (np.cos(angle), np.sin(angle)) for node, angle in angles.items()}
    box = {"boxstyle": "round,pad=0.5", "facecolor": "white", "edgecolor": ORANGE}
    axes.text(0, 0, names[0], ha="center", va="center", bbox=box, zorder=4)
    for node, angle in angles.items():
        x, y = at[node]
        axes.plot(x, y, "o", color=BLUE, markersize=8, zorder=3)
        style: dict[str, Any] = {"ha": "left" if x > -1e-9 else "right", "va": "center"}
        if is_crowded:
            style |= {"rotation": np.degrees(angle) + 180 * (x <= -1e-9), "rotation_mode": "anchor"}
        elif abs(x) < 0.1:
            style = {"ha": "center", "va": "bottom" if y > 0 else "top"}
        axes.text(1.08 * x, 1.08 * y, names[node], **style)
        for parent in nodes[node]["parents"]:
            (x0, y0), colour = at[parent], INK if parent else "#d3d8df"
            # Short arrows bend into the ring, and long ones away from the target.
            bend = (-0.25 if x0 * x + y0 * y > 0 else 0.18) * (1 if x0 * y > y0 * x else -1)
            arrow = FancyArrowPatch(
                at[parent],
                at[node],
                arrowstyle="-|>",
                connectionstyle=f"arc3,rad={bend if parent else 0}",
                mutation_scale=12,
                shrinkA=5,
                shrinkB=5,
                color=colour,
                zorder=2 if parent else 1,
            )
            axes.add_patch(arrow)
    axes.set(xlim=(-across, across), ylim=(-up, up))
    return sheet


def _ring_order(nodes: Sequence[Plain]) -> list[int]:
    """Depth first, along each column's first parent after the target."""
    children: dict[int, list[int]] = {place: [] for place in range(len(nodes))}
    for place, node in list(enumerate(nodes))[1:]:
        children[node["parents"][:2][-1]].append(place)
    order, pending = [], [0]
    while pending:
        order.append(pending.pop())
        pending += reversed(children[order[-1]])
    return order[1:]
