"""Columns that give the target away. This is the one step that reads every row's target."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from fewer.arrays import Floats, Ints
from fewer.learners.training import Dataset, TrainingSet
from fewer.measures.entropy import information
from fewer.measures.metrics import auc
from fewer.selectors.correlation import screened
from fewer.tables import level_name

_MOST_ROWS = 20_000
_LOOKED_AT, _SCREENED = 30, 1_000
_MOST_TOGETHER = 5  # More strong columns than this make an easy table, not a leak.
_FEWEST_ROWS = 20
_CODE = re.compile(r"-\d+|9{2,}")
# A column's error (1 - AUC, or 1 - R2) must be this small, and the rest's this many times larger.
_LEAK_ERROR, _LEAK_GAP = 0.01, 7
_SUSPECT_ERROR, _SUSPECT_GAP = 0.05, 3
_SUSPECT_NUMBER_ERROR = 0.02


class Findings(NamedTuple):
    """Reasons by column number."""

    recodes: dict[int, str]
    leaks: dict[int, str]
    suspects: dict[int, str]


def find_leaks(data: Dataset, target_name: str = "", allowed: Collection[int] = ()) -> Findings:
    """The columns that are kept or `allowed` are let past."""
    train = TrainingSet(data).sample(_MOST_ROWS)
    pool = np.array(screened(train, _SCREENED))
    train = TrainingSet(data.of(tuple(pool)), train.rows)
    levels, values = train.discrete().levels, train.values()
    strongest = np.argsort(-information(levels, train.classes).gain, kind="stable")[:_LOOKED_AT]
    found, errors = Findings({}, {}, {}), {}
    for place in strongest:
        if (column := int(pool[place])) in data.kept or column in allowed:
            continue
        if _recodes(values[place], train, data.is_category[column]):
            found.recodes[column] = "it is the target, written another way"
        elif data.n_classes and _emptiness_tells(values[place], train.target):
            found.leaks[column] = "whether it is empty gives the target away"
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
    return found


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
    sizes = np.bincount(classes)
    for side in (np.isnan(cells), ~np.isnan(cells)):
        counts = np.bincount(classes[side], minlength=len(sizes))
        label, others = counts.argmax(), counts.sum() - counts.max()
        by_chance = counts[label] / sizes[label] * (len(classes) - sizes[label])
        is_pure = others <= 0.01 * min(counts[label], by_chance) and by_chance >= _FEWEST_ROWS
        # Half of a common class with no rare rows among them is what a good screening test gives.
        needed = 0.5 if sizes[label] <= 0.6 * len(classes) else 0.9
        if is_pure and counts[label] >= max(needed * sizes[label], _FEWEST_ROWS / 2):
            return True
    return False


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
