"""The chosen columns by outcome: a paper's first table."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fewer.arrays import Floats, Ints
from fewer.outcomes.base import Outcome
from fewer.studies.prepare.asides import cell_name
from fewer.studies.result.appraisal import Characteristics, Described
from fewer.tables import Column

_MOST_LEVELS = 12
_MOST_CODES = 4  # A number with so few values is counted as levels are.


def characteristics(outcome: Outcome, columns: Sequence[Column], values: Floats) -> Characteristics:
    bands = outcome.bands()
    members = [np.arange(len(outcome)), *bands.members()]
    described = [_described(*pair, members) for pair in zip(columns, values, strict=True)]
    return Characteristics(
        groups=bands.names,
        rows=[len(rows) for rows in members],
        columns=sorted(described, key=lambda own: own["name"]),
    )


def _described(column: Column, cells: Floats, members: list[Ints]) -> Described:
    filled = [own[~np.isnan(own)] for own in (cells[rows] for rows in members)]
    empty = [len(rows) - len(own) for rows, own in zip(members, filled, strict=True)]
    found = Described(name=column.name, kind=column.kind, empty=empty)
    if column.kind == "number" and 0 < len(few := np.unique(filled[0])) <= _MOST_CODES:
        counts = np.array(
            [np.bincount(few.searchsorted(own), minlength=len(few)) for own in filled]
        )
        names = (cell_name(column, cell) for cell in few.tolist())
        return {**found, "levels": dict(zip(names, counts.T.tolist(), strict=True))}
    if column.kind != "category":
        return {**found, "quartiles": [_quartiles(column, own) for own in filled]}
    width = len(column.levels)
    codes = (own.astype(int) % (width + 1) for own in filled)  # A level never seen is -1.
    counts = np.array([np.bincount(own, minlength=width + 1) for own in codes]).T
    shown = np.sort(np.argsort(-counts[:width, 0], kind="stable")[:_MOST_LEVELS])
    found["levels"] = {column.levels[at]: counts[at].tolist() for at in shown}
    if (others := counts.sum(axis=0) - counts[shown].sum(axis=0)).any():
        found["other_levels"] = others.tolist()
    return found


def _quartiles(column: Column, cells: Floats) -> list[Any] | None:
    if not len(cells):
        return None
    quartiles = np.quantile(cells, [0.25, 0.5, 0.75]).tolist()
    return [cell_name(column, own) for own in quartiles] if column.kind == "date" else quartiles
