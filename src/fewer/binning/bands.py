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


def number_text(number: float) -> str:
    return np.format_float_positional(number, 6 if abs(number) < 1e6 else None, True, False, "-")


def even_bands(values: Floats, count: int, text: Callable[[float], str] = number_text) -> Bands:
    """Up to `count` bands of about equal size, each named by its least and greatest value."""
    filled, of_row = ~np.isnan(values), np.full(len(values), -1)
    of_row[filled] = even_blocks(values[filled], count)
    ends = [
        (own.min(), own.max()) for own in (values[of_row == at] for at in range(of_row.max() + 1))
    ]
    return Bands(of_row, [" to ".join(dict.fromkeys(map(text, pair))) for pair in ends])
