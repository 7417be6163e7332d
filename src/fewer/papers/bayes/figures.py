"""The figures of the COPD paper's protocol: the network, and AUC against questions asked."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.ticker import MaxNLocator

from fewer.reports.drawing import BLUE, GREY, INK, ORANGE, canvas, figure, shortened
from fewer.studies.result.types import Summary

Plain = Mapping[str, Any]

_ORDERS = {
    "adaptive": ("most informative next", BLUE),
    "gain-ratio": ("by gain ratio", ORANGE),
    "random": ("at random", GREY),
}


def figures(data: Plain, summary: Summary) -> dict[str, Any]:
    if not (model := data["model"]):
        return {}
    nodes = model["nodes"]
    return {
        "orders": _auc_by_answers(model["orders"]) if model["stages"] else None,
        "network": _network(nodes) if nodes else None,
        # The parents' states on each line of each table.
        "lines": [list(product(*(nodes[p]["states"] for p in n["parents"]))) for n in nodes],
    }


@figure
def _auc_by_answers(orders: Mapping[str, Sequence[Plain]]) -> Figure:
    sheet, axes = canvas(8.6, 3.5)
    for order, points in orders.items():
        label, colour = _ORDERS[order]
        counts, aucs = ([point[key] for point in points] for key in ("answers", "auc"))
        axes.plot(counts, aucs, "o-", markersize=4, color=colour, label=label)
    axes.set(xlabel="Questions answered", ylabel="AUC on unseen rows")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(axis="y")
    sheet.legend(loc="outside upper center", ncols=3)
    return sheet


@figure
def _network(nodes: Sequence[Plain]) -> Figure:
    """The target in the middle, and the columns around it with children beside their parents."""
    ring = _ring_order(nodes)
    is_crowded = len(ring) > 24
    sheet, axes = canvas(8.6, 8.6 if is_crowded else 5.6)
    angles = dict(zip(ring, np.pi / 2 - 2 * np.pi * np.arange(len(ring)) / len(ring), strict=True))
    at = {0: (0.0, 0.0)} | {node: (np.cos(angle), np.sin(angle)) for node, angle in angles.items()}
    box = {"boxstyle": "round,pad=0.5", "facecolor": "white", "edgecolor": ORANGE}
    axes.text(0, 0, shortened(nodes[0]["name"], 20), ha="center", va="center", bbox=box, zorder=4)
    for node, angle in angles.items():
        x, y = at[node]
        axes.plot(x, y, "o", color=BLUE, markersize=8, zorder=3)
        style: dict[str, Any] = {"ha": "left" if x > -1e-9 else "right", "va": "center"}
        if is_crowded:
            style |= {"rotation": np.degrees(angle) + 180 * (x <= -1e-9), "rotation_mode": "anchor"}
        elif abs(x) < 0.1:
            style = {"ha": "center", "va": "bottom" if y > 0 else "top"}
        axes.text(1.08 * x, 1.08 * y, shortened(nodes[node]["name"], 22), **style)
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
    height = 1.8 if is_crowded else 1.2
    axes.set(xlim=(-1.8, 1.8), ylim=(-height, height), aspect="equal")
    axes.axis("off")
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
