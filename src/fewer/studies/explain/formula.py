"""A linear model as a formula in the table's own units, from which its predictions follow."""

from typing import Any

import numpy as np

from fewer.arrays import Floats, Ints
from fewer.data.cycles import CYCLES, SEASON, TIME_OF_DAY, TREND, WEEKDAY, position_in
from fewer.data.terms import IS_EMPTY, named_extremes
from fewer.learners.fitted import expanded
from fewer.learners.unknowns import UNSEEN
from fewer.models.model import Model
from fewer.studies.explain.writers import Row, Writer, plain, writer_for
from fewer.tables import level_name

_STEP_WORDS = {WEEKDAY: "on a {}", SEASON: "in {}", TIME_OF_DAY: "in the hour from {}"}
_EMPTY, _OTHER = "when empty", "for any other value"


def formula(model: Model) -> dict[str, Any]:
    """The terms of a sum, and the steps from that sum to an answer.

    `weight` is exact, and `printed` has as many digits as a reader needs.
    """
    writer = writer_for(model)
    places = sorted(range(len(model.inputs)), key=lambda place: model.inputs[place].name)
    columns = [_ColumnTerms(writer, place) for place in places]
    intercept = writer.factor * writer.fitted.intercept[0] + sum(column.base for column in columns)
    return {
        "intercept": float(intercept),
        "printed_intercept": writer.printed(intercept),
        "terms": [row for column in columns for row in column.rows()],
        "has_dates": any(column.kind == "date" for column in model.inputs),
        "text": list(model.text),
        **writer.steps(),
        "example": _example(writer, columns, intercept),
    }


class _ColumnTerms:
    """One column's rows of the formula. `base` is what the column leaves in the intercept.

    A category's commonest level, and a cycle's commonest step, are the reference, with weight 0.
    """

    def __init__(self, writer: Writer, place: int) -> None:
        self.writer, self.place, self.column = writer, place, writer.model.inputs[place]
        self.terms = terms = writer.fitted.terms
        self.own = terms.column == place
        self.per_unit = writer.weights / terms.scale
        self.base = -self.per_unit[self.own] @ terms.centre[self.own]
        self.ramp = int(self.own.argmax())  # A number's or a date's first term.
        self.origin = 0.0
        if self.column.kind == "date":
            self.origin = np.floor(self.column.low or 0)
            self.base += self.per_unit[self.ramp] * self.origin
        self.references = {}
        for cycle in np.unique(terms.cycle[self.own & (terms.kind >= 0)]).tolist():
            marks = self._marks(cycle)
            self.references[cycle] = reference = marks[terms.centre[marks].argmax()]
            self.base += self.per_unit[reference]

    def _marks(self, cycle: int) -> Ints:
        return np.flatnonzero(self.own & (self.terms.kind >= 0) & (self.terms.cycle == cycle))

    def added_by(self, cells: Any) -> Floats:
        """What each of these encoded cells adds to the intercept, by the model's own code."""
        writer = self.writer
        values = np.full((len(writer.model.inputs), len(cells)), np.nan)
        values[self.place] = cells
        design, unknown = expanded(self.terms, writer.fitted.unknowns, values)
        added = writer.weights[self.own] @ design[self.own] - self.base
        if unknown is not None:
            added += unknown[self.place] * writer.offsets[self.place]
        return np.where(np.abs(added) < 1e-6 * writer.tolerance, 0, added)

    def rows(self) -> list[Row]:
        if self.column.kind == "category":
            cases = [(f"if {level}", float(code)) for code, level in enumerate(self.column.levels)]
            rows, cases = [], [*cases, (_OTHER, UNSEEN)]
        else:
            cases = [(f"if {name}", cell) for cell, name in named_extremes(self.column).items()]
            rows = [self._slope_row(), *self._cycle_rows()]
        words, cells = zip(*cases, (_EMPTY, np.nan), strict=True)
        is_contrast = self.column.kind == "category"
        return rows + [
            self._row(term, weight, has_ratio=is_contrast)
            for term, weight in zip(words, self.added_by(cells), strict=True)
        ]

    def _slope_row(self) -> Row:
        terms, ramp = self.terms, self.ramp
        weight, unit = self.per_unit[ramp], self.column.unit or "unit"
        if self.column.kind == "date":
            unit = f"day since {_day(self.origin)}"
        ends = terms.low[ramp] - self.origin, terms.high[ramp] - self.origin
        low, high = (self.writer.printed(end, weight) for end in ends)
        return self._row(f"per {unit}, held between {low} and {high}", weight) | {
            "printed": self.writer.printed(weight, np.abs(ends).max()),
            "mean": float(terms.fill[ramp] - self.origin),
            "spread": float(terms.scale[ramp]),
            "step": self._round_step(),
        }

    def _round_step(self) -> float:
        """A power of ten near the column's spread, by which a ratio is easy to read."""
        step = 10.0 ** np.floor(np.log10(self.terms.scale[self.ramp]) + 0.3)
        return float(max(step, 1) if self._holds_whole_numbers() else step)

    def _holds_whole_numbers(self) -> bool:
        return all(float(end or 0).is_integer() for end in (self.column.low, self.column.high))

    def _cycle_rows(self) -> list[Row]:
        rows = []
        for cycle, reference in self.references.items():
            marks, steps = self._marks(cycle), CYCLES[cycle].steps
            weights = np.bincount(self.terms.kind[marks], self.per_unit[marks], len(steps))
            rows += [
                self._row(_STEP_WORDS[cycle].format(step), weight)
                for step, weight in zip(steps, weights - self.per_unit[reference], strict=True)
            ]
        return rows

    def _row(self, term: str, weight: float, has_ratio: bool = True) -> Row:
        row = {"column": self.column.name, "term": term, "weight": float(weight)}
        row |= {"printed": self.writer.printed(weight), "mean": None, "spread": None, "step": None}
        return row | self.writer.ratio(weight if has_ratio else None)

    def typical(self) -> tuple[float, str]:
        """A made-up cell, encoded and in words: the commonest level, or a round mean."""
        column, terms = self.column, self.terms
        if column.kind == "category":
            if TREND not in self.references:
                return np.nan, "(empty)"
            code = terms.kind[self.references[TREND]]
            return float(code), column.levels[code]
        mean = float(terms.fill[self.ramp])
        if column.kind == "date":
            day = np.floor(mean)
            weekday = CYCLES[WEEKDAY].steps[int(position_in(WEEKDAY, np.array([day]))[0])]
            return day, f"{_day(day)}, a {weekday}, at 00:00"
        decimals = 1 - int(np.floor(np.log10(terms.scale[self.ramp])))
        if self._holds_whole_numbers():
            decimals = min(decimals, 0)
        return round(mean, decimals), plain(round(mean, decimals))

    @property
    def was_always_filled(self) -> bool:
        return not (self.terms.kind[self.own] == IS_EMPTY).any()


def _example(writer: Writer, columns: list[_ColumnTerms], intercept: float) -> Row:
    """A row of typical cells. One is of a kind that training never had, so that it is no one's."""
    cells = {column: column.typical() for column in columns}
    weakest_first = sorted(columns, key=lambda column: writer.fitted.importance[column.place])
    filled = [column for column in weakest_first if column.was_always_filled]
    categories = [column for column in weakest_first if column.column.kind == "category"]
    if filled and len(columns) > 1:
        cells[filled[0]] = np.nan, "(empty)"
    elif categories:
        cells[categories[0]] = UNSEEN, "(any other value)"
    values, rows, total = np.empty((len(columns), 1)), [], intercept
    for column, (cell, words) in cells.items():
        values[column.place], added = cell, column.added_by([cell])[0]
        rows.append({"column": column.column.name, "cell": words, "adds": writer.printed(added)})
        total += added
    return {"cells": rows, "sum": writer.printed(total), **writer.answer(values)}


def _day(days: float) -> str:
    return level_name(np.datetime64(int(days), "D"))
