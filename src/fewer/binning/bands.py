"""Rows in a few named groups, for tables that people read."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fewer.arrays import Floats, Ints
from fewer.binning.ranks import even_blocks


class Bands(NamedTuple):
    """`of_row` has a place in `names`, or -1 for a row in none."""

    of_row: Ints
    names: list[str]

    def members(self) -> list[Ints]:
        """Each band's ascending rows."""
        order: Ints = np.argsort(self.of_row, kind="stable")
        return np.split(order, self.of_row[order].searchsorted(range(len(self.names))))[1:]


def even_bands(values: Floats, count: int, text: Callable[[float], str] | None = None) -> Bands:
    """Up to `count` bands of about equal size, each named by its least and greatest value."""
    filled, of_row = ~np.isnan(values), np.full(len(values), -1)
    of_row[filled] = even_blocks(values[filled], count)
    members = (values[of_row == band] for band in range(of_row.max() + 1))
    ends = [(float(own.min()), float(own.max())) for own in members]
    text = text or _just_enough([*(least for least, _ in ends), ends[-1][1]])
    return Bands(of_row, [" to ".join(dict.fromkeys(map(text, pair))) for pair in ends])


def _just_enough(numbers: list[float]) -> Callable[[float], str]:
    """A way to write numbers with as few decimals as give two figures of the gaps between these."""
    gap = np.diff(np.unique(numbers)).min(initial=np.inf)
    decimals = max(1 - int(np.floor(np.log10(gap))), 0) if np.isfinite(gap) else None
    return lambda number: np.format_float_positional(number + 0.0, decimals, trim="-")
