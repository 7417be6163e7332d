"""Which rows must not be split apart: one subject's, one place's, or copies of one record."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csgraph

from fewer.arrays import Floats, Ints
from fewer.errors import InputError, listing
from fewer.studies.settings import Settings
from fewer.tables import describe_columns, encode, find_column, match_columns, repeated_rows
from fewer.validation.folds import RowRule

_SUBJECT_NAME = re.compile(
    r"(?i)(?:subject|subj|patient|pat|participant|person|individual|animal|customer|user|speaker"
    r"|household|donor)(?:[\W_]?(?:id|no|nr|num|number|code|name))?|id|pid|mrn|usubjid"
)
_ID_NAME = re.compile(r".*(?:[\W_](?i:id)|[a-z](?:ID|Id))")
_FEWEST_SUBJECTS = 10
_ROWS_PER_BLOCK, _MOST_HALVINGS = 8, 5
_COLUMNS_COMPARED, _ROWS_COMPARED = 50, 100_000


@dataclass(frozen=True)
class Roles:
    """The columns that say how rows depend on each other."""

    group: str | None
    time: str | None
    coordinates: tuple[str, ...]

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
        return encode(frame, columns).values if columns else np.empty((0, len(frame)))


def given_roles(names: list[str], settings: Settings) -> Roles:
    group = None if str(settings.group).lower() == "none" else settings.group
    coordinates = settings.coordinates
    return Roles(
        group and find_column(group, names, "--group column"),
        settings.time and find_column(settings.time, names, "--time column"),
        ()
        if coordinates is None
        else tuple(sorted(match_columns(coordinates, names, "--coordinates"))),
    )


def subject_column(rows: pd.DataFrame, predictors: list[str]) -> str | None:
    """The column that plainly names repeated subjects, by its name or by how alike their rows are.

    Of several, the one with the fewest subjects: the others are then likely to lie within it.
    """
    rows = pd.DataFrame(rows).iloc[:_ROWS_COMPARED]  # Without attrs, which pandas would copy.
    kinds = {name: dtype.kind for name, dtype in rows.dtypes.items()}
    numbers = [name for name in predictors if kinds[name] in "iuf"][:_COLUMNS_COMPARED]
    found, offered = [], set(predictors)
    for name in sorted(kinds):
        is_subject, is_id = (pattern.fullmatch(name) for pattern in (_SUBJECT_NAME, _ID_NAME))
        if not (is_subject or is_id or (kinds[name] == "O" and name in offered)):
            continue
        if kinds[name] == "M" or (kinds[name] == "f" and (rows[name].dropna() % 1).any()):
            continue
        sizes = rows[name].value_counts()
        if len(sizes) < _FEWEST_SUBJECTS or sizes.max() < 2:
            continue
        # Subjects outnumber each one's rows. A district or a diagnosis code does not.
        are_many = len(sizes) >= max(2 * _FEWEST_SUBJECTS, sizes.mean())
        if is_subject or (are_many and (is_id or _are_alike(rows[numbers], rows[name]))):
            found.append((len(sizes), name))
    return min(found)[1] if found else None


def _are_alike(numbers: pd.DataFrame, subjects: pd.Series) -> bool:
    """Whether most numbers vary more between subjects than within them."""
    ranks = numbers.rank()
    within = ranks.groupby(subjects, observed=True).var().mean()
    return ranks.shape[1] >= 2 and bool((within / ranks.var()).astype(float).median() < 0.5)


def row_rule(
    rows: pd.DataFrame, roles: Roles, predictors: pd.DataFrame
) -> tuple[RowRule, list[str]]:
    """The rule for splitting, and a note if identical rows are part of it."""
    positions, notes = roles.positions(rows), []
    groups = None if roles.group is None else group_codes(rows[roles.group])
    # A later copy of a row is what the future really holds, so time order leaves copies alone.
    if roles.time is None and (copies := repeated_rows(predictors)) is not None:
        groups = copies if groups is None else _joined(groups, copies)
        repeats = len(copies) - len(np.unique(copies))
        notes.append(f"Rows that repeat another, and were kept in its fold: {repeats:,}.")
    if roles.coordinates:
        groups = _spatial_blocks(positions[: len(roles.coordinates)].T, groups)
    return RowRule(groups, None if roles.time is None else positions[-1]), notes


def group_codes(cells: pd.Series) -> Ints:
    """A number per distinct value. Each empty cell is a group of its own."""
    codes = pd.factorize(cells)[0]
    return np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)


def _joined(one: Ints, other: Ints) -> Ints:
    """The finest grouping that splits a group of neither."""
    size = one.max() + other.max() + 2
    links = coo_array((np.ones(len(one)), (one, other + one.max() + 1)), shape=(size, size))
    return csgraph.connected_components(links, directed=False)[1][one]


def _spatial_blocks(points: Floats, groups: Ints | None) -> Ints:
    """Halve the area across its longer side, again and again. A group goes where its centre is."""
    if groups is not None:
        points = pd.DataFrame(points).groupby(groups).transform("mean").to_numpy()
    blocks = np.zeros(len(points), np.intp)
    for _ in range(int(np.clip(np.log2(len(points) / _ROWS_PER_BLOCK), 3, _MOST_HALVINGS))):
        halves = 2 * blocks
        for block in np.unique(blocks):
            inside = points[blocks == block]
            along = inside[:, np.ptp(inside, axis=0).argmax()]
            middle = np.median(along)
            halves[blocks == block] += along > middle if middle < along.max() else along >= middle
        blocks = halves
    return blocks
