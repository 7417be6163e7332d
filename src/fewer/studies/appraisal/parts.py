"""The figures of each subgroup and each site, and the sites' figures pooled."""

from typing import Any, NamedTuple

import numpy as np

from fewer.arrays import Ints
from fewer.binning.bands import Bands
from fewer.studies.appraisal.calibration import main_line, means
from fewer.studies.appraisal.tested import Tested, figure, figures
from fewer.studies.result.appraisal import Part, Pooled, Site, Sites
from fewer.validation.estimate import Estimate
from fewer.validation.intervals import Folding, HeldOut, sample_estimate
from fewer.validation.pooling import pool


class Elsewhere(NamedTuple):
    """Predictions for sites, from models that were learned at other sites."""

    held_out: HeldOut
    rounds: int
    columns: dict[str, list[str]]  # By site.


def subgroups(tested: Tested, bands: Bands) -> list[Part]:
    """The folds' rows are pooled: one fold's share of a subgroup is often too few to score."""
    return [
        _part(
            name,
            rows,
            tested.whole.take(places),
            tested,
            tested.rule.groups,
            tested.folding(places),
        )
        for name, rows, places in _split(bands, tested.whole)
    ]


def sites(tested: Tested, column: str, bands: Bands, elsewhere: Elsewhere) -> Sites:
    found: list[Site] = []
    for name, rows, places in _split(bands, elsewhere.held_out):
        held_out, groups = elsewhere.held_out.take(places), tested.rule.groups
        # A group that is the whole site says nothing of how its rows vary.
        is_one_group = groups is not None and np.ptp(groups[rows]) == 0
        found.append({**_part(name, rows, held_out, tested, None if is_one_group else groups)})
        if name in elsewhere.columns:
            found[-1]["columns"] = elsewhere.columns[name]
    placed, whole = np.flatnonzero(bands.of_row >= 0), elsewhere.held_out
    together = whole.take(bands.of_row[whole.rows] >= 0)
    return Sites(
        column=column,
        rounds=elsewhere.rounds,
        rows_without=len(bands.of_row) - len(placed),
        sites=found,
        together=_part("All sites", placed, together, tested, tested.rule.groups),
        pooled=_pooled(found, tested),
    )


def _split(bands: Bands, whole: HeldOut) -> list[tuple[str, Ints, Ints]]:
    """Each band's name, its rows, and their places among the predictions."""
    places = bands._replace(of_row=bands.of_row[whole.rows]).members()
    return list(zip(bands.names, bands.members(), places, strict=True))


def _part(
    name: str,
    rows: Ints,
    held_out: HeldOut,
    tested: Tested,
    groups: Ints | None,
    folding: Folding | None = None,
) -> Part:
    """It counts the rows that were predicted or, if none was, all its rows."""
    outcome, rows = tested.outcome, np.unique(held_out.rows) if len(held_out.rows) else rows
    events = outcome.take(rows).n_events()
    part = Part(
        name=name, rows=len(rows), events=events, estimate=None, calibration=None, clinical={}
    )
    if not len(held_out.rows):
        return part
    forecast = held_out.outcome.forecast(held_out.predicted)
    is_followed = forecast.weights.any()  # Up to the horizon, if there is one.
    if not outcome.take(rows).is_enough_to_score():
        return {**part, "calibration": means(forecast) if is_followed else None}
    clinical = {
        own.name: sample_estimate(own, held_out, groups, folding) for own in outcome.clinical
    }
    return {
        **part,
        "estimate": figure(sample_estimate(tested.metric, held_out, groups, folding)),
        "calibration": main_line(held_out, groups, folding) if is_followed else None,
        "clinical": figures(clinical),
    }


def _pooled(found: list[Site], tested: Tested) -> dict[str, Pooled]:
    ranges = {
        "estimate": (tested.metric.low, tested.metric.high),
        "slope": (-np.inf, np.inf),
        "intercept": (-np.inf, np.inf),
        "observed_over_expected": (0, np.inf),
    }
    flat: list[dict[str, Any]] = [{**site, **(site["calibration"] or {})} for site in found]
    pooled = {}
    for key, ends in ranges.items():
        if len(estimates := [Estimate(**site[key]) for site in flat if site.get(key)]) > 1:
            mean, new_site, tau, i_squared = pool(estimates, *ends)
            pooled[key] = Pooled(
                estimate=mean._asdict(),
                sites=len(estimates),
                new_site=new_site,
                tau=tau,
                i_squared=i_squared,
            )
    return pooled
