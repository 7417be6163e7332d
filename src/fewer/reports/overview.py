"""The page that compares several targets."""

from collections.abc import Mapping

from fewer.reports.effects import curves_of, effect_panels
from fewer.reports.outcomes import presentation
from fewer.reports.page import render
from fewer.reports.wording import Data
from fewer.studies.result.types import Summary

_MAX_PANELS = 36


def overview_page(overview: Data, summaries: Mapping[str, Summary]) -> str:
    shares = {target: own for target, own in summaries.items() if own["cutoff"] is not None}
    # Probabilities share an axis. Any other target has a scale, and so a figure, of its own.
    families = [shares] + [
        {target: own} for target, own in summaries.items() if target not in shares
    ]
    figures = []
    for family in families:
        panels = [
            (column, curves)
            for column, users in overview["directions"].items()
            if (
                curves := [
                    c
                    for t in users
                    if t in family and column in family[t]["effects"]
                    for c in curves_of(family[t], column)
                ]
            )
        ]
        if panels:
            label = "Probability" if family is shares else next(iter(family))
            as_shares = all(presentation(own).gives_probabilities for own in family.values())
            figures.append(effect_panels(dict(panels), label, as_shares, _MAX_PANELS))
    return render("overview.html", overview=overview, figures=figures)
