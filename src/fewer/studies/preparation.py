"""From a table to arrays: which rows and columns take part, and which rows belong together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csgraph

from fewer.arrays import Floats, Ints
from fewer.errors import InputError, listing
from fewer.learners.training import Dataset
from fewer.studies.settings import Names, Settings
from fewer.studies.target import Target, read_target
from fewer.tables import (
    describe_columns,
    encode,
    find_column,
    match_columns,
    repeated_rows,
    screen_columns,
)
from fewer.validation.folds import RowRule


@dataclass(frozen=True, eq=False)
class Prepared:
    """The arrays, and an account of what was done to the table."""

    data: Dataset
    target: Target
    excluded: dict[str, str]
    notes: list[str]
    warnings: list[str]
    splitting: str
    file_order: Ints  # The columns' numbers, in the order that the table had them.


def prepare(
    frame: pd.DataFrame,
    name: str,
    settings: Settings,
    other_targets: Sequence[str] = (),
    category_levels: int = 0,
) -> Prepared:
    """Columns are sorted by name, so that their order in the file changes nothing.

    A column with at most `category_levels` distinct values is a category.
    """
    names = list(frame.columns)
    group, time = (
        None if given is None else find_column(given, names, f"{option} column")
        for given, option in ((settings.group, "--group"), (settings.time, "--time"))
    )
    if name in (group, time):
        raise InputError(f"{name!r} is the target, so it cannot be --group or --time too.")
    times = None if time is None else _times(frame, time)
    timed = np.ones(len(frame), bool) if times is None else ~np.isnan(times)
    target = read_target(frame, name, settings, timed)
    notes = [*frame.attrs.get("notes", ()), *target.notes]
    if not timed.all():
        notes.append(f"Rows without a value of {time!r} were left out: {(~timed).sum():,}.")
    rows = frame if target.used.all() else frame[target.used]

    keep = _matched(settings.keep, names, "--keep")
    roles = {group: "it groups the rows (--group)", time: "it orders the rows (--time)"}
    excluded = left_out_by_options(names, settings.only, settings.ignore)
    excluded |= {column: why for column, why in roles.items() if column is not None}
    excluded = {column: why for column, why in excluded.items() if column not in keep}
    excluded |= dict.fromkeys(other_targets, "it is another target")
    excluded.pop(name, None)
    offered = sorted(set(names) - excluded.keys() - {name})
    excluded |= screen_columns(rows[offered], keep)
    predictors = rows[[column for column in offered if column not in excluded]]
    if predictors.columns.empty:
        reasons = "; ".join(f"{column!r}: {why}" for column, why in list(excluded.items())[:5])
        raise InputError(f"No column is left to predict {name!r} from. {reasons}".strip())

    groups = None if group is None else group_codes(rows[group])
    splitting = "at random" if group is None else f"with each {group!r} in one fold"
    if time is not None:
        splitting = f"in order of {time!r}" + ("" if group is None else f", {splitting}")
    elif (copies := repeated_rows(predictors)) is not None:
        groups = copies if groups is None else _joined(groups, copies)
        repeats = len(copies) - len(np.unique(copies))
        notes.append(f"Rows that repeat another, and were kept in its fold: {repeats:,}.")

    if category_levels:
        coarse = predictors.columns[predictors.nunique() <= category_levels]
        predictors = predictors.astype(dict.fromkeys(coarse, "category"))
    columns = describe_columns(predictors)
    data = Dataset(
        encode(predictors, columns).values,
        columns,
        target.values,
        len(target.classes),
        RowRule(groups, None if times is None else times[target.used]),
        kept=tuple(place for place, column in enumerate(columns) if column.name in keep),
    )
    warnings = list(frame.attrs.get("warnings", ()))
    notes = [note for note in notes if note not in warnings]
    file_order = np.argsort(frame.columns.get_indexer(predictors.columns))
    excluded = dict(sorted(excluded.items()))
    return Prepared(data, target, excluded, notes, warnings, splitting, file_order)


def _matched(patterns: Names, names: list[str], option: str) -> set[str]:
    return set() if patterns is None else set(match_columns(patterns, names, option))


def left_out_by_options(names: list[str], only: Names, ignore: Names) -> dict[str, str]:
    wanted = _matched(only, names, "--only") or set(names)
    ignored = _matched(ignore, names, "--ignore")
    return dict.fromkeys(set(names) - wanted, "it is not in --only") | dict.fromkeys(
        ignored, "it is in --ignore"
    )


def _times(frame: pd.DataFrame, name: str) -> Floats:
    (column,) = describe_columns(frame[[name]])
    if column.kind == "category":
        raise InputError(
            f"--time needs dates or numbers, but {name!r} holds {listing(column.levels[:3])}."
        )
    return encode(frame[[name]], [column]).values[0]


def group_codes(cells: pd.Series) -> Ints:
    """A number per distinct value. Each empty cell is a group of its own."""
    codes = pd.factorize(cells)[0]
    return np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)


def _joined(one: Ints, other: Ints) -> Ints:
    """The finest grouping that splits a group of neither."""
    size = one.max() + other.max() + 2
    links = coo_array((np.ones(len(one)), (one, other + one.max() + 1)), shape=(size, size))
    return csgraph.connected_components(links, directed=False)[1][one]
