"""The options that say how to read a table, shared by every command."""

import sys
from dataclasses import asdict, dataclass
from typing import Annotated, Any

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

    def keywords(self) -> dict[str, Any]:
        """The options that were given, as keywords of `read_table`."""
        return {name: value for name, value in asdict(self).items() if value is not None}


def warn_of_guesses(attrs: dict[Any, Any]) -> None:
    """Print what the reader had to guess or skip, from a table's `attrs`."""
    for warning in attrs.get("warnings", ()):
        print(f"fewer: warning: {warning}", file=sys.stderr)
