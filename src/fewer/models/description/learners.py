"""Each fitted learner as expressions."""

from collections.abc import Sequence
from dataclasses import replace
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np

from fewer.arrays import Floats
from fewer.data.cycles import CYCLES, TREND
from fewer.data.terms import IS_EMPTY, RAMP, Terms
from fewer.learners.bayes.network import Network
from fewer.learners.fitted import Additive, KernelSum, Mean, NaiveGaussian
from fewer.learners.points.card import PointCard
from fewer.learners.trees.ensemble import Ensemble
from fewer.learners.unknowns import Unknowns
from fewer.models.description.answers import from_means, from_scores, softmax
from fewer.models.description.cells import Cell, centred, is_marked, standardised, unknown_cells
from fewer.models.description.graph import (
    Expression,
    Operand,
    UndescribedError,
    any_of,
    apply,
    exp,
    lookup,
    shares,
    total,
    weighted_sum,
    where,
)
from fewer.models.description.network import log_evidence
from fewer.models.description.trees import unpacked


class Learned(NamedTuple):
    """A learner's scores before its link, and its raw predictions.

    If it adds up its columns, `parts` has what each adds to each score, by column and score.
    A point score's parts are its whole points.
    """

    scores: list[Expression]
    raw: list[Expression]
    parts: Sequence[Sequence[Expression]] = ()


def predicted(fitted: Any, cells: Sequence[Cell]) -> Learned:
    """As the learner's `predict`: unknown cells are averaged over, and bring their offsets."""
    if not hasattr(fitted, "unknowns"):
        return as_given(fitted, cells)
    unknowns, unknown = fitted.unknowns, unknown_cells(fitted.unknowns, cells)
    is_doubtful = any_of(unknown)
    if is_doubtful is None or not unknowns.stand_ins.size:
        learned = as_given(fitted, cells)
    else:
        tried = map(_with_stand_ins, cells, unknown, unknowns.stand_ins)
        each = as_given(fitted, list(tried))
        scores, raw = ([apply("average", one, is_doubtful) for one in own] for own in each[:2])
        learned = Learned(scores, raw)
    return learned._replace(raw=_shifted(learned.raw, unknowns, unknown))


def _with_stand_ins(cell: Cell, is_unknown: Expression | None, stand_ins: Floats) -> Cell:
    numbers = tuple(None if np.isnan(number) else number for number in stand_ins.tolist())
    return replace(cell, value=where(is_unknown, apply("stand_in", data=numbers), cell.value))


def _shifted(
    raw: list[Expression], unknowns: Unknowns, unknown: Sequence[Expression | None]
) -> list[Expression]:
    if not (table := np.asarray(unknowns.offsets)).any():
        return raw
    marks = [where(is_unknown, 1, 0) for is_unknown in unknown]
    offsets = [weighted_sum(marks, own) for own in table.T]
    if len(raw) == 1 and not unknowns.multiplies:
        return [raw[0] + offsets[0]]
    scaled = [output * exp(offset) for output, offset in zip(raw, offsets, strict=True)]
    return scaled if unknowns.multiplies else shares(scaled)


@singledispatch
def as_given(fitted: object, cells: Sequence[Cell]) -> Learned:
    """What a learner makes of cells, with no stand-ins or offsets."""
    raise UndescribedError("this kind of learner", "other --learners, such as spline")


@as_given.register
def _additive(fitted: Additive, cells: Sequence[Cell]) -> Learned:
    unknown, averages = unknown_cells(fitted.unknowns, cells), fitted.terms.averages()
    parts = []
    for place, cell in enumerate(cells):
        terms, own = fitted.terms.of((place,)), fitted.terms.column == place
        parts.append(
            [
                where(unknown[place], weights @ averages[own], _sum_of_terms(terms, weights, cell))
                for weights in fitted.weights[:, own]
            ]
        )
    scores = list(map(total, zip(*parts, strict=True), fitted.intercept))
    return Learned(scores, from_scores(fitted.link, scores), parts)


def _sum_of_terms(terms: Terms, weights: Floats, cell: Cell) -> Expression:
    """Of one column. The marks of its levels, or of a cycle's steps, become one table."""
    if cell.is_category:
        return lookup(cell.slot, weights @ terms.expand(cell.codes[None]))
    slopes, plain = weights / terms.scale, np.flatnonzero(terms.cycle == TREND).tolist()
    parts = []
    for _, cycle in terms.cycles:
        own, table = terms.cycle == cycle, np.zeros(len(CYCLES[cycle].steps))
        table[terms.kind[own]] = slopes[own]
        parts.append(where(cell.is_empty, 0, lookup(apply("floor", cell.position(cycle)), table)))
    return weighted_sum(
        [*(centred(terms, term, cell) for term in plain), *parts],
        [*slopes[plain], *[1] * len(parts)],
        -(slopes * terms.centre)[terms.cycle != TREND].sum(),
    )


@as_given.register
def _points(fitted: PointCard, cells: Sequence[Cell]) -> Learned:
    parts = []
    for place, cell in enumerate(cells):
        points, empty = fitted.points[place], fitted.empty[place]
        if cell.is_category:
            parts.append(lookup(cell.slot, [empty, fitted.unseen[place], *points]))
        elif fitted.is_grouped[place]:
            step = apply("floor", cell.position(fitted.cycle[place]))
            parts.append(where(cell.is_empty, empty, lookup(step, points)))
        else:
            earned: Operand = points[0]
            for limit, in_band in zip(fitted.limits[place], points[1:], strict=True):
                earned = where(apply("at_most", limit, cell.filled), in_band, earned)
            parts.append(where(cell.is_empty, empty, earned))
    scores = [weighted_sum([total(parts)], [fitted.slope], fitted.intercept)]
    return Learned(scores, from_scores(fitted.link, scores), [[part] for part in parts])


@as_given.register
def _trees(fitted: Ensemble, cells: Sequence[Cell]) -> Learned:
    dates = [(cells[place], cycle) for place, cycle in fitted.cycles]
    columns = [cell.value for cell in cells]
    columns += [where(date.is_empty, date.value, date.position(cycle)) for date, cycle in dates]
    sources = tuple(cell.place for cell in (*cells, *(date for date, _ in dates)))
    # Boosting grows a tree for each score in turn.
    n_turns, sums = len(fitted.base) if fitted.boosted else 1, []
    for turn in range(n_turns):
        trees = unpacked(fitted, slice(turn, None, n_turns), sources)
        leaves = apply("trees", *columns, data=trees)
        sums += [apply("pick", leaves, data=output) for output in range(trees.leaves.shape[1])]
    if not fitted.boosted:
        sums = [own / (len(fitted.starts) - 1) for own in sums]
    scores = [
        weighted_sum([own], [fitted.scale], base)
        for own, base in zip(sums, fitted.base, strict=True)
    ]
    return Learned(scores, (from_scores if fitted.boosted else from_means)(fitted.link, scores))


@as_given.register
def _kernel(fitted: KernelSum, cells: Sequence[Cell]) -> Learned:
    point, gamma = standardised(fitted.terms, cells), fitted.gamma
    if len(fitted.mixing):
        point = [weighted_sum(point, weights) for weights in fitted.mixing]
    length = total([own * own for own in point])
    bumps = [
        exp(weighted_sum([*point, length], [*2 * gamma * at, -gamma], -gamma * at @ at))
        for at in fitted.landmarks
    ]
    weights = np.hstack([fitted.heights, fitted.slopes])
    scores = [
        weighted_sum([*bumps, *point], own, intercept)
        for own, intercept in zip(weights, fitted.intercept, strict=True)
    ]
    return Learned(scores, from_scores(fitted.link, scores))


@as_given.register
def _mean(fitted: Mean, cells: Sequence[Cell]) -> Learned:
    """Its stand-ins leave its members no unknown cell."""
    used = [cells[place] for place in fitted.used]
    members = [as_given(member, used).raw for member in fitted.members]
    raw = [weighted_sum(own, fitted.shares) for own in zip(*members, strict=True)]
    return Learned(raw, raw)


@as_given.register
def _network(fitted: Network, cells: Sequence[Cell]) -> Learned:
    scores = log_evidence(fitted, cells)
    return Learned(scores, softmax(scores))


@as_given.register
def _gaussian(fitted: NaiveGaussian, cells: Sequence[Cell]) -> Learned:
    terms, unknown = fitted.terms, unknown_cells(fitted.unknowns, cells)
    numbers, evidence = standardised(terms, cells), []
    for term, column in enumerate(terms.column):
        cell, means, variances = cells[column], fitted.means[:, term], fitted.variances[:, term]
        if terms.kind[term] == RAMP:
            gaps = [numbers[term] - mean for mean in means]
            densities = [
                weighted_sum([gap * gap], [-0.5 / variance], -np.log(variance) / 2)
                for gap, variance in zip(gaps, variances, strict=True)
            ]
            evidence.append([where(cell.is_empty, 0, density) for density in densities])
            continue
        unmarked = np.log1p(-means) * (terms.kind[term] == IS_EMPTY)
        marked = is_marked(terms, term, cell)
        evidence.append(
            [
                where(unknown[column], no, where(marked, yes, no))
                for yes, no in zip(np.log(means), unmarked, strict=True)
            ]
        )
    scores = list(map(total, zip(*evidence, strict=True), fitted.log_prior))
    return Learned(scores, softmax(scores))
