"""Which rows must not be split apart: one subject's, one place's, or copies of one record."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csgraph

from fewer.arrays import Array, Floats, Ints
from fewer.errors import InputError, listing
from fewer.studies.prepare.repeats import repeated_rows
from fewer.studies.prepare.subjects import group_codes, without_no_one
from fewer.studies.settings import Settings
from fewer.tables import describe_columns, encode, find_column, match_columns
from fewer.validation.blocks import spatial_blocks
from fewer.validation.folds import RowRule


@dataclass(frozen=True)
class Roles:
    """The columns that say how rows depend on each other."""

    group: str | None
    time: str | None
    coordinates: tuple[str, ...]
    is_guessed: bool = False  # Whether we found `group` ourselves.

    @property
    def reasons(self) -> dict[str, str]:
        named = {
            self.group: "it groups the rows (--group)",
            self.time: "it orders the rows (--time)",
        }
        reasons = dict.fromkeys(self.coordinates, "it places the rows (--coordinates)")
        return reasons | {name: why for name, why in named.items() if name is not None}

    @property
    def splitting(self) -> str:
        ways = [
            self.time and f"in order of {self.time!r}",
            self.coordinates and f"in blocks of {listing(self.coordinates)}",
            self.group and f"with each {self.group!r} in one fold",
        ]
        return ", ".join(way for way in ways if isinstance(way, str)) or "at random"

    def positions(self, frame: pd.DataFrame) -> Floats:
        """Each row's coordinates and then its time, by column."""
        names = [*self.coordinates, *filter(None, [self.time])]
        columns = [describe_columns(frame[[name]])[0] for name in names]
        for column in columns:
            if column.kind == "category":
                option = "--time" if column.name == self.time else "--coordinates"
                raise InputError(
                    f"{option} needs numbers or dates, but {column.name!r} holds "
                    f"{listing(column.levels[:3])}."
                )
        columns = [replace(column, extremes=()) for column in columns]  # Infinity is no place.
        return encode(frame, columns).values if columns else np.empty((0, len(frame)))


def given_roles(names: list[str], settings: Settings) -> Roles:
    group = None if settings.is_ungrouped else settings.group
    coordinates = settings.coordinates
    return Roles(
        group and find_column(group, names, "--group column"),
        settings.time and find_column(settings.time, names, "--time column"),
        ()
        if coordinates is None
        else tuple(sorted(match_columns(coordinates, names, "--coordinates"))),
    )


def row_rule(
    rows: pd.DataFrame, roles: Roles, predictors: pd.DataFrame, target: Array, find_copies: bool
) -> tuple[RowRule, list[str], list[str]]:
    """The rule for splitting, a note if identical rows are part of it, and any warning."""
    positions, notes, warnings, groups = roles.positions(rows), [], [], None
    if roles.group is not None:
        cells = rows[roles.group]
        groups = group_codes(without_no_one(cells) if roles.is_guessed else cells)
    # A later copy of a row is what the future really holds, so time order leaves copies alone.
    find_copies = find_copies and roles.time is None
    if find_copies and (copies := repeated_rows(predictors, target)) is not None:
        groups = copies if groups is None else _joined(groups, copies)
        repeats = len(copies) - len(np.unique(copies))
        notes.append(
            f"Rows that repeat another: {repeats:,}. No row was predicted from its own copy."
        )
    if roles.coordinates:
        groups, cuts_regions = spatial_blocks(positions[: len(roles.coordinates)].T, groups)
        if cuts_regions:
            warnings.append(
                "The sites lie in too few regions to test one against another. The score is for "
                "new places within these regions, and says nothing of any other."
            )
    return RowRule(groups, None if roles.time is None else positions[-1]), notes, warnings


def _joined(one: Ints, other: Ints) -> Ints:
    """The finest grouping that splits a group of neither."""
    size = one.max() + other.max() + 2
    links = coo_array((np.ones(len(one)), (one, other + one.max() + 1)), shape=(size, size))
    return csgraph.connected_components(links, directed=False)[1][one]
