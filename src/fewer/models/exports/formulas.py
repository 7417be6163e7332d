"""Steps as formulas, for the formats that are text. Some steps get a name, and the rest nest."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import ClassVar, NamedTuple

from fewer.models.description.graph import Step, needed_for

_DEEPEST = 4  # SQLite's parser holds about 15 nested CASEs, and trees need their share.
_LONGEST = 2_000  # Characters. A workbook's formula holds 8,192.
_TERMS_IN_A_RUN = 50  # A run of terms is as deep as it is long, and databases stop at 1,000.


class Formula(NamedTuple):
    """`uses` has the places of the named steps in the text."""

    text: str
    uses: frozenset[int] = frozenset()
    depth: int = 0


class Language(ABC):
    repeats_arguments: ClassVar[frozenset[str]] = frozenset()  # Such steps are given only names.

    @abstractmethod
    def name(self, place: int) -> str:
        """How a formula refers to a named step."""

    @abstractmethod
    def number(self, number: float) -> str: ...

    @abstractmethod
    def special(self, step: Step, arguments: Sequence[str]) -> str:
        """A step that is not plain arithmetic."""

    def spell(self, step: Step, arguments: Sequence[str]) -> str:
        match step.op:
            case "constant":
                return self.number(step.data)
            case "sum":
                return self._sum(arguments, *step.data)
            case "exp" | "log":
                return f"{'EXP' if step.op == 'exp' else 'LN'}({arguments[0]})"
            case "product" | "divide" | "equal" | "at_most":
                sign = {"product": "*", "divide": "/", "equal": "=", "at_most": "<="}[step.op]
                return "(" + f" {sign} ".join(arguments) + ")"
        return self.special(step, arguments)

    def _sum(self, arguments: Sequence[str], constant: float, weights: Sequence[float]) -> str:
        terms = [
            (weight < 0, text if abs(weight) == 1 else f"{self.number(abs(weight))} * {text}")
            for text, weight in zip(arguments, weights, strict=True)
        ]
        if constant:
            terms.append((constant < 0, self.number(abs(constant))))
        return added(f"{'-' if is_negative else '+'} {text}" for is_negative, text in terms)

    def formulas(
        self, steps: Sequence[Step], results: Collection[int], named: Iterable[int] = ()
    ) -> Iterator[tuple[int, Formula]]:
        """In order, with their places: the results, `named`, and steps that cannot nest."""
        needed = needed_for(steps, results)
        named = {*results, *named, *self._needing_names(steps, needed)}
        mentions: dict[int, Formula] = {}
        for place in needed:
            step = steps[place]
            parts = [mentions[argument] for argument in step.arguments]
            formula = Formula(
                "" if step.op == "input" else self.spell(step, [part.text for part in parts]),
                frozenset().union(*(part.uses for part in parts)),
                max((part.depth + 1 for part in parts), default=0),
            )
            mentions[place] = formula
            if place in named or formula.depth >= _DEEPEST or len(formula.text) > _LONGEST:
                yield place, formula
                mentions[place] = Formula(self.name(place), frozenset({place}))

    def _needing_names(self, steps: Sequence[Step], needed: Sequence[int]) -> set[int]:
        uses = Counter(argument for place in needed for argument in steps[place].arguments)
        found = {place for place, count in uses.items() if count > 1}
        for place in needed:
            op, arguments, _, phase = steps[place]
            if op in ("input", "stand_in", "average"):
                found.add(place)
            repeats = op in self.repeats_arguments
            found.update(own for own in arguments if repeats or steps[own].phase != phase)
        return {place for place in found if steps[place].op != "constant"}


def added(signed_terms: Iterable[str]) -> str:
    """The sum, in brackets, of terms that each start with "+ " or "- "."""
    terms = list(signed_terms)
    if len(terms) > _TERMS_IN_A_RUN:
        starts = range(0, len(terms), _TERMS_IN_A_RUN)
        return added("+ " + added(terms[at : at + _TERMS_IN_A_RUN]) for at in starts)
    return f"({' '.join(terms).removeprefix('+ ')})"
