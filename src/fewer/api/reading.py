"""Reading the table that a function was given, with the options that all of them share."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from fewer.tables import Column, read_table

_READING_ONLY = ("sheet", "encoding", "missing", "categorical", "join")


def read_with(
    table: Any, options: dict[str, Any], needed: Iterable[Any] = (), like: Iterable[Column] = ()
) -> pd.DataFrame:
    """Read a path or a frame. The options that only concern reading are taken out of `options`."""
    given = {name: options.pop(name, None) for name in _READING_ONLY} | {
        "text": options.get("text")
    }
    return read_table(
        table,
        needed=[name for name in needed if isinstance(name, str)],
        like=tuple(like),
        **{name: value for name, value in given.items() if value is not None},
    )
