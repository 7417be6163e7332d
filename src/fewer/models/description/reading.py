"""How a raw cell becomes an encoded one, as tables that any format can look up.

The tables are made by asking `fewer.tables` how it reads each likely spelling, so they cannot
disagree with `predict`.
"""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from fewer.errors import InputError
from fewer.learners.unknowns import UNSEEN
from fewer.tables import Column, level_name
from fewer.tables.dates import days_since_1970
from fewer.tables.known import declared_dates, known_levels, known_numbers, label_key
from fewer.tables.labels import TRUTHS
from fewer.tables.numbers import EMPTY, EMPTY_AMONG_VALUES

Codes = dict[str, float | None]

_INFINITIES = ("inf", "+inf", "-inf", "infinity", "-infinity")
_INVISIBLE = "\u200b"  # With it, a text is spelt like no level, and still reads as before.


@dataclass(frozen=True)
class Reading:
    """None is an empty cell.

    A text without its outer spaces is sought in `exact`, and then in lower case in `loose`. If it
    is in neither, it is an unseen level, or else it must be a number or a date. A number among the
    keys of `replaced` becomes its value.
    """

    column: Column
    exact: Codes
    loose: Codes
    replaced: dict[float, float | None]


def reading_of(column: Column) -> Reading:
    if column.kind == "category":
        return _reading_of_levels(column)
    empties = {*EMPTY_AMONG_VALUES, *_spellings(column.missing)}
    if column.kind == "date":
        days = days_since_1970(declared_dates(column.missing, column.day_first))
        declared = dict.fromkeys(days.tolist())
        return Reading(column, {}, dict.fromkeys(sorted(map(str.lower, empties))), declared)
    replaced: dict[float, float | None] = dict.fromkeys((-math.inf, math.inf))
    replaced |= dict(zip(replaced, column.extremes, strict=False))
    replaced |= {key: None for key in map(label_key, column.missing) if isinstance(key, float)}
    words = sorted({*empties, *_INFINITIES, "true", "false"})
    numbers = dict(zip(words, known_numbers(words, column).tolist(), strict=True))
    with suppress(InputError):  # "yes" is a number only in a column of 0 and 1.
        words = list(filter(str.isalpha, TRUTHS))
        numbers |= zip(words, known_numbers(words, column).tolist(), strict=True)
    loose = {
        word.lower(): None if math.isnan(number) else replaced.get(number, number)
        for word, number in numbers.items()
    }
    return Reading(column, {}, loose, replaced)


def _reading_of_levels(column: Column) -> Reading:
    texts = sorted({*_spellings([*column.levels, *column.missing]), *EMPTY, "NA"} - set(TRUTHS))
    exact: Codes = {}
    loose: Codes = {}
    levels = set(column.levels)
    # "y" is read as the level "yes" only among texts that all say yes or no.
    groups = [texts, *([text] for text in sorted(_spellings(TRUTHS)))]
    for group in groups:
        exact |= _codes(group, group, column)
        lowered = [text.lower() for text in group]
        odd = [text + _INVISIBLE if text in levels else text for text in lowered]
        loose |= _codes(lowered, odd, column)
    exact = {text: code for text, code in exact.items() if code != loose[text.lower()]}
    return Reading(column, exact, {k: code for k, code in loose.items() if code != UNSEEN}, {})


def _codes(keys: list[str], texts: list[str], column: Column) -> Codes:
    codes = {"": None, **{level: float(code) for code, level in enumerate(column.levels)}}
    levels = known_levels(texts, column)
    return {key: codes.get(level, UNSEEN) for key, level in zip(keys, levels, strict=True)}


def _spellings(texts: Iterable[str]) -> set[str]:
    """The texts, and how a database or a spreadsheet might hold the same numbers and days."""
    found = set()
    for text in texts:
        found |= {text, " ".join(text.split())}
        if isinstance(key := label_key(text), float):
            numbers = level_name(key), repr(key), f"{key:.2f}", f"{key:02g}"
            found |= {own for own in numbers if label_key(own) == key}
        elif text[:4].isdigit() and label_key(midnight := f"{text} 00:00:00") == key:
            found.add(midnight)
    return found
