"""The labels of a target's classes, and the ways that options name them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fewer.arrays import Array
from fewer.options import as_list
from fewer.tables import find_column, level_name


def labels_of(column: pd.Series, cells: Array) -> tuple[Any, ...]:
    """The classes as the table had them: whole numbers, booleans, or else text."""
    firsts = column.iloc[np.unique(cells, return_index=True)[1]].tolist()
    if all(isinstance(label, bool | np.bool_) for label in firsts):
        return tuple(map(bool, firsts))
    if all(isinstance(label, int | float | np.number) for label in firsts):
        return tuple(map(int if all(label == int(label) for label in firsts) else float, firsts))
    return tuple(map(level_name, firsts))


def find_labels(given: Any, labels: Sequence[Any], what: str) -> list[int]:
    """The places of those that an option names, in its order."""
    names = [level_name(label) for label in labels]
    items = given if isinstance(given, list | tuple) else [given]
    # A label with a comma in it wins over being a list.
    parts = [part for item in items for part in ([item] if item in names else as_list(item))]
    return list(dict.fromkeys(names.index(find_column(level_name(p), names, what)) for p in parts))
