"""Groups of options that mean the same in every command that has them."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

AsJson = Annotated[
    bool, Parameter(name="--json", help="Print the result as JSON on standard output.")
]


def keywords(*groups: Any) -> dict[str, Any]:
    """The options that were given, as keywords of the Python functions."""
    given = (asdict(group).items() for group in groups if group is not None)
    return {name: value for items in given for name, value in items if value is not None}


@Parameter(name="*", group="Columns and rows")
@dataclass
class Scope:
    only: list[str] | None = None
    """Consider only these columns: names or patterns such as 'lab*', with commas between."""

    ignore: list[str] | None = None
    """Leave these columns out, such as those known only after the outcome."""

    keep: list[str] | None = None
    """Always include these columns, even ones that would be excluded."""

    allow: list[str] | None = None
    """Let these columns past the checks for ids and leaks, without forcing them in."""

    classes: Annotated[list[str] | None, Parameter(allow_leading_hyphen=True)] = None
    """Use only the rows of these classes."""

    group: str | None = None
    """A column, such as the patient, whose rows must stay in one fold; or none."""

    time: str | None = None
    """A column of dates or numbers: always learn from earlier rows and test on later ones."""

    coordinates: list[str] | None = None
    """Columns such as x,y: nearby rows then stay in one fold."""

    cost: Path | None = None
    """A table of prices (column, cost, and perhaps test): choose the cheapest set."""

    encoder: str | None = None
    """The model, by name or folder, that turns --text into numbers. By default DistilBERT."""


@Parameter(name="*", group="Method")
@dataclass
class Method:
    max_columns: int | None = None
    """Choose at most this many columns."""

    positive: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    """The class to detect. By default the one that names an event, else the rarer one."""

    protocol: str | None = None
    """default, bayes, coclust, rfecv, or a TOML file."""

    selectors: list[str] | None = None
    """Selectors to use in place of the protocol's, such as rfe,info-gain."""

    learners: list[str] | None = None
    """Learners to use in place of the protocol's, such as linear,forest."""

    folds: int | None = None
    """Folds of the cross-validation. By default 5."""

    repeats: int | None = None
    """Times to repeat the cross-validation on new folds."""

    cutoff: float | None = None
    """The probability from which a row is called positive."""

    min_sensitivity: float | None = None
    """Take the highest cut-off that finds this share of the positive rows."""


@Parameter(name="*", group="Method")
@dataclass
class Scoring:
    metric: str | None = None
    """auc, average-precision, accuracy, balanced-accuracy, mcc, f1, recall, log-loss or brier.
    For a number: r2, rmse or mae."""

    tolerance: float | None = None
    """How far below the best score is still as good. By default 0.005 of AUC, or its like."""


@Parameter(name="*", group="Running")
@dataclass
class Running:
    seed: int | None = None
    """The same seed gives the same result. By default 0."""

    jobs: int | None = None
    """Threads to use. By default one per core; the result is the same."""

    scheduler: str | None = None
    """The address of a Dask scheduler, to run on its cluster."""
