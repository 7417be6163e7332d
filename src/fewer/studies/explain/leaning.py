"""A model that leans on a date or on coordinates may hold only for the times and places it saw."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from fewer.data.training import Dataset
from fewer.studies.settings import Settings
from fewer.validation.blocks import spatial_blocks
from fewer.validation.folds import RowRule

_TIME_NAMES = {"year", "yr", "date", "timestamp"}
_BIRTH = re.compile(r"(?i)birth|born|(?<![a-z])dob(?![a-z])")
_AXES = (
    ("x", "y"),
    ("lon", "lat"),
    ("long", "lat"),
    ("lng", "lat"),
    ("longitude", "latitude"),
    ("east", "north"),
    ("easting", "northing"),
)
# A bare x and y may be anything, so beside other words they need one that says what they are.
_PLACE_WORDS = {"coord", "coords", "coordinate", "utm", "site", "plot", "pos", "loc", "location"}


class Leaning(NamedTuple):
    """The columns leaned on, and the rule that tests the study away from their known values."""

    way: Literal["time", "coordinates"]
    columns: tuple[str, ...]
    rule: RowRule


def leanings(data: Dataset, chosen: Collection[str], settings: Settings) -> list[Leaning]:
    """At most one of each way. `chosen` has the strongest column first."""
    if settings.time is not None:
        return []
    place_of = {column.name: at for at, column in enumerate(data.columns)}
    found = []
    if dates := [name for name in chosen if _is_time(name, data.columns[place_of[name]].kind)]:
        rule = replace(data.rule, times=data.values[place_of[dates[0]]])
        found.append(Leaning("time", (dates[0],), rule))
    numbers = [column.name for column in data.columns if column.kind == "number"]
    pairs = [pair for pair in _coordinate_pairs(numbers) if set(pair) & set(chosen)]
    if pairs and settings.coordinates is None:
        points = data.values[[place_of[name] for name in pairs[0]]].T
        points = np.where(np.isnan(points), np.nanmedian(points, axis=0), points)
        rule = RowRule(spatial_blocks(points, data.rule.groups).of_row)
        found.append(Leaning("coordinates", pairs[0], rule))
    return found


def _is_time(name: str, kind: str) -> bool:
    if kind == "date":
        return not _BIRTH.search(name)  # New rows are not born later than the known ones.
    return kind == "number" and name.casefold() in _TIME_NAMES


def _coordinate_pairs(names: list[str]) -> list[tuple[str, str]]:
    """Names that differ only in the axis that they name, as `pickup_lon` and `pickup_lat` do."""
    by_words = {
        tuple(word.casefold() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", name)): name
        for name in names
    }
    pairs = []
    for across, up in _AXES:
        for words, name in by_words.items():
            is_plain = across != "x" or len(words) == 1 or _PLACE_WORDS & set(words)
            twin = tuple(up if word == across else word for word in words)
            if across in words and is_plain and twin in by_words:
                pairs.append((name, by_words[twin]))
    return pairs
