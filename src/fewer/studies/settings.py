"""Every option of a study, as Python and the command line give them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, Self

from fewer.errors import InputError, unknown

Names = str | Sequence[str] | None  # A list, or one text with commas; patterns such as `swi*` work.

_WHOLE_NUMBERS = {"max_columns": 1, "repeats": 1, "seed": 0}
_SHARES = ("cutoff", "min_sensitivity")


@dataclass(frozen=True)
class Settings:
    """The manual's page on options says what each means. None takes the protocol's value."""

    text: Names = None
    encoder: str | None = None
    only: Names = None
    ignore: Names = None
    keep: Names = None
    allow: Names = None
    cost: Any = None
    max_columns: int | None = None
    classes: Any = None
    positive: Any = None
    group: str | None = None
    time: str | None = None
    coordinates: Names = None
    folds: Any = None
    repeats: int | None = None
    protocol: Any = "default"
    selectors: Any = None
    learners: Any = None
    metric: str | None = None
    tolerance: float | None = None
    cutoff: float | None = None
    min_sensitivity: float | None = None
    seed: int = 0
    jobs: int | None = None
    scheduler: str | None = None
    checkpoints: Any = None

    @classmethod
    def of(cls, options: dict[str, Any]) -> Self:
        """Settings from keywords, in which None means the default."""
        known = [field.name for field in fields(cls)]
        for name in options.keys() - known:
            raise unknown("option", name, known)
        return cls(**{name: value for name, value in options.items() if value is not None})

    @property
    def is_ungrouped(self) -> bool:
        """Whether the user vouches that the rows are independent."""
        return self.group is not None and str(self.group).lower() == "none"

    @property
    def has_given_folds(self) -> bool:
        return self.folds is not None and not isinstance(self.folds, Integral)

    def __post_init__(self) -> None:
        for name, least in _WHOLE_NUMBERS.items():
            self._require(name, Integral, least, 2**31 - 1, f"a whole number from {least}")
        for name in _SHARES:
            self._require(name, Real, 0, 1, "between 0 and 1")
        self._require("tolerance", Real, 0, float("inf"), "a number from 0")
        if isinstance(self.folds, Real | str):
            self._require("folds", Integral, 2, float("inf"), "a whole number from 2")
        if self.jobs == 0 or not isinstance(self.jobs, Integral | None):
            raise InputError("--jobs must be a number of threads, or -1 for one per core.")
        if self.cutoff is not None and self.min_sensitivity is not None:
            raise InputError("--cutoff and --min-sensitivity both set the cut-off. Give one.")

    def _require(self, name: str, kind: type, least: float, most: float, wanted: str) -> None:
        value: Any = getattr(self, name)
        if value is not None and not (isinstance(value, kind) and least <= value <= most):  # type: ignore[operator]
            raise InputError(f"--{name.replace('_', '-')} must be {wanted}, not {value!r}.")


def as_list(given: Any) -> list[Any]:
    """Items from a list, a text with commas, a list of such texts, or one object."""
    items = given if isinstance(given, list | tuple) else [] if given is None else [given]
    return [
        part
        for item in items
        for part in (
            filter(None, map(str.strip, item.split(","))) if isinstance(item, str) else [item]
        )
    ]
