"""What a format's reader is asked for, and what it hands on to be typed."""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

import pyarrow as pa

from fewer.arrays import Array
from fewer.tables.names import name_key

Cells: TypeAlias = pa.ChunkedArray | Array


@dataclass(frozen=True)
class Request:
    sheet: str | int | None = None
    encoding: str | None = None
    needed: frozenset[str] = frozenset()
    """The `name_key` of each column that the command needs."""
    predictors: frozenset[str] = frozenset()
    """The same for a model's columns, when the rows are to be predicted."""

    def keeps_empty_rows(self, names: list[str]) -> bool:
        """In a file of a model's columns alone, an empty row is a case with nothing known."""
        return bool(self.predictors) and self.predictors.issuperset(
            map(name_key, filter(None, names))
        )


@dataclass
class Raw:
    """Columns as the file stores them. The dicts and sets go by a column's position."""

    names: list[str]
    columns: list[Cells]
    separator: str = ""
    labels: dict[int, str] = field(default_factory=dict)
    units: dict[int, str] = field(default_factory=dict)
    value_labels: dict[int, dict[Any, str]] = field(default_factory=dict)
    categorical: set[int] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def text_column(texts: Any) -> pa.ChunkedArray:
    """Python texts as a column, with "" as an empty cell."""
    return pa.chunked_array([pa.array([text or None for text in texts], pa.large_string())])


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
