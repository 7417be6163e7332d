"""CSV output that is safe to open in a spreadsheet."""

import os
import re
from typing import IO

import pandas as pd

from fewer.files import PathLike, replacing_file
from fewer.tables.columns import without_attrs

_FORMULA = re.compile(r"\s*[-+=@]|[\t\r]")
_HARMLESS = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?%?|[-+]+")


def write_csv(frame: pd.DataFrame, destination: PathLike | IO[str]) -> None:
    """Write UTF-8 without the index. Text that would run as a formula gets a leading `'`."""
    safe = without_attrs(frame).set_axis([_as_text(name) for name in frame.columns], axis=1)
    for at, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            cells = [_as_text(cell) for cell in safe.iloc[:, at].tolist()]
            safe.isetitem(at, pd.Series(cells, index=safe.index, dtype=object))
    if isinstance(destination, str | os.PathLike):
        with replacing_file(destination) as draft:
            safe.to_csv(draft, index=False, lineterminator="\n")
    else:
        safe.to_csv(destination, index=False, lineterminator="\n")


def _as_text(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    is_formula = _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell)
    # Before Python 3.13 a lone carriage return is written unquoted, and would start a new row.
    return "'" * bool(is_formula) + cell.replace("\r\n", "\n").replace("\r", "\n")
