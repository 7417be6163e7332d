"""A file or a frame, as a typed table."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from fewer.errors import InputError
from fewer.tables.columns import Column, as_frame
from fewer.tables.names import Names, unique_names


def read_table(
    source: Any,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    missing: Any = (),
    categorical: Names = (),
    text: Names = (),
    needed: Names = (),
    like: Sequence[Column] = (),
) -> pd.DataFrame:
    """Read a table."""
    if not isinstance(source, str | os.PathLike):
        frame = as_frame(source).copy()
    elif not Path(source).is_file():
        raise InputError(f"There is no file {source}.")
    elif str(source).endswith(".parquet"):
        frame = pd.read_parquet(source)
    else:
        frame = pd.read_csv(source, na_values=["", "?", "NA"], keep_default_na=False).copy()
    frame.columns = unique_names(frame.columns)
    frame.attrs = {"notes": [], "warnings": [], "labels": {}, "units": {}}
    return frame
