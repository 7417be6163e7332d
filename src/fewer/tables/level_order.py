"""The order in which people expect a category's levels: bands by their numbers, then words."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

_BELOW = r"<=?|≤|under|below|less than|fewer than|younger than|up to"
_ABOVE = r">=?|≥|over|above|more than|older than|at least"
_DIGITS = re.compile(r"([0-9]{1,18})")
_BAND = re.compile(
    rf"(?:(?P<below>{_BELOW})|(?P<above>{_ABOVE})|(?P<bracket>[(\[]))? ?[$€£¥]?"
    r"(?P<number>-inf|-?\d+(?(bracket)|(?:,\d{3}(?!\d))*)(?:\.\d+)?(?:e[-+]?\d+)?)",
    re.IGNORECASE | re.ASCII,
)


def sorted_levels(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(texts) - {""}, key=_place))


@lru_cache(maxsize=1 << 12)  # Columns often share their levels.
def _place(level: str) -> tuple[float, int, list[Any], str]:
    try:
        if not math.isnan(number := float(level)):
            return number, 0, [], level
    except ValueError:
        if band := _BAND.match(level):
            side = -1 if band["below"] else 1 if band["above"] else 0
            return float(band["number"].replace(",", "")), side, _runs(level), level
    return math.inf, 1, _runs(level), level


def _runs(level: str) -> list[Any]:
    """Text and whole numbers in turn, so that "stage 2" comes before "stage 10"."""
    runs: list[Any] = _DIGITS.split(level)
    runs[1::2] = map(int, runs[1::2])
    return runs
