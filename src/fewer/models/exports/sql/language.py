"""Numbers, texts and steps in the SQL that SQLite and DuckDB share."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache

from fewer.errors import InputError
from fewer.models.description.graph import Step
from fewer.models.exports.formulas import Language


def quoted(text: str, mark: str = "'") -> str:
    if "\0" in text:
        raise InputError(
            f"SQL cannot hold the null character in {text!r}. Remove it from the table, and run "
            "the study again."
        )
    return mark + text.replace(mark, 2 * mark) + mark


def identifier(name: str) -> str:
    return quoted(name, '"')


def literal(number: float | None) -> str:
    """With an exponent. Without one, SQLite may divide as integers, and DuckDB takes decimals."""
    if number is None:
        return "NULL"
    text = repr(number).replace("inf", "9e999")
    return text if "e" in text else f"{text.removesuffix('.0')}e0"


@lru_cache(maxsize=1 << 14)
def exact_literal(number: float) -> str:
    """For a limit. SQLite rounds twice, so a short form almost halfway to the next may miss."""
    if math.isinf(number):
        return literal(number)
    miss = abs(Fraction(repr(number)) - Fraction(number))
    return literal(number) if miss < 0.45 * math.ulp(number) else f"{number:.17e}"


def case(branches: Iterable[tuple[str, str]], otherwise: str, subject: str = "") -> str:
    whens = [f"WHEN {condition} THEN {value}" for condition, value in branches]
    if not whens:
        return otherwise
    return " ".join(filter(None, ["CASE", subject, *whens, f"ELSE {otherwise} END"]))


class Sql(Language):
    """The two name the greater of two numbers differently, so that is a CASE."""

    repeats_arguments = frozenset({"clip", "max", "lookup", "trees", "pick"})

    def name(self, place: int) -> str:
        return f"v{place}"

    def number(self, number: float) -> str:
        return exact_literal(number)

    def special(self, step: Step, arguments: Sequence[str]) -> str:
        first = arguments[0] if arguments else "turn"
        match step.op:
            case "lookup" | "stand_in":
                values = ["NULL" if own is None else self.number(own) for own in step.data]
                branches = [(str(at), own) for at, own in enumerate(values[:-1])]
                if set(values) == {"NULL"}:
                    return "CAST(NULL AS DOUBLE)"
                return case(branches, values[-1], first)
            case "average":
                return f"AVG({first})"
            case "max":
                branches = [
                    (" AND ".join(f"{own} >= {later}" for later in arguments[at + 1 :]), own)
                    for at, own in enumerate(arguments[:-1])
                ]
                return case(branches, arguments[-1])
            case "clip":
                bounds = zip("<>", step.data, strict=True)
                held = [(sign, self.number(end)) for sign, end in bounds if end is not None]
                return case([(f"{first} {sign} {end}", end) for sign, end in held], first)
            case "floor":
                return f"FLOOR({first})"
            case "if":
                return case([(first, arguments[1])], arguments[2])
            case "is_empty":
                return f"({first} IS NULL)"
            case "any":
                starts = range(0, len(arguments), 50)
                return f"(({') OR ('.join(' OR '.join(arguments[at : at + 50]) for at in starts)}))"
            case "first":
                return case([(own, str(at)) for at, own in enumerate(arguments)], "NULL")
            case "trees" | "pick":
                return ""  # They need columns of their own, so `query` spells them.
        raise NotImplementedError(step.op)
