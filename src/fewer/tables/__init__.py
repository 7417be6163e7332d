"""Files to typed columns, and columns to arrays."""

from fewer.tables.columns import Column, as_frame, describe_columns, level_name
from fewer.tables.encoding import Encoded, encode
from fewer.tables.names import find_column, match_columns
from fewer.tables.reading import read_table
from fewer.tables.screening import screen_columns
from fewer.tables.writing import write_csv

__all__ = [
    "Column",
    "Encoded",
    "as_frame",
    "describe_columns",
    "encode",
    "find_column",
    "level_name",
    "match_columns",
    "read_table",
    "screen_columns",
    "write_csv",
]
