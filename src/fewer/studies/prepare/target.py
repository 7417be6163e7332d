"""The outcome column: its kind, its classes, and which rows have one."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from fewer.arrays import Array, Bools
from fewer.errors import InputError, listing
from fewer.options import as_list
from fewer.outcomes.base import Outcome
from fewer.outcomes.classes import Classes, looks_like_classes
from fewer.outcomes.kinds import kind_scored_by
from fewer.outcomes.number import Number
from fewer.studies.prepare.far_values import far_values
from fewer.studies.prepare.positive import positive_class
from fewer.studies.settings import Settings
from fewer.tables import describe_columns, encode, find_column, level_name

FEWEST_ROWS = 20
FEWEST_PER_CLASS = 5
MAX_CLASSES = 100


@dataclass(frozen=True, eq=False)
class Target:
    """`outcome` is of the rows that are `used`."""

    name: str
    outcome: Outcome
    used: Bools
    notes: list[str]
    warnings: list[str] = field(default_factory=list)
    far_off: tuple[str, ...] = ()  # Values that look like slips, or codes for unknown.


def read_target(frame: pd.DataFrame, name: str, settings: Settings, usable: Bools) -> Target:
    """The target of the `usable` rows that have one."""
    (column,) = describe_columns(frame[[name]])
    if column.kind == "date":
        raise InputError(
            f"The target {name!r} holds dates. Give classes or a number, such as days."
        )
    cells = encode(frame[[name]], [replace(column, extremes=())]).values[0]
    used, notes = usable & ~np.isnan(cells), []
    if lacking := int(np.isnan(cells).sum()):
        notes.append(f"Rows without a value of {name!r} were left out: {lacking:,}.")
    if len(distinct := np.unique(cells[used])) < 2:
        held = (
            f"only one value, {level_name(frame[name][used].iloc[0])!r}"
            if len(distinct)
            else "no values"
        )
        raise InputError(
            f"The target {name!r} has {held}: there is nothing to predict. Check --target."
        )

    warnings, asked = [], _kind_asked_for(settings)
    is_guess = column.kind == "number" and asked is None
    if column.kind == "number" and (asked or _likely_kind(cells[used])) == Number.kind:
        _check_rows(name, int(used.sum()))
        if is_guess and looks_like_classes(cells[used]):
            warnings.append(
                f"{name!r} was taken as a number, since too few rows have "
                f"{listing(map(level_name, _rare(cells[used])))} to make a class. If it holds "
                "codes, pick the others with --classes."
            )
        elif len(distinct) <= MAX_CLASSES // 3:
            notes.append(f"{name!r} was taken as a number. If it holds codes, use --categorical.")
        return _with_far_values(Target(name, Number(cells[used]), used, notes, warnings), cells)

    labels = _labels(frame[name][used], cells[used])
    if settings.classes is not None:
        wanted = np.unique(_find_classes(settings.classes, labels, "--classes"))
        if len(wanted) < 2:
            raise InputError(f"--classes needs at least two of {listing(labels)}.")
        others = used & ~np.isin(cells, distinct[wanted])
        used, labels = used & ~others, tuple(labels[code] for code in wanted)
        notes.append(f"Rows of classes outside --classes were left out: {others.sum():,}.")
    elif is_guess and len(labels) > 2:
        warnings.append(
            f"{name!r} was taken as {len(labels)} classes. For a number, use --metric r2."
        )
    _, codes, counts = np.unique(cells[used], return_inverse=True, return_counts=True)
    _check_classes(name, labels, counts)
    _check_rows(name, len(codes))
    positive = _positive(labels, counts, settings.positive)
    target = Target(name, Classes.of(codes, labels, positive), used, notes, warnings)
    return _with_far_values(target, cells) if is_guess and len(labels) > 2 else target


def _kind_asked_for(settings: Settings) -> str | None:
    """What the options say, where they suit only one kind of target."""
    if settings.classes is not None or settings.positive is not None:
        return Classes.kind
    return kind_scored_by(settings.metric)


def _likely_kind(numbers: Array) -> str:
    """Grades with a rare one can still be a number."""
    are_enough = len(np.unique(numbers)) == 2 or not _rare(numbers)
    return Classes.kind if looks_like_classes(numbers) and are_enough else Number.kind


def _rare(numbers: Array) -> list[float]:
    values, counts = np.unique(numbers, return_counts=True)
    return values[counts < FEWEST_PER_CLASS].tolist()


def _with_far_values(target: Target, cells: Array) -> Target:
    numbers = cells[target.used]
    if not len(far := far_values(numbers)):
        return target
    rest, codes = numbers[~np.isin(numbers, far)], tuple(map(level_name, far))
    warning = (
        f"The target {target.name!r} is {' or '.join(codes)} in {len(numbers) - len(rest):,} of "
        f"{len(numbers):,} rows, far from the others ({rest.min():g} to {rest.max():g}). If that "
        f"is a slip or a code for unknown, use --missing {','.join(codes)}."
    )
    return replace(target, warnings=[warning, *target.warnings], far_off=codes)


def _labels(column: pd.Series, cells: Array) -> tuple[Any, ...]:
    """The classes as the table had them: whole numbers, booleans, or else text."""
    firsts = column.iloc[np.unique(cells, return_index=True)[1]].tolist()
    if all(isinstance(label, bool | np.bool_) for label in firsts):
        return tuple(map(bool, firsts))
    if all(isinstance(label, int | float | np.number) for label in firsts):
        return tuple(map(int if all(label == int(label) for label in firsts) else float, firsts))
    return tuple(map(level_name, firsts))


def _find_classes(given: Any, labels: tuple[Any, ...], option: str) -> list[int]:
    names = [level_name(label) for label in labels]
    items = given if isinstance(given, list | tuple) else [given]
    # A label with a comma in it wins over being a list.
    parts = [part for item in items for part in ([item] if item in names else as_list(item))]
    return [names.index(find_column(level_name(part), names, f"{option} class")) for part in parts]


def _positive(labels: tuple[Any, ...], counts: Array, given: Any) -> int:
    if len(labels) > 2:
        if given is not None:
            raise InputError(
                f"--positive needs two classes, not {len(labels)}. Pick two with --classes."
            )
        return 1
    if given is not None:
        return _find_classes(given, labels, "--positive")[0]
    return positive_class([level_name(label) for label in labels], counts.tolist())


def _check_classes(name: str, labels: tuple[Any, ...], counts: Array) -> None:
    if len(labels) > MAX_CLASSES:
        raise InputError(
            f"The target {name!r} has {len(labels):,} classes, such as {listing(labels[:3])}; the "
            f"limit is {MAX_CLASSES}. Check --target, or pick some with --classes."
        )
    if rare := [label for label, n in zip(labels, counts, strict=True) if n < FEWEST_PER_CLASS]:
        way_out = (
            "merge such classes, or pick the others with --classes"
            if len(labels) > 2
            else "study another target"
        )
        raise InputError(
            f"The target {name!r} has too few rows of class {listing(rare)}: as few as "
            f"{counts.min()}, where each class needs {FEWEST_PER_CLASS}. Add rows, or {way_out}."
        )


def _check_rows(name: str, count: int) -> None:
    if count < FEWEST_ROWS:
        raise InputError(
            f"Too few rows have a value of {name!r}: {count}, where a study needs {FEWEST_ROWS}."
        )
