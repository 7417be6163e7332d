"""Columns as complete numbers, for learners that cannot take categories or empty cells."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from fewer.arrays import Array, Floats, Ints
from fewer.binning.ranks import commonest_levels
from fewer.data.cycles import CYCLES, TREND, position_in, positions, telling_cycles
from fewer.data.training import Subset, TrainingSet
from fewer.jit import lean_kernel, summing_kernel
from fewer.measures import weighted
from fewer.tables import Column

# Any other kind of term is the code of the level that it marks.
RAMP, IS_EMPTY, IS_EXTREME = -1, -2, -3

_MAX_LEVELS = 100
_MARK_SCALE = 0.5  # As for a level that half the rows have, so that rare ones are shrunk more.
_REACH = 0.5  # How far past the training range a number still counts, in widths of that range.
# A spline's ramps, as (first quantile, last quantile, weight). The short ones weigh less, so
# that the penalty draws the curve towards a steady rise.
_RAMPS = (
    (0.005, 0.995, 0.7),
    (0.1, 0.9, 0.7),
    (0.01, 0.25, 0.3),
    (0.25, 0.5, 0.3),
    (0.5, 0.75, 0.3),
    (0.75, 0.99, 0.3),
)


@dataclass(frozen=True, eq=False)
class Terms:
    """Each term is `(x - centre) / scale`, with `fill` for `x` where a number is empty.

    `x` is a column's number held between `low` and `high`, or a 0/1 mark of a level or of an
    empty cell. With a `cycle`, it marks a date's weekday, month or hour. The mark of an extreme,
    such as "not detected", has the number that stands for it in `low`. Terms are in order of their
    column, and every column has at least one.
    """

    column: Ints
    kind: Ints
    low: Floats
    high: Floats
    fill: Floats
    centre: Floats
    scale: Floats
    cycle: Ints

    @cached_property
    def cycles(self) -> Ints:
        """The pairs of a column and a cycle that have marks."""
        pairs = np.column_stack([self.column, self.cycle])[self.cycle != TREND]
        return np.unique(pairs, axis=0) if len(pairs) else pairs

    def expand(self, values: Floats) -> Floats:
        """A row per term from a row per column."""
        terms = np.empty((len(self.column), values.shape[1]))
        bounds = (self.low, self.high, self.fill, self.centre, self.scale)
        source = self.column
        if len(self.cycles):
            source = source.copy()
            for row, (column, cycle) in enumerate(self.cycles, len(values)):
                source[(self.column == column) & (self.cycle == cycle)] = row
            values = np.vstack([values, np.floor(positions(values, self.cycles))])
        _expand(np.ascontiguousarray(values), source, self.kind, bounds, terms)
        return terms

    def averages(self) -> Floats:
        """Each standardised term's mean over the training rows in which its column is filled."""
        is_gap = self.kind == IS_EMPTY
        filled_share = 1 - self.by_column(self.centre * is_gap)[self.column]
        means = np.where(self.kind == RAMP, self.fill, ~is_gap * self.centre / filled_share)
        return (means - self.centre) / self.scale

    def of(self, columns: Subset) -> "Terms":
        """The terms of some columns, which are numbered afresh."""
        place = np.full(self.column[-1] + 1, -1)
        place[list(columns)] = np.arange(len(columns))
        chosen = place[self.column] >= 0
        taken = Terms(*(getattr(self, field.name)[chosen] for field in fields(self)))
        return replace(taken, column=place[taken.column])

    def unscaled(self) -> "Terms":
        """The same terms in the table's own units, and unbounded."""
        zeros = np.zeros(len(self.column))
        low = np.where(self.kind == IS_EXTREME, self.low, -np.inf)
        return replace(self, low=low, high=zeros + np.inf, centre=zeros, scale=zeros + 1)

    def unfilled(self) -> "Terms":
        """The same terms, with empty numbers left as NaN."""
        return replace(self, fill=np.full(len(self.column), np.nan))

    def by_column(self, per_term: Array) -> Floats:
        return np.bincount(self.column, per_term).astype(float)

    def check(self, n_columns: int) -> None:
        """Refuse arrays that would lead the kernel out of bounds, as an altered file's could."""
        shapes = {getattr(self, field.name).shape for field in fields(self)}
        if len(shapes) > 1 or self.column.min() < 0 or self.column.max() >= n_columns:
            raise ValueError("the terms do not fit the columns")


def linear_terms(train: TrainingSet) -> Terms:
    """One standardised term per number, one per level or cycle step, and one for empty cells."""
    return train.cached("linear terms", lambda: _learn(train, bends=False))


def spline_terms(train: TrainingSet) -> Terms:
    """Likewise, with each number as ramps between its quantiles."""
    return train.cached("spline terms", lambda: _learn(train, bends=True))


def named_extremes(column: Column) -> dict[float, str]:
    """The numbers that stand for cells such as "ND" or "inf" in the training table."""
    if not any(column.extreme_names):
        return {}
    pairs = zip(column.extremes, column.extreme_names, strict=True)
    return {extreme: name for extreme, name in pairs if name}


def _learn(train: TrainingSet, bends: bool) -> Terms:
    values, is_category, weights = train.values(), train.data.is_category, train.outcome.weights
    is_empty, n_rows = np.isnan(values), train.outcome.row_weights.sum()
    filled = len(train.rows) - np.count_nonzero(is_empty, axis=1)
    numbers = np.flatnonzero(~is_category | (filled == 0))
    if bends:
        column, low, high, weight = _spline_ramps(values[numbers], weights)
        column = numbers[column]
    else:
        least, most = (np.nan_to_num(f.reduce(values, axis=1)[numbers]) for f in (np.fmin, np.fmax))
        reach = _REACH * (most - least)
        column, low, high, weight = numbers, least - reach, most + reach, np.ones(len(numbers))
    mean, spread = np.empty((2, len(column)))
    _moments(values, weights, column, low, high, mean, spread)
    scale = np.where(low < high, spread / weight, 1)
    ramps, trends = np.full(len(column), RAMP), np.full(len(column), TREND)
    parts = [(column, ramps, low, high, mean, mean, np.where(scale, scale, 1), trends)]

    def marks(column: Ints, kind: Ints, count: Array, cycle: int = TREND, low: float = 0) -> tuple:
        zeros, cycles = np.zeros(len(column)), np.full(len(column), cycle)
        bounds = zeros + low, zeros + 1
        return column, kind, *bounds, zeros, count / n_rows, zeros + _MARK_SCALE, cycles

    gappy = np.flatnonzero((filled > 0) & (filled < len(train.rows)))
    empty = weighted.count(is_empty[gappy], weights)
    parts.append(marks(gappy, np.full(len(gappy), IS_EMPTY), empty))
    for category in np.flatnonzero(is_category & (filled > 0)).tolist():
        most_levels = min(train.most_levels(category), _MAX_LEVELS)
        codes, counts = commonest_levels(values[category], most_levels, weights)
        parts.append(marks(np.full(len(codes), category), codes, counts))
    for place, described in enumerate(train.data.columns):
        for extreme in named_extremes(described):
            if count := weighted.count(values[place] == extreme, weights):
                parts.append(marks(np.r_[place], np.r_[IS_EXTREME], np.r_[count], low=extreme))
    for date, cycle in telling_cycles(train, train.all_columns):
        position = position_in(cycle, values[date])
        steps, counts = commonest_levels(position, len(CYCLES[cycle].steps), weights)
        parts.append(marks(np.full(len(steps), date), steps, counts, cycle))
    joined = [np.concatenate(field) for field in zip(*parts, strict=True)]
    order = np.argsort(joined[0], kind="stable")
    return Terms(*(field[order] for field in joined))


def _spline_ramps(
    values: Floats, row_weights: Floats | None
) -> tuple[Ints, Floats, Floats, Floats]:
    """Each ramp's column, ends and weight. One that ties make flat, or repeat, is dropped."""
    ascending = weighted.Ascending(values, row_weights)
    first, last, weights = np.array(_RAMPS).T
    top = np.maximum(ascending.lengths - 1, 0)
    low = np.nan_to_num(ascending.at(first * top))
    high = np.nan_to_num(ascending.at(np.ceil(last * top * (1 - 1e-12))))
    ends = np.nan_to_num(ascending.at(np.ceil(top * [0, 1])))
    nearly_constant = low[:, 0] == high[:, 0]
    low[nearly_constant, 0], high[nearly_constant, 0] = ends[nearly_constant].T
    same = (low[:, :, None] == low[:, None]) & (high[:, :, None] == high[:, None])
    useful = (low < high) & ~np.tril(same, -1).any(axis=2)
    useful[:, 0] = True
    column, ramp = np.nonzero(useful)
    alone = useful.sum(axis=1)[column] == 1
    return column, low[useful], high[useful], np.where(alone, 1, weights[ramp])


@summing_kernel
def _moments(
    values: Floats,
    weights: Floats | None,
    column: Ints,
    low: Floats,
    high: Floats,
    mean: Floats,
    spread: Floats,
) -> None:
    for term in range(len(column)):
        cells, least, most = values[column[term]], low[term], high[term]
        count = total = squares = 0.0
        for i in range(len(cells)):
            known, weight = not np.isnan(cells[i]), 1.0 if weights is None else weights[i]
            count += weight if known else 0.0
            total += weight * min(max(cells[i], least), most) if known else 0.0
        count = count or 1.0
        centre = total / count
        for i in range(len(cells)):
            gap = min(max(cells[i], least), most) - centre
            squares += (
                0.0 if np.isnan(cells[i]) else gap**2 * (1.0 if weights is None else weights[i])
            )
        mean[term], spread[term] = centre, np.sqrt(squares / count)


@lean_kernel
def _expand(
    values: Floats, column: Ints, kind: Ints, bounds: tuple[Floats, ...], terms: Floats
) -> None:
    low, high, fill, centre, scale = bounds
    for term in range(len(column)):
        cells, out, level = values[column[term]], terms[term], kind[term]
        least, most, filler = low[term], high[term], fill[term]
        shift, factor = centre[term], 1 / scale[term]
        if level == RAMP:
            for i in range(len(cells)):
                held = filler if np.isnan(cells[i]) else min(max(cells[i], least), most)
                out[i] = (held - shift) * factor
        else:
            wanted = least if level == IS_EXTREME else float(level)
            for i in range(len(cells)):
                marked = np.isnan(cells[i]) if level == IS_EMPTY else cells[i] == wanted
                out[i] = (marked - shift) * factor
