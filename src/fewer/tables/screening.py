"""Columns that would mislead a study, found without looking at any target."""

import re
from collections.abc import Iterable, Mapping
from hashlib import blake2b
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from fewer.arrays import Floats
from fewer.tables.columns import Column, describe_columns
from fewer.tables.encoding import encode
from fewer.tables.limits import MAX_LEVELS

_ID_SUFFIX = re.compile(r"(?:[\W_](?i:id)|[a-z](?:ID|Id))$")
_IDENTIFIER = re.compile(
    r"(?:^|[\W_])(?i:id|identifier|uuid|mrn|(?:record|patient|subject|case|site|sample|row|user"
    r"|customer|person|participant)[\W_]?(?:id|no|nr|number))$|^(?i:id)[\W_]|^PID$"
)
_CONTACT_NAME = re.compile(
    r"(?i)(?:phone|barcode|(?<![a-z])(?:mobile|fax|tel|ssn|nhs|account))[\W_]?(?:no|nr|number|\d)?$"
)
# A rank is as free of ties as an id, but measures something.
_RANK_NAME = re.compile(
    r"(?:(?<![a-zA-Z])|(?<=[a-z])(?=[A-Z]))"
    r"(?i:rank(?:ed|ing)?|place|placing|position|standing|finish|seed|(?:per)?centile)s?(?![a-z])"
)
_DIGITS_OF_A_CONTACT = 7
_DIGITS_OF_A_CODE = 10
# With fewer values than this, all can differ by chance.
_FEWEST_FOR_ID = 10
# Where chance would give this many ties, it gives none once in 160,000 times.
_TIES_BEYOND_CHANCE = 12
_NEIGHBOURS = 8
_LARGEST_ID = 2.0**64
_WORDS_OF_FREE_TEXT = 4
_LETTERS_OF_FREE_TEXT = 40


class Exclusion(NamedTuple):
    """Why a column takes no part. `reason` is for people; logic goes by the other two."""

    cause: Literal["option", "role", "content", "copy", "recode", "leak"]
    reason: str
    copy_of: str | None = None


def reasons(excluded: Mapping[str, Exclusion]) -> dict[str, str]:
    return {name: excluded[name].reason for name in sorted(excluded)}


def screen_columns(
    frame: pd.DataFrame, keep: Iterable[str] = (), costs: Mapping[str, float] | None = None
) -> dict[str, Exclusion]:
    """The columns to leave out, each with its reason. Those in `keep` stay.

    Of exact copies the cheapest stays, and then the first by name.
    """
    kept = set(keep)
    columns = describe_columns(frame)
    values = encode(frame, columns).values
    excluded: dict[str, Exclusion] = {}
    originals: dict[object, str] = {}
    for at in sorted(
        range(len(columns)),
        key=lambda i: (
            columns[i].name not in kept,
            (costs or {}).get(columns[i].name, 0),
            columns[i].name,
        ),
    ):
        column = columns[at]
        if column.name not in kept and (fault := _fault(column, values[at])):
            excluded[column.name] = Exclusion("content", fault)
            continue
        content = column.kind, column.levels, blake2b(_comparable(values[at]).data).digest()
        original = originals.setdefault(content, column.name)
        if original != column.name and column.name not in kept:
            excluded[column.name] = Exclusion("copy", f"an exact copy of {original}", original)
    return dict(sorted(excluded.items()))


def _comparable(cells: Floats) -> Floats:
    """Equal cells as equal bytes, which -0.0 and 0.0 are not."""
    return cells + 0.0


def _fault(column: Column, cells: Floats) -> str | None:
    filled = cells[~np.isnan(cells)]
    if len(filled) == 0:
        return "empty: it holds no values"
    if len(filled) == len(cells) and filled.min() == filled.max():
        return "constant: every row has the same value"
    levels = len(column.levels)
    if is_free_text(column, len(filled)):
        return "free text: name it with --text to use what it says"
    if levels == len(filled) >= min(_FEWEST_FOR_ID, len(cells)) or (
        column.kind == "number" and _is_numeric_id(column.name, filled)
    ):
        return "an id: it tells the rows apart, but measures nothing"
    if levels > MAX_LEVELS or levels > max(2 * _FEWEST_FOR_ID, len(filled) / 2):
        return f"too many levels: {levels:,} different labels in {len(filled):,} rows"
    return None


def ends_in_id(name: str) -> bool:
    """As `visit_id` and `visitID` do, and `acid` does not."""
    return bool(_ID_SUFFIX.search(name))


def is_id_name(name: str) -> bool:
    return ends_in_id(name) or bool(_IDENTIFIER.search(name))


def is_free_text(column: Column, filled: int) -> bool:
    levels = column.levels
    if len(levels) < 3 or len(levels) <= min(filled / 5, MAX_LEVELS):
        return False
    sample = levels[:: len(levels) // 1000 + 1]
    words = np.mean([len(level.split()) for level in sample])
    # Chinese and Japanese put no spaces between words.
    letters = np.mean([len(level) + 2 * sum(c >= "\u3000" for c in level) for level in sample])
    is_varied = len(levels) > min(filled / 2, 5 * _FEWEST_FOR_ID)
    return is_varied and bool(words >= _WORDS_OF_FREE_TEXT or letters >= _LETTERS_OF_FREE_TEXT)


def _are_long_codes(name: str, distinct: Floats) -> bool:
    """Whether whole numbers are of one great length, as phone numbers are and amounts are not."""
    if distinct[0] < 10 ** (_DIGITS_OF_A_CONTACT - 1):
        return False
    if _CONTACT_NAME.search(name):
        return True
    first, last = str(int(distinct[0])), str(int(distinct[-1]))
    is_unix_time = last[0] == "1" and len(last) in (10, 13, 16, 19)
    is_rounded = np.mean(distinct % 10 == 0) > 0.5
    return len(first) == len(last) >= _DIGITS_OF_A_CODE and not (is_unix_time or is_rounded)


def _is_numeric_id(name: str, filled: Floats) -> bool:
    if filled[0] % 1 or np.abs(filled).max() > _LARGEST_ID or (filled != np.rint(filled)).any():
        return False
    distinct = np.unique(filled)
    ties = len(filled) - len(distinct)
    if is_id_name(name):
        return len(distinct) > max(2, len(filled) / 2)
    if _RANK_NAME.search(name):
        return False
    if len(distinct) > max(_FEWEST_FOR_ID, len(filled) / 2) and _are_long_codes(name, distinct):
        return True
    if ties == 0 and distinct[-1] - distinct[0] == len(distinct) - 1:
        counts_rows = len(filled) >= _FEWEST_FOR_ID / 2 and bool((filled == distinct).all())
        if counts_rows or len(filled) >= _FEWEST_FOR_ID:
            return True
    # Whole measurements that lie a mean gap g apart tie with a neighbour about once in 2g.
    gaps = (distinct[_NEIGHBOURS:] - distinct[:-_NEIGHBOURS]) / _NEIGHBOURS
    return bool(np.sum(0.5 / gaps) >= _TIES_BEYOND_CHANCE * (1 + ties))
