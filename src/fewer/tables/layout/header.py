"""Finding the names of the columns among the first rows of a file or sheet."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise, takewhile, zip_longest
from statistics import median_low

from fewer.errors import InputError
from fewer.tables.dates import looks_like_date
from fewer.tables.names import name_key
from fewer.tables.numbers import is_empty, read_number

HEAD_ROWS = 200
_COLUMNS_LOOKED_AT = 60
_DATA_RUN = 3
_ROWS_THAT_SHOW_LEVELS = 20
_QUALTRICS_MARK = '{"ImportId"'
_SURVEYMONKEY_MARKS = ("Response", "Open-Ended Response")


@dataclass(frozen=True)
class Header:
    names: list[str]
    """Empty if the table has no header."""
    units: list[str]
    row: int
    """Where the table begins, from 0."""
    start: int
    """Where its data begin. They may lie above the names too."""
    holds_values: list[bool]
    """For the first columns: whether they hold numbers or dates."""
    labels: list[str] = field(default_factory=list)
    """What a row under the names says of each column, as a survey's questions do."""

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
        self.last_comment = self._last_leading_comment()

    def likeliest_header(self, is_unnamed: bool) -> int | None:
        above = self._rows_above_data()
        naming = [at for at in above if self._lead_of_words(at) > 0 and self._is_full(at, 0.5)]
        # A matrix may have no name above its row names, and then its row of classes is fuller.
        if len(naming) > 1 and self._holds_classes(naming[1]) and self._heads_matrix(naming[0]):
            return naming[0]
        if naming:
            return max(naming, key=self._merit)
        first = self._first_full_row()
        if is_unnamed and all(self.rows[first]):
            return None
        if self._names_columns(first):
            return first
        return None if is_unnamed else next(filter(self._is_late_header, self.used[:-1]), None)

    def could_be_header(self, at: int) -> bool:
        is_data = self._lead_of_words(at) < 0 or self._holds_classes(at)
        is_data = is_data and at != self._first_full_row()
        return not is_data and (self._is_full(at, 0.5) or at == self.used[0])

    def recurs(self, at: int, needed: frozenset[str]) -> bool:
        """Whether a needed name in this row is only a label that other rows have too."""
        places = [place for place, cell in enumerate(self.rows[at]) if name_key(cell) in needed]
        return any(self.rows[at][place] in self._others(at, place) for place in places)

    def header_at(self, at: int | None) -> Header:
        if at is None:
            start = self._first_data_row()
            return Header([], [], start, start, self.holds_values)
        names, top, start = [name.strip() for name in self.whole[at]], at, at + 1
        units: list[str] = []
        names[0] = names[0].removeprefix("# ")
        if self._is_late_header(at) and not self._names_columns(self._first_full_row()):
            return Header(names, units, at, self._first_data_row(), self.holds_values)
        has_line_above = at and self.fill[at - 1] > 1 and not self._is_comment(at - 1)
        if has_line_above and self._lead_of_words(at - 1) >= 0 and not all(names):
            names, top = _overlaid(names, self.whole[at - 1]), at - 1
        labels: list[str] = []
        if start < len(self.rows) - 1:
            below = [cell.strip() for cell in self.whole[start]]
            if self._holds_answer_kinds(start):
                names, start = _with_options(names, below), start + 1
            elif self._holds_labels(at):
                labels, start = below, start + 1
            elif self._continues_header(at) and not (
                self._heads_matrix(at) and self._holds_classes(start)
            ):
                if any(cell and not name for name, cell in zip(names, below, strict=False)):
                    names = _overlaid(below, names)
                else:
                    units = [cell.strip("()[]-") for cell in below]
                start += 1
        for machine_row in takewhile(self._is_machine_row, self._used_from(start)[:-1]):
            start = machine_row + 1
        return Header(names, units, top, start, self.holds_values, labels)

    def _holds_classes(self, at: int) -> bool:
        """Whether a row repeats a few words, as the diagnosis does in a matrix of samples."""
        return 0 < 2 * len(set(self.rows[at][1:]) - {""}) < self.fill[at] - 1

    def _heads_matrix(self, at: int) -> bool:
        row = self.rows[at]
        return not row[0] and len(set(row)) == len(row)

    def _used_from(self, start: int) -> list[int]:
        return [at for at in self.used if at >= start]

    def _holds_import_ids(self, at: int) -> bool:
        return any(cell.startswith(_QUALTRICS_MARK) for cell in self.rows[at])

    def _first_data_row(self) -> int:
        start = self._first_full_row()
        while start and self.fill[start - 1] > 1 and self._lead_of_words(start - 1) < 0:
            start -= 1
        return start

    def _is_late_header(self, at: int) -> bool:
        """Whether a row names every column, under rows of data that have no header."""
        row, columns = self.rows[at], sum(self.holds_values)
        if columns < 2 or self._lead_of_words(at) < columns or len(set(row)) < len(row):
            return False
        if not all(map(is_word, row)) or self._lead_of_words(self.used[-1]) > 0:
            return False
        above = [other for other in range(at) if self._lead_of_words(other) < -columns / 2]
        return len(above) >= _DATA_RUN and not any(
            row[place] in self._others(at, place) for place in range(len(row))
        )

    def _last_leading_comment(self) -> int:
        """The last of the rows that start with # above a row of names, as in cBioPortal; or -1."""
        rows = [at for at in self.used if self._is_full(at, 0.7)]
        marked = list(takewhile(lambda at: self.rows[at][0].startswith("#"), rows))
        if not marked or len(marked) == len(rows) or self.rows[marked[0]][0] == "#":
            return -1
        following = rows[len(marked)]
        if not all(is_word(cell) for cell in self.rows[following] if cell):
            return -1
        is_header = self._is_full(following, 1) and (len(marked) > 1 or any(self.holds_values))
        return marked[-1] if is_header else -1

    def _is_machine_row(self, at: int) -> bool:
        """Qualtrics' row of import ids, or a comment such as QIIME's row of types."""
        row = self.rows[at]
        is_comment = row[0].startswith("#") and is_word(row[0]) and self._lead_of_words(at) > 0
        return self._holds_import_ids(at) or (is_comment and self.fill[at] > 1)

    def _holds_answer_kinds(self, at: int) -> bool:
        """Whether a row is SurveyMonkey's second line, which is blank under the respondent's id."""
        row = self.rows[at]
        marks = [place for place, cell in enumerate(row) if cell in _SURVEYMONKEY_MARKS]
        recurs = any(row[place] in self._others(at, place) for place in marks)
        return bool(marks) and not recurs and (not row[0] or len(marks) > 1)

    def _holds_labels(self, at: int) -> bool:
        """Whether the row under the names describes the columns, as no row of data could."""
        row = self.rows[at + 1]
        if self._is_machine_row(at + 1):
            return False
        if any(map(self._holds_import_ids, self._used_from(at + 2)[:1])):
            return True
        if self._holds_classes(at + 1):
            return False
        if not all(is_word(cell) for name, cell in zip(self.rows[at], row, strict=True) if name):
            return False
        if self._continues_header(at) and max(len(cell.split()) for cell in row) < 4:
            return False  # units
        strangers = set()
        for place, cell in enumerate(row):
            others = self._others(at + 1, place)
            if cell in others:
                return False
            has_levels = others.total() >= _ROWS_THAT_SHOW_LEVELS and min(others.values()) > 1
            if cell and (self.holds_values[place] or has_levels):
                strangers.add(cell)
        return len(strangers) > 1

    def _lead_of_words(self, at: int) -> int:
        """Words less values, in the columns of values: positive in a header, negative in data."""
        cells = [c for c, holds in zip(self.rows[at], self.holds_values, strict=True) if holds]
        return sum(is_word(cell) - is_value(cell) for cell in cells)

    def _is_full(self, at: int, share: float) -> bool:
        return self.fill[at] >= share * self.usual_fill

    def _is_comment(self, at: int) -> bool:
        return at <= self.last_comment or self.rows[at][0].startswith(("# ", "##"))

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


def _with_options(questions: list[str], options: list[str]) -> list[str]:
    """A question that takes several columns is written above the first alone."""
    names, question = [], ""
    for name, option in zip_longest(questions, options, fillvalue=""):
        question = name or question
        names.append(name if option in ("", *_SURVEYMONKEY_MARKS) else f"{question} - {option}")
    return names


def _overlaid(names: list[str], fallback: list[str]) -> list[str]:
    return [name or other.strip() for name, other in zip_longest(names, fallback, fillvalue="")]
