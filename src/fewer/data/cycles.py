"""What a date tells besides its trend: its weekday, its season and its time of day."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from fewer.arrays import Floats, Ints
from fewer.data.training import Subset, TrainingSet
from fewer.measures import weighted

TREND, WEEKDAY, SEASON, TIME_OF_DAY = range(4)
DAYS_PER_YEAR = 365.2425
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)

SECONDS_PER_DAY = 86_400
FIRST_WEEKDAY = WEEKDAYS.index("Thursday")  # 1 January 1970.


class Cycle(NamedTuple):
    """`least_span` is the days that the dates must cover to tell this cycle from the trend."""

    name: str
    days: float
    steps: tuple[str, ...]
    least_span: float


CYCLES = {
    WEEKDAY: Cycle("weekday", 7, WEEKDAYS, 13),
    SEASON: Cycle("month", DAYS_PER_YEAR, MONTHS, 330),
    TIME_OF_DAY: Cycle("hour", 1, tuple(f"{hour:02}:00" for hour in range(24)), 1),
}


def position_in(cycle: int, days: Floats) -> Floats:
    """Weekdays, months or hours since the cycle began. The whole part is the cycle's step."""
    is_empty = np.isnan(days)
    seconds = np.rint(np.where(is_empty, 0, days) * SECONDS_PER_DAY).astype(np.int64)
    whole_days = seconds // SECONDS_PER_DAY
    if cycle == WEEKDAY:
        position = (whole_days + FIRST_WEEKDAY) % 7
    elif cycle == SEASON:
        dates = whole_days.astype("datetime64[D]")
        months = dates.astype("datetime64[M]")
        position = months.astype(np.int64) % 12 + (dates - months).astype(np.int64) / 31
    else:
        position = seconds % SECONDS_PER_DAY / 3_600
    return np.where(is_empty, np.nan, position)


def positions(values: Floats, cycles: Ints) -> Floats:
    """A row of positions for each pair of a column and a cycle."""
    rows = [position_in(cycle, values[column]) for column, cycle in cycles]
    return np.reshape(rows, (len(cycles), values.shape[1]))


def telling_cycles(train: TrainingSet, columns: Subset) -> Ints:
    """Pairs of a place in `columns` and a cycle that the target follows in these rows.

    The others are left out, or a date of birth would bring in 19 terms of noise.
    """
    pairs = [
        (columns.index(column), cycle)
        for column, strengths in _strengths(train).items()
        for cycle in strengths
        if cycle != TREND and column in columns
    ]
    return np.array(pairs, np.int64).reshape(-1, 2)


def best_cycles(train: TrainingSet) -> dict[int, int]:
    """By column of dates, what the target follows most in these rows: the trend, or a cycle."""
    return {column: max(own, key=own.__getitem__) for column, own in _strengths(train).items()}


def with_dates_at_their_best(train: TrainingSet) -> TrainingSet:
    """For methods that see a column as one number: each date as its trend or its best cycle.

    A cycle's steps become the target's mean in them, so that alike steps lie together.
    """

    def prepare() -> TrainingSet | None:
        cyclic = {column: cycle for column, cycle in best_cycles(train).items() if cycle != TREND}
        if not cyclic:
            return None
        values, columns = train.data.values.copy(), list(train.data.columns)
        for column, cycle in cyclic.items():
            values[column] = _mean_by_step(cycle, values[column], train)
            columns[column] = replace(columns[column], kind="number")
        data = replace(train.data, values=values, columns=columns)
        return TrainingSet(data, train.rows, train.seed)

    return train.cached("dates at their best", prepare) or train


def _mean_by_step(cycle: int, days: Floats, train: TrainingSet) -> Floats:
    """Of several classes, the one that follows the cycle most counts."""
    n_steps = len(CYCLES[cycle].steps)
    steps = np.nan_to_num(position_in(cycle, days), nan=n_steps).astype(np.intp)
    responses, weights = train.outcome.centred_responses(), train.outcome.row_weights
    sums, counts = _totals_by_step(steps[train.rows], responses, weights, n_steps + 1)
    leading = sums[(sums**2 / counts)[:, :-1].sum(axis=1).argmax()]
    return np.where(np.isnan(days), np.nan, (leading / counts)[steps])


def _totals_by_step(
    steps: Ints, responses: Floats, weights: Floats, n_steps: int
) -> tuple[Floats, Floats]:
    sums = np.array([np.bincount(steps, own * weights, n_steps) for own in responses], float)
    counts = np.bincount(steps, weights, n_steps)
    return sums, np.where(counts, counts, 1.0)


def _strengths(train: TrainingSet) -> dict[int, dict[int, float]]:
    def prepare() -> dict[int, dict[int, float]]:
        dates = [at for at, column in enumerate(train.data.columns) if column.kind == "date"]
        return {at: _date_strengths(train.values((at,))[0], train) for at in dates}

    return train.cached("cycles", prepare)


def _date_strengths(days: Floats, train: TrainingSet) -> dict[int, float]:
    """Chi-squared beyond chance, of the trend and of each cycle that stands out from chance."""
    filled = ~np.isnan(days)
    days = days[filled]
    if len(days) < 3 or not np.ptp(days):
        return {TREND: 0.0}
    outcome = train.outcome.take(filled)
    if not len(responses := outcome.centred_responses()):
        return {TREND: 0.0}
    freedom = max(len(responses) - 1, 1)  # The classes' shares add up to 1.
    weights, mean = outcome.row_weights, partial(weighted.mean, weights=outcome.weights)
    trend, variances = days - mean(days), mean(responses**2)
    trend /= np.sqrt(mean(trend**2))
    slopes = mean(responses * trend)
    strengths = {TREND: freedom * (weights.sum() * (slopes**2 / variances).mean() - 1)}
    residuals = responses - np.outer(slopes, trend)
    steps_of = {
        cycle: position_in(cycle, days).astype(np.intp)
        for cycle in CYCLES
        if np.ptp(days) >= CYCLES[cycle].least_span
    }
    # A strong part must not hide a weak one. So each is taken out, and the rest get a second look.
    for cycle in [*steps_of, *steps_of]:
        steps = steps_of[cycle]
        sums, counts = _totals_by_step(steps, residuals, weights, len(CYCLES[cycle].steps))
        between = (sums**2 / counts).sum(axis=1)
        chance = freedom * (np.count_nonzero(np.bincount(steps)) - 1)
        noise = mean(residuals**2) + 1e-12 * variances
        deviations = 2 if len(strengths) == 1 else 4  # A false cycle would dilute the true one.
        passes = freedom * (between / noise).mean() > chance + deviations * np.sqrt(2 * chance)
        if chance and passes and cycle not in strengths:
            strengths[cycle] = freedom * (between / variances).mean() - chance
            residuals = residuals - (sums / counts)[:, steps]
    return strengths
