"""The options that say how to read a table, shared by every command."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter


@Parameter(name="*", group="Reading the table")
@dataclass
class Reading:
    sheet: str | None = None
    """The sheet of a workbook, by name or by number from 1."""

    encoding: str | None = None
    """The encoding of a text file that is not UTF-8, UTF-16 or cp1252."""

    missing: Annotated[list[str] | None, Parameter(allow_leading_hyphen=True)] = None
    """Codes that mean an empty cell, such as -1,999."""

    categorical: list[str] | None = None
    """Columns whose numbers are codes: names or patterns, with commas between."""

    text: list[str] | None = None
    """Columns of free text, to be used for what they say."""

    join: Path | None = None
    """A second table, such as a sample sheet, to match on the ids that the two share."""
