"""Finding the names of the columns among the first rows of a file or sheet."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, zip_longest
from statistics import median_low

from fewer.errors import InputError
from fewer.tables.dates import looks_like_date
from fewer.tables.names import name_key
from fewer.tables.numbers import is_empty, read_number

HEAD_ROWS = 200
_COLUMNS_LOOKED_AT = 60
_DATA_RUN = 3


@dataclass(frozen=True)
class Header:
    names: list[str]
    """Empty if the table has no header."""
    units: list[str]
    row: int
    """Where the table begins, from 0."""
    start: int
    """Where its data begin."""
    holds_values: list[bool]
    """For the first columns: whether they hold numbers or dates."""

    def matches(self, needed: frozenset[str]) -> int:
        return len(needed.intersection(map(name_key, self.names))) if needed else 0


@lru_cache(maxsize=1 << 14)
def is_value(cell: str) -> bool:
    return bool(read_number(cell)) or looks_like_date(cell)


def is_word(cell: str) -> bool:
    return bool(cell) and not is_value(cell) and not is_empty(cell)


def find_header(rows: list[list[str]], needed: frozenset[str]) -> Header:
    """The row of names above the data; or the row that holds more of the needed names."""
    head = _Head(rows)
    # A command that asks for column_2 expects no header, which a few rows of text cannot show.
    is_unnamed = bool(needed) and all(re.fullmatch(r"column \d+", name) for name in needed)
    header = head.header_at(head.likeliest_header(is_unnamed))
    if (found := header.matches(needed)) < len(needed):
        for at in filter(head.could_be_header, head.used):
            matches = len(needed.intersection(map(name_key, rows[at])))
            if matches > found and (at == head.used[0] or not head.recurs(at, needed)):
                header, found = head.header_at(at), matches
    return header


class _Head:
    def __init__(self, rows: list[list[str]]) -> None:
        self.whole = rows
        width = min(max(map(len, rows), default=0), _COLUMNS_LOOKED_AT)
        self.rows = [
            [cell.strip() for cell in row[:width]] + [""] * (width - len(row)) for row in rows
        ]
        self.fill = [sum(map(bool, row)) for row in self.rows]
        self.used = [at for at, fill in enumerate(self.fill) if fill]
        if not self.used:
            raise InputError("It is empty.")
        # Titles and footnotes have fewer cells than this.
        fuller = [at for at in self.used if self.fill[at] > 1] or self.used
        lower = fuller[len(fuller) // 2 :] if 3 * len(fuller) > len(self.used) else self.used
        self.usual_fill = median_low(self.fill[at] for at in lower)
        self.holds_values = [
            sum(map(is_value, cells)) > sum(map(is_word, cells))
            for cells in zip(*(self.rows[at] for at in lower[-30:]), strict=True)
        ]

    def likeliest_header(self, is_unnamed: bool) -> int | None:
        above = self._rows_above_data()
        naming = [at for at in above if self._lead_of_words(at) > 0 and self._is_full(at, 0.5)]
        if naming:
            return max(naming, key=self._merit)
        first = self._first_full_row()
        if is_unnamed and all(self.rows[first]):
            return None
        return first if self._names_columns(first) else None

    def could_be_header(self, at: int) -> bool:
        is_data = self._lead_of_words(at) < 0 and at != self._first_full_row()
        return not is_data and (self._is_full(at, 0.5) or at == self.used[0])

    def recurs(self, at: int, needed: frozenset[str]) -> bool:
        """Whether a needed name in this row is only a label that other rows have too."""
        places = [place for place, cell in enumerate(self.rows[at]) if name_key(cell) in needed]
        return any(self.rows[at][place] in self._others(at, place) for place in places)

    def header_at(self, at: int | None) -> Header:
        if at is None:
            start = self._first_full_row()
            while start and self.fill[start - 1] > 1 and self._lead_of_words(start - 1) < 0:
                start -= 1
            return Header([], [], start, start, self.holds_values)
        names, units, top, start = [name.strip() for name in self.whole[at]], [], at, at + 1
        names[0] = names[0].removeprefix("# ")
        has_line_above = at and self.fill[at - 1] > 1 and not self._is_comment(at - 1)
        if has_line_above and self._lead_of_words(at - 1) >= 0 and not all(names):
            names, top = _overlaid(names, self.whole[at - 1]), at - 1
        if start < len(self.rows) - 1 and self._continues_header(at):
            below = [cell.strip() for cell in self.whole[start]]
            if any(cell and not name for name, cell in zip(names, below, strict=False)):
                names = _overlaid(below, names)
            else:
                units = [cell.strip("()[]-") for cell in below]
            start += 1
        return Header(names, units, top, start, self.holds_values)

    def _lead_of_words(self, at: int) -> int:
        """Words less values, in the columns of values: positive in a header, negative in data."""
        cells = [c for c, holds in zip(self.rows[at], self.holds_values, strict=True) if holds]
        return sum(is_word(cell) - is_value(cell) for cell in cells)

    def _is_full(self, at: int, share: float) -> bool:
        return self.fill[at] >= share * self.usual_fill

    def _is_comment(self, at: int) -> bool:
        return self.rows[at][0].startswith(("# ", "##"))

    def _merit(self, at: int) -> tuple[bool, int, int]:
        if self._is_comment(at):  # NumPy writes the names as the last comment
            return False, at, 0
        return True, self.fill[at], len(set(self.rows[at]))

    def _rows_above_data(self) -> list[int]:
        run = 0
        for count, at in enumerate(self.used):
            run = run + 1 if self._lead_of_words(at) < 0 and self._is_full(at, 0.7) else 0
            if run == _DATA_RUN:
                return self.used[:count]
        return self.used[:-1]

    def _first_full_row(self) -> int:
        full = (at for at in self.used if self._is_full(at, 0.7) and not self._is_comment(at))
        return next(full, self.used[0])

    def _others(self, at: int, place: int) -> Counter[str]:
        below = (row for row in self.rows[at + 1 :] if row != self.rows[at] or self.fill[at] < 3)
        return Counter(row[place] for row in below if row[place])

    def _names_columns(self, at: int) -> bool:
        """Whether a row that does not stand out as words over values is a header all the same."""
        row = self.rows[at]
        over_values = [cell for cell, holds in zip(row, self.holds_values, strict=True) if holds]
        if any(map(is_value, over_values)):
            later = self.used[self.used.index(at) + 1 :][:3]
            is_scale = _is_scale(row) and not any(_is_scale(self.rows[i]) for i in later)
            return is_scale or any(map(is_word, over_values))
        columns = [(cell, self._others(at, place)) for place, cell in enumerate(row)]
        repeating = [
            cell in others for cell, others in columns if 0 < 2 * len(others) <= others.total()
        ]
        return not (repeating and all(repeating))

    def _continues_header(self, at: int) -> bool:
        """Whether the next row holds units, or the second line of the names."""
        cells = list(zip(self.rows[at], self.rows[at + 1], self.holds_values, strict=True))
        over_values = [cell for _, cell, holds in cells if holds]
        over_labels = [cell for name, cell, holds in cells if name and cell and not holds]
        return (
            len(cells) > 1
            and not any(map(is_value, over_values))
            and 2 * sum(is_word(cell) or cell == "-" for cell in over_values)
            >= max(len(over_values), 1)
            and all(cell[0] in "([" or cell == "-" for cell in over_labels)
        )


def _is_scale(row: list[str]) -> bool:
    """Whether a row's numbers run as names do: years, 0 1 2, wavelengths or dates."""
    dates = [cell for cell in row if looks_like_date(cell)]
    numbers = [number.value(".") for number in map(read_number, row) if number]
    steps = [b - a for a, b in pairwise(numbers)]
    if not steps or not (min(steps) > 0 or max(steps) < 0):
        return len(set(dates)) > max(2, len(numbers))
    are_years = all(number % 1 == 0 and 1800 <= number <= 2100 for number in numbers)
    return are_years or len(numbers) >= 7 or (set(steps) == {1} and numbers[0] == 0)


def _overlaid(names: list[str], fallback: list[str]) -> list[str]:
    return [name or other.strip() for name, other in zip_longest(names, fallback, fillvalue="")]
