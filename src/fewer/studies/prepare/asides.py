"""The columns of --subgroups, --site and --compare, by which a model's predictions are judged."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from fewer.arrays import Floats
from fewer.binning.bands import Bands, even_bands
from fewer.errors import InputError, listing
from fewer.studies.settings import Settings
from fewer.tables import Column, describe_columns, encode, find_column, level_name, match_columns
from fewer.tables.screening import Exclusion

_MOST_SUBGROUPS, _MOST_NUMBERS, _BANDS = 20, 10, 4
_MOST_SITES = 2_000


class Asides(NamedTuple):
    """By column, each with an entry per row that is used. There is one site column at most."""

    subgroups: dict[str, Bands]
    site: dict[str, Bands]
    scores: dict[str, Floats]


def never_predictors(names: list[str], settings: Settings) -> dict[str, Exclusion]:
    """An existing score is the rival, and a new site is one that no model has seen."""
    _, site, scores = _named(names, settings)
    if kept := set(scores) & set(match_columns(settings.keep, names, "--keep")):
        raise InputError(
            f"{listing(sorted(kept))} cannot be in both --keep and --compare: a score to beat is "
            "never a predictor. Take it out of one."
        )
    reasons = dict.fromkeys(site, "it names the sites (--site)")
    reasons |= dict.fromkeys(scores, "it is a score to beat (--compare)")
    return {name: Exclusion("role", why) for name, why in reasons.items()}


def read_asides(rows: pd.DataFrame, target: str, settings: Settings) -> Asides:
    named = _named(list(rows.columns), settings)
    for option, names in zip(("--subgroups", "--site", "--compare"), named, strict=True):
        if target in names:
            raise InputError(f"{target!r} is the target, so it cannot be in {option} too.")
    subgroups, site, scores = named
    return Asides(
        {name: _subgroups(*_cells(rows, name)) for name in subgroups},
        {name: _sites(*_cells(rows, name)) for name in site},
        {name: _scores(*_cells(rows, name)) for name in scores},
    )


def cell_name(column: Column, cell: float) -> str:
    """An encoded cell as a reader would know it."""
    if column.kind == "category":
        return column.levels[int(cell)]
    if column.kind == "date":
        return str(np.datetime64(int(np.floor(cell)), "D"))
    return level_name(cell)


def _named(names: list[str], settings: Settings) -> tuple[list[str], list[str], list[str]]:
    return (
        match_columns(settings.subgroups, names, "--subgroups"),
        [] if settings.site is None else [find_column(settings.site, names, "--site column")],
        match_columns(settings.compare, names, "--compare"),
    )


def _cells(rows: pd.DataFrame, name: str) -> tuple[Column, Floats]:
    (column,) = describe_columns(rows[[name]])
    return column, encode(rows[[name]], [column]).values[0]


def _by_value(column: Column, cells: Floats) -> Bands:
    values = np.unique(cells[~np.isnan(cells)])
    names = [cell_name(column, value) for value in values.tolist()]
    return Bands(np.where(np.isnan(cells), -1, values.searchsorted(cells)), names)


def _subgroups(column: Column, cells: Floats) -> Bands:
    """Every row is in one: the rarest levels go together, and so do the empty cells."""
    if column.kind != "category" and len(np.unique(cells[~np.isnan(cells)])) > _MOST_NUMBERS:
        of_row, names = even_bands(
            cells, _BANDS, partial(cell_name, column) if column.kind == "date" else None
        )
    else:
        of_row, names = _by_value(column, cells)
    if len(names) > _MOST_SUBGROUPS:
        sizes = np.bincount(of_row[of_row >= 0])
        common = np.sort(np.argsort(-sizes, kind="stable")[: _MOST_SUBGROUPS - 1])
        place = np.full(len(names), len(common))
        place[common] = range(len(common))
        of_row = np.where(of_row < 0, -1, place[of_row])
        names = [*(names[at] for at in common), f"({len(names) - len(common):,} others)"]
    if (of_row < 0).any():
        of_row, names = np.where(of_row < 0, len(names), of_row), [*names, "(empty)"]
    return Bands(of_row, names)


def _sites(column: Column, cells: Floats) -> Bands:
    sites = _by_value(column, cells)
    if (count := len(sites.names)) < 2:
        raise InputError(f"--site needs at least two sites, but {column.name!r} has {count}.")
    if count > min(_MOST_SITES, len(cells) / 2):
        raise InputError(
            f"{column.name!r} has {count:,} values in {len(cells):,} rows, too many for --site. If "
            "it names subjects, use --group. For bands of a number, use --subgroups."
        )
    return sites


def _scores(column: Column, cells: Floats) -> Floats:
    if column.kind == "category" and len(column.levels) > 2:
        raise InputError(
            f"--compare needs numbers, or two labels such as yes and no, but {column.name!r} "
            f"holds {listing(column.levels, 4)}. Write them as numbers, in their order."
        )
    if len(np.unique(cells[~np.isnan(cells)])) < 2:
        raise InputError(f"--compare needs a score that varies, but {column.name!r} does not.")
    return cells
