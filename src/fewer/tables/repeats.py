"""Rows that are one record entered more than once."""

import numpy as np
import pandas as pd

from fewer.arrays import Ints
from fewer.tables.columns import describe_columns
from fewer.tables.encoding import encode
from fewer.tables.screening import is_free_text

_MATCHES_BY_CHANCE = 0.01
# A pattern this common is a kind of row, not one record entered again.
_COMMON_SHARE, _COMMON_COUNT = 0.05, 10


def repeated_rows(frame: pd.DataFrame) -> Ints | None:
    """A group per row, shared by rows too alike for chance; None if there are no such rows."""
    columns = describe_columns(frame)
    values = encode(frame, columns).values
    rows = len(frame)
    pattern = np.zeros(rows, dtype=np.int64)
    # Logarithms in whole millionths, so that their sum is the same in any order of columns.
    log_chance = np.zeros(rows, dtype=np.int64)
    has_text = np.zeros(rows, dtype=bool)
    for column, cells in zip(columns, values, strict=True):
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        pattern, patterns = pd.factorize(pattern * len(distinct) + codes)
        if len(patterns) == rows:
            return None
        share_of_others = np.maximum(np.bincount(codes) - 1, 1) / (rows - 1)
        log_chance += np.rint(1e6 * np.log(share_of_others)).astype(np.int64)[codes]
        if is_free_text(column, int(np.count_nonzero(~np.isnan(cells)))):
            has_text |= ~np.isnan(cells)
    copies = np.bincount(pattern)[pattern]
    is_unlikely = (rows - 1) * np.exp(log_chance / 1e6) < _MATCHES_BY_CHANCE
    is_rare = copies <= max(_COMMON_COUNT, _COMMON_SHARE * rows)
    is_repeat = (copies > 1) & (has_text | (is_unlikely & is_rare))
    if not is_repeat.any():
        return None
    return pd.factorize(np.where(is_repeat, pattern, rows + np.arange(rows)))[0]
