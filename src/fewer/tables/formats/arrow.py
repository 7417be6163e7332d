"""Whole columns at a time, in Arrow: the quick ways that clean cells take."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fewer.arrays import Array, Floats
from fewer.tables.columns import level_name
from fewer.tables.numbers import EMPTY_AMONG_VALUES
from fewer.tables.raw import Cells, text_column

_TEXT = (pa.string(), pa.large_string())
_EMPTY = pa.array(
    sorted({case(text) for text in EMPTY_AMONG_VALUES for case in (str, str.upper, str.title)})
)
CODE = re.compile(r"^\s*(0\d\d+|\d{19,})\s*$")
_EXACT = 2**53
_PROBE = 1000


def is_text(cells: Cells) -> bool:
    return isinstance(cells, pa.ChunkedArray) and cells.type in _TEXT


def as_text(cells: Cells) -> Any:
    if is_text(cells):
        return cells
    column = pa.chunked_array([cells]) if isinstance(cells, np.ndarray) else cells
    with suppress(pa.ArrowNotImplementedError):  # lists have no distinct values
        encoded = pc.dictionary_encode(column.combine_chunks())
        return text_column(map(level_name, encoded.dictionary.to_pylist())).take(encoded.indices)
    return text_column(map(level_name, column.to_pylist()))


def contains(cells: pa.ChunkedArray, mark: str) -> bool:
    return bool(pc.any(pc.match_substring(cells, mark)).as_py())


def sample_of_text(columns: Sequence[Cells]) -> list[str]:
    """Cells from all over the table."""
    texts: list[Any] = [cells for cells in columns if is_text(cells) and len(cells)]
    sample = []
    for cells in texts[:: len(texts) // 100 + 1]:
        rows = np.arange(0, min(len(cells), 10_000), min(len(cells), 10_000) // 50 + 1)
        sample += [text.strip() for text in cells[:10_000].take(rows).to_pylist() if text]
    return sample


def plain_numbers(cells: pa.ChunkedArray) -> tuple[Floats | None, list[str]]:
    """The numbers, if each cell is one or empty; and the words that stood in place of numbers."""
    if (numbers := _cast(cells, pa.float64())) is not None:
        return numbers.to_numpy(), []
    for part in (cells[:_PROBE], cells) if len(cells) > _PROBE else (cells,):
        trimmed = pc.utf8_trim_whitespace(part)
        is_void = pc.is_in(trimmed, _EMPTY)
        if (numbers := _cast(pc.if_else(is_void, None, trimmed), pa.float64())) is None:
            return None, []
    if numbers.null_count == len(cells):
        return None, []
    return numbers.to_numpy(), list(filter(None, trimmed.filter(is_void).unique().to_pylist()))


def cells_among(cells: pa.ChunkedArray, texts: list[str]) -> Array:
    return pc.is_in(pc.utf8_trim_whitespace(cells), pa.array(texts)).to_numpy()


def iso_dates(cells: pa.ChunkedArray) -> Array | None:
    moments = _cast(cells, pa.timestamp("us"))
    return None if moments is None else moments.to_numpy()


def are_codes(cells: pa.ChunkedArray, numbers: Floats) -> bool:
    """Whether whole numbers would lose something as numbers: the zeros of 007, or a 20th digit."""
    if not _are_whole(numbers):
        return False
    return bool(pc.any(pc.match_substring_regex(cells, CODE.pattern)).as_py())


def whole_if_possible(numbers: Array, cells: pa.ChunkedArray | None, missing: list[float]) -> Any:
    """Numbers without the declared codes, as integers if all are whole. `cells` is their text."""
    if (
        missing
        and (
            is_code := np.isin(
                numbers, np.array(missing, numbers.dtype if numbers.dtype.kind == "f" else None)
            )
        ).any()
    ):
        numbers = np.where(is_code, np.nan, numbers)
    if numbers.dtype != np.float64 or not _are_whole(numbers):
        return numbers
    is_void = np.isnan(numbers)
    filled = np.where(is_void, 0, numbers)
    if np.abs(filled).max() < _EXACT:
        whole = filled.astype(np.int64)
    elif cells is not None and (exact := _cast(cells, pa.int64())) is not None:
        whole = exact.fill_null(0).to_numpy()
    else:
        return numbers
    return pd.arrays.IntegerArray(whole, is_void) if is_void.any() else whole


def stored_values(cells: Cells, missing: list[float]) -> Any:
    """A column that its format has typed."""
    if isinstance(cells, np.ndarray):
        return whole_if_possible(cells, None, missing)
    kind = cells.type
    if pa.types.is_integer(kind):
        return whole_if_possible(cells.to_numpy(), cells, missing)
    if pa.types.is_floating(kind):
        return whole_if_possible(cells.to_numpy(), None, missing)
    if pa.types.is_decimal(kind) or pa.types.is_null(kind):
        return whole_if_possible(
            cells.cast(pa.string()).cast(pa.float64()).to_numpy(), None, missing
        )
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return cells.cast(pa.timestamp("us"), safe=False).to_numpy()
    if pa.types.is_time(kind):
        ticks = cells.cast(pa.time64("us"), safe=False).cast(pa.int64())
        return ticks.cast(pa.duration("us")).to_numpy()
    if pa.types.is_boolean(kind) and cells.null_count:
        return pd.array(cells.to_pylist(), dtype="boolean")
    if pa.types.is_boolean(kind) or pa.types.is_duration(kind):
        return cells.to_numpy()
    return pd.array(as_text(cells), dtype="str")


def _are_whole(numbers: Floats) -> bool:
    if len(numbers) == 0 or float(numbers[0]) % 1 > 0:
        return False
    return (
        not (np.rint(numbers) != numbers)[~np.isnan(numbers)].any() and not np.isnan(numbers).all()
    )


def _cast(cells: pa.ChunkedArray, kind: pa.DataType) -> Any:
    """The cast, or None. One that fails is slow, so the first cells are tried first."""
    try:
        if len(cells) > _PROBE:
            cells[:_PROBE].cast(kind)
        return cells.cast(kind)
    except pa.ArrowInvalid:
        return None
