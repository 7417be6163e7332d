"""What commands print: results on standard output, and all else on standard error."""

import sys
from collections.abc import Iterable


def tell(lines: Iterable[str], prefix: str = "") -> None:
    for line in lines:
        print(prefix + line, file=sys.stderr)


def warn(lines: Iterable[str]) -> None:
    tell(lines, "Warning: ")
