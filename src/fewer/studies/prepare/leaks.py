"""Columns that give the target away. This is the one step that reads every row's target."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from scipy.stats import kruskal

from fewer.arrays import Bools, Floats, Ints
from fewer.data.training import Dataset, TrainingSet
from fewer.measures.entropy import information
from fewer.measures.metrics import auc
from fewer.selectors.correlation import screened
from fewer.studies.prepare.leak_names import are_merged, names_follow_up, repeats_name
from fewer.studies.prepare.one_hot import one_hot_columns
from fewer.tables import Column, level_name

_MOST_ROWS = 20_000
_LOOKED_AT, _SCREENED = 30, 1_000
_MOST_TOGETHER = 5  # More strong columns than this make an easy table, not a leak.
_FEWEST_ROWS = 20
_CODE = re.compile(r"-\d+|9{2,}")
# A column's error (1 - AUC, or 1 - R2) must be this small, and the rest's this many times larger.
_LEAK_ERROR, _LEAK_GAP = 0.01, 7
_SUSPECT_ERROR, _SUSPECT_GAP = 0.05, 3
_SUSPECT_NUMBER_ERROR = 0.02
_NAMESAKE_ERROR = 0.25
_PLACEHOLDERS_TRIED, _MOST_IN_ONE_LEVEL = 5, 0.9
_FEWEST_TIMES, _MOST_AT_ONE_TIME = 4, 0.15


class Findings(NamedTuple):
    """Reasons by column number."""

    recodes: dict[int, str]
    leaks: dict[int, str]
    suspects: dict[int, str]


def find_leaks(data: Dataset, target_name: str = "", allowed: Collection[int] = ()) -> Findings:
    """The columns that are kept or `allowed` are let past."""
    train = TrainingSet(data).sample(_MOST_ROWS)
    let_past = {*data.kept, *allowed}
    found, errors = Findings({}, _leaks_by_name(train, target_name, let_past), {}), {}
    pool = np.array(screened(train, _SCREENED))
    train = TrainingSet(data.of(tuple(pool)), train.rows)
    levels, values = train.discrete().levels, train.values()
    strongest = np.argsort(-information(levels, train.classes).gain, kind="stable")[:_LOOKED_AT]
    for place in one_hot_columns(train, target_name) if data.n_classes else ():
        if (column := int(pool[place])) not in let_past:
            found.recodes[column] = "it is part of the target's one-hot coding"
    for place in strongest:
        if (column := int(pool[place])) in let_past:
            continue
        if _recodes(values[place], train, data.is_category[column]):
            found.recodes[column] = "it is the target, written another way"
        elif column in found.recodes or column in found.leaks:
            continue
        elif data.n_classes and _emptiness_tells(values[place], train.target):
            found.leaks[column] = "whether it is empty gives the target away"
        elif data.n_classes and (level := _placeholder(values[place], data.columns[column], train)):
            found.leaks[column] = f"whether it is {level!r} gives the target away"
        else:
            errors[int(place)] = _error(
                levels[place], values[place], train, data.is_category[column]
            )

    fewest = np.bincount(train.target).min() if data.n_classes else len(train.rows)
    floor = 1 / max(fewest, 1)
    most = _SUSPECT_ERROR if data.n_classes else _SUSPECT_NUMBER_ERROR
    perfect = [error for error in errors.values() if error <= _LEAK_ERROR]
    next_error = min((error for error in errors.values() if error > _LEAK_ERROR), default=0)
    are_too_good = next_error >= _LEAK_GAP * max(*perfect, floor, 0)
    for place in _standing_out(errors, most, floor):
        reason = "alone it predicts the target almost perfectly, far better than the other columns"
        # A number can honestly be all but known from one column, as from its earlier value.
        may_leak = data.n_classes and fewest >= _FEWEST_ROWS
        if may_leak and (code := _telling_code(values[place], train.target)):
            found.leaks[int(pool[place])] = f"{reason}, and its code {code} marks one class"
        elif may_leak and are_too_good and errors[place] <= _LEAK_ERROR:
            found.leaks[int(pool[place])] = reason
        else:
            found.suspects[int(pool[place])] = reason
    for column in found.recodes:
        found.leaks.pop(column, None)
    return found


def _leaks_by_name(train: TrainingSet, target_name: str, let_past: set[int]) -> dict[int, str]:
    leaks = {}
    for number in train.all_columns:
        if number in let_past:
            continue
        if _is_namesake(train, number, target_name):
            leaks[number] = "it has the target's name, and mostly agrees with it"
        elif train.n_classes and _is_follow_up(train, number, target_name):
            leaks[number] = "it is a follow-up time, which is known only afterwards"
    return leaks


def _is_namesake(train: TrainingSet, column: int, target_name: str) -> bool:
    """A second column of the target's name, judged on the rows that a merge has filled."""
    name, is_category = train.data.columns[column].name, train.data.is_category[column]
    is_repeat = repeats_name(name, target_name)
    if not is_repeat and not are_merged(name, target_name):
        return False
    is_filled = ~np.isnan(train.values((column,))[0])
    own = TrainingSet(train.data.of((column,)), train.rows[is_filled])
    if len(own.rows) < _FEWEST_ROWS:
        return False
    (cells,) = own.values()
    # `accel_x` may follow `accel_y` closely, but does not hold its very values.
    if not (is_repeat or train.n_classes or np.mean(cells == own.target) >= 0.5):
        return False
    return _error(own.discrete().levels[0], cells, own, is_category) <= _NAMESAKE_ERROR


def _is_follow_up(train: TrainingSet, column: int, target_name: str) -> bool:
    """Whether it is named like the time until the event, and differs between the classes."""
    by_name = names_follow_up(train.data.columns[column].name, target_name)
    if by_name == "no" or train.data.is_category[column]:
        return False
    own = TrainingSet(train.data.of((column,)), train.rows)
    (cells,) = own.values()
    times, classes = cells[~np.isnan(cells)], train.target[~np.isnan(cells)]
    counts = np.unique(times, return_counts=True)[1]
    if len(counts) < _FEWEST_TIMES:
        return False
    # A loan's term or a visit's time takes set values. Follow-up heaps only where a study ends.
    if by_name == "maybe" and counts[:-1].max() > _MOST_AT_ONE_TIME * len(times):
        return False
    groups = [times[classes == label] for label in np.unique(classes)]
    differs = len(groups) < 2 or kruskal(*groups).pvalue < 0.05
    return bool(differs or np.ptp(own.discrete().levels))


def _recodes(cells: Floats, train: TrainingSet, is_category: bool) -> bool:
    """Whether a few values each name a class, or the column only ever rises with the number."""
    if train.n_classes:
        distinct, codes = np.unique(cells, return_inverse=True)
        pairs = np.unique(codes * train.n_classes + train.target)
        return (
            len(pairs)
            == len(distinct)
            <= max(train.n_classes, min(len(cells) / 10, 4 * train.n_classes))
        )
    known = ~np.isnan(cells)
    codes, target = np.unique(cells[known], return_inverse=True)[1], train.target[known]
    counts = np.bincount(codes, minlength=1)
    if len(counts) < 3 or len(codes) - counts.max() < _FEWEST_ROWS / 2:
        return False
    if is_category:
        if np.median(counts) < 3:
            return False
        codes = np.argsort(np.argsort(np.bincount(codes, target) / counts))[codes]
    return (
        any((np.diff(own[np.lexsort((own, codes))]) >= 0).all() for own in (target, -target))
        and np.ptp(target) > 0
    )


def _emptiness_tells(cells: Floats, classes: Ints) -> bool:
    """Whether the empty cells, or the filled ones, are most of a class and next to nothing else."""
    return _marks_a_class(np.isnan(cells), classes) or _marks_a_class(~np.isnan(cells), classes)


def _placeholder(cells: Floats, column: Column, train: TrainingSet) -> str | None:
    """A level that stands where an empty cell would: the others are there for just one class.

    They must vary. One level that marks a class is only a test without false positives.
    """
    if not column.levels:
        return None
    is_filled = ~np.isnan(cells)
    counts = np.bincount(cells[is_filled].astype(int), minlength=1)
    for level in np.argsort(-counts, kind="stable")[:_PLACEHOLDERS_TRIED]:
        is_real = is_filled & (cells != level)
        others = np.delete(counts, level)
        if others.max(initial=0) < _MOST_IN_ONE_LEVEL * others.sum() and _marks_a_class(
            is_real, train.target
        ):
            return column.levels[level]
    return None


def _marks_a_class(side: Bools, classes: Ints) -> bool:
    """Whether some rows are most of a class, and next to nothing else."""
    sizes = np.bincount(classes)
    counts = np.bincount(classes[side], minlength=len(sizes))
    label, others = counts.argmax(), counts.sum() - counts.max()
    by_chance = counts[label] / max(sizes[label], 1) * (len(classes) - sizes[label])
    is_pure = others <= 0.01 * min(counts[label], by_chance) and by_chance >= _FEWEST_ROWS
    # Half of a common class with no rare rows among them is what a good screening test gives.
    needed = 0.5 if sizes[label] <= 0.6 * len(classes) else 0.9
    return bool(is_pure and counts[label] >= max(needed * sizes[label], _FEWEST_ROWS / 2))


def _telling_code(cells: Floats, classes: Ints) -> str | None:
    """A common value like -1 or 999, which stands for "none", if its rows are all of one class."""
    distinct, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
    if len(distinct) < _FEWEST_ROWS / 2 or counts.max() < len(cells) / 5:
        return None
    code = distinct[counts.argmax()]
    is_pure = np.bincount(classes[cells == code]).max() >= 0.995 * counts.max()
    return level_name(code) if is_pure and _CODE.fullmatch(level_name(code)) else None


def _error(levels: Ints, cells: Floats, train: TrainingSet, is_category: bool) -> float:
    """One minus the column's own AUC or R2, from each half of the rows predicting the other."""
    if not train.n_classes and not is_category:
        edges = np.nanquantile(cells, np.linspace(0, 1, min(len(cells) // 8, 200)))
        levels = np.where(np.isnan(cells), -1, edges.searchsorted(cells))
    outcomes = np.eye(train.n_classes)[train.target] if train.n_classes else train.target[:, None]
    half = np.empty(len(cells), int)
    half[np.lexsort((cells, train.target))] = np.arange(len(cells)) % 2
    places = 2 * (levels + 1)
    sums = np.zeros((places.max() + 2, outcomes.shape[1]))
    np.add.at(sums, places + half, outcomes)
    counts = np.bincount(places + half, minlength=len(sums))[:, None]
    predicted = ((sums + 0.01 * outcomes.mean(axis=0)) / (counts + 0.01))[places + 1 - half]
    if train.n_classes:
        return 1 - auc(train.target, predicted)
    return float(((predicted - outcomes) ** 2).mean() / (outcomes.var() or np.inf))


def _standing_out(errors: dict[int, float], most: float, floor: float) -> list[int]:
    """The few columns before a gap in the errors, the best under `most`."""
    rising = sorted(errors, key=errors.__getitem__)
    for count in range(min(_MOST_TOGETHER, len(rising) - 1), 0, -1):
        first, last, after = (errors[rising[at]] for at in (0, count - 1, count))
        is_gap = after >= max(_SUSPECT_GAP * max(first, floor), 2 * last)
        if first <= most and last <= 2 * most and is_gap:
            return rising[:count]
    return []
