"""The figures of the CoClust protocol."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from fewer.reports.drawing import canvas, figure
from fewer.reports.figures import roc
from fewer.studies.result.types import Summary


def figures(data: dict[str, Any], summary: Summary) -> dict[str, Any]:
    titles, curves = summary["method"]["titles"], {}
    for learner in summary["method"]["learners"]:
        if rows := [row for row in data["nested"] if row["learner"] == learner and row["roc"]]:
            names = [titles[row["source"]] for row in rows]
            curves[learner] = roc([row["roc"] for row in rows], names)
    timed = data["sources"]["all"]["growth"]
    return {"roc": curves, "time": {name: _time_by_trees(data, name, titles) for name in timed}}


@figure
def _time_by_trees(data: dict[str, Any], learner: str, titles: dict[str, str]) -> Figure:
    sheet, axes = canvas(4.2, 3.9)
    counts = data["tree_counts"]
    for label, source in data["sources"].items():
        seconds = [max(lap, 1e-4) for lap in source["growth"][learner]["seconds"]]
        axes.loglog(counts, seconds, "o-", markersize=3.5, label=titles[label])
    axes.set_xticks(counts, [f"{count:,}" for count in counts], fontsize=8)
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter("{x:g}")
    axes.set(xlabel="Trees", ylabel="CPU seconds")
    axes.grid()
    sheet.legend(loc="outside upper center", ncols=2, fontsize=8.5)
    return sheet
