"""Values of a numeric target that lie too far from the rest to be measurements."""

import re

import numpy as np

from fewer.arrays import Floats
from fewer.tables import level_name

# As surveys and instruments write "unknown": 99, 997, 888, 999.9, -1, -9999.
_CODE = re.compile(r"-?(?:([789])\1*|9+[0-8])(?:\.9+)?|-[1-6]")
_FEWEST_REPEATS = 3
_MAX_WILD, _TAIL = 3, 10
_LEAST_LEAP, _LEAP_IN_TAILS = 3, 8
_MAX_ROWS, _LEAST_VARIANCE = 0.2, 0.25  # As shares.


def far_values(numbers: Floats) -> Floats:
    """The distinct codes and wild values among some numbers, in rising order."""
    codes = _codes(numbers)
    return np.union1d(codes, _wild(numbers[~np.isin(numbers, codes)]))


def far_values_warning(subject: str, numbers: Floats, far: Floats) -> str:
    rest, codes = numbers[~np.isin(numbers, far)], list(map(level_name, far))
    return (
        f"{subject} is {' or '.join(codes)} in {len(numbers) - len(rest):,} of {len(numbers):,} "
        f"rows, far from the others ({rest.min():g} to {rest.max():g}). If that is a slip or a "
        f"code for unknown, use --missing {','.join(codes)}."
    )


def _codes(numbers: Floats) -> Floats:
    """The values at either end that are written like codes, and stand apart from the others."""
    values, counts = np.unique(numbers, return_counts=True)
    found = []
    for side in (slice(None), slice(None, None, -1)):
        inwards, repeats = values[side], counts[side]
        for end in range(1, len(values) - 1):
            if not _CODE.fullmatch(level_name(inwards[end - 1])):
                break
            rest = _without_ends_like_codes(inwards[end:])
            gap, span = abs(inwards[end - 1] - inwards[end]), np.ptp(rest)
            # A long tail leaves such gaps too, but does not land on one value again and again.
            needed = span / 2 if repeats[:end].max() >= _FEWEST_REPEATS else 5 * span
            if gap >= max(needed, 3 * np.median(np.abs(np.diff(rest)))):
                found += inwards[:end].tolist()
    return np.unique(found)


def _without_ends_like_codes(values: Floats) -> Floats:
    """Or -999 at one end would make 999 at the other look near."""
    return values[:-1] if len(values) > 2 and _CODE.fullmatch(level_name(values[-1])) else values


def _wild(numbers: Floats) -> Floats:
    """A few values that hold much of the variance, past a leap that the tail cannot explain.

    Hill's estimate of the tail is the mean leap, in logarithms, to expect of its furthest value.
    So a skewed target is allowed the long leaps that come with it.
    """
    distances = np.abs(numbers - np.median(numbers))
    order = np.argsort(-distances, kind="stable")[: np.count_nonzero(distances)]
    if len(order) < _TAIL:
        return np.empty(0)
    falling = distances[order] / distances.max()
    # Without the shift, values near the median would make a short table's tail look long.
    logs, variance = np.log(falling + np.median(falling)), np.cumsum(falling**2)
    counts = 1 + np.flatnonzero(np.diff(falling))[:_MAX_WILD]
    for count in counts[counts <= _MAX_ROWS * len(order)][::-1]:
        tail = logs[count : count + _TAIL + 1]
        hill = np.mean(tail[:-1] - tail[-1])
        is_leap = logs[count - 1] - logs[count] >= max(np.log(_LEAST_LEAP), _LEAP_IN_TAILS * hill)
        if is_leap and variance[count - 1] >= _LEAST_VARIANCE * variance[-1]:
            return numbers[order[:count]]
    return np.empty(0)
