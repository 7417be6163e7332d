"""The page of a clustering, and its figures as files of their own."""

import numpy as np
import pandas as pd

from fewer.clustering.indexes import INDEXES
from fewer.clustering.names import METHODS
from fewer.reports.clusters import heat_map, mind_map, relationship_map, wording
from fewer.reports.figures.drawing import Drawing
from fewer.reports.figures.matrices import MAX_NAMED
from fewer.reports.page import render
from fewer.reports.wording import Data

_MIND_MAPS = ["mind-map", *(f"mind-map-{n}" for n in range(2, mind_map.MAX_SHEETS + 1))]


def draw(summary: Data, correlation: pd.DataFrame) -> dict[str, Drawing]:
    """Each figure by the stem of its file."""
    clusters = [[name for name, _ in own] for own in _by_closeness(summary, correlation)]
    drawn = {"heat-map": heat_map.heat_map(clusters, summary["dropped"], correlation)}
    if not clusters:
        return drawn
    drawn["relationship-map"] = relationship_map.relationship_map(clusters, correlation)
    if len(correlation) > MAX_NAMED:
        leading = relationship_map.sample(clusters[: MAX_NAMED // 5], MAX_NAMED)
        drawn["heat-map-detail"] = heat_map.heat_map(leading, [], correlation)
    if filing := summary["taxonomy"]:
        most = mind_map.LEAVES_PER_SHEET * mind_map.MAX_SHEETS
        leaves = [
            mind_map.Leaf(
                category=filing[name]["category"] or "Other",
                subcategory=filing[name]["subcategory"],
                cluster=number,
                is_member=name != own[0],
                name=name,
                description=filing[name]["description"],
            )
            for number, own in enumerate(relationship_map.sample(clusters[:most], most))
            for name in own
        ]
        drawn |= zip(_MIND_MAPS, map(mind_map.mind_map, mind_map.sheets(leaves)), strict=False)
    return drawn


def page(summary: Data, correlation: pd.DataFrame, drawn: dict[str, Drawing]) -> str:
    cases = [_described(case) for case in summary["cases"] or [{**summary, "title": "Value"}]]
    method = summary["method"]
    return render(
        "clusters.html",
        drawn,
        summary=summary,
        says=wording,
        method=METHODS[method].label if method in METHODS else method,
        clusters=_by_closeness(summary, correlation),
        mind_maps=[drawn[name] for name in _MIND_MAPS if name in drawn],
        most_leaves=mind_map.LEAVES_PER_SHEET * mind_map.MAX_SHEETS,
        most_named=MAX_NAMED,
        most_cells=heat_map.MAX_CELLS,
        plane=relationship_map,
        cases=cases,
        indexes=INDEXES,
        best={name: _best(name, [case["indexes"][name] for case in cases]) for name in INDEXES},
    ).html


def _by_closeness(summary: Data, correlation: pd.DataFrame) -> list[list[tuple[str, float]]]:
    """Each cluster's names and correlations to its centre: the centre first, then the closest."""
    clusters = []
    for own, centre in zip(summary["clusters"], summary["centres"], strict=True):
        links = correlation.loc[centre, own].items()
        clusters.append(sorted(links, key=lambda link: (link[0] != centre, -abs(link[1]))))
    return clusters


def _described(case: Data) -> Data:
    size = f"{sum(map(len, case['clusters'])):,} / {len(case['clusters'])}"
    proof = "" if "proven" not in case else "yes" if case["proven"] else f"gap {case['gap']:.1%}"
    return {**case, "size": size, "proof": proof}


def _best(index: str, values: list[float]) -> list[int]:
    """In an index's row of the table, the cells of the cases that are best to the digits shown."""
    merits = np.round(values, 3) * (1 if INDEXES[index].higher_is_better else -1)
    return (2 + np.flatnonzero((merits == np.fmax.reduce(merits)) & (len(values) > 1))).tolist()
