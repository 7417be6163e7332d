"""From a table to arrays: which rows and columns take part, and why the others do not."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from fewer.arrays import Floats, Ints
from fewer.data.training import Dataset
from fewer.errors import InputError, listing
from fewer.options import Names
from fewer.studies.prepare.asides import Asides, never_predictors, read_asides
from fewer.studies.prepare.costs import as_prices, read_prices
from fewer.studies.prepare.dependence import Roles, given_roles, row_rule
from fewer.studies.prepare.hints import follow_up_hints
from fewer.studies.prepare.leaks import find_leaks
from fewer.studies.prepare.subjects import subject_column
from fewer.studies.prepare.target import Target, read_target
from fewer.studies.settings import Settings
from fewer.tables import describe_columns, encode, match_columns, row_numbers, screen_columns
from fewer.tables.screening import Exclusion
from fewer.text import Encoder, embed_columns, resolve_encoder


@dataclass(frozen=True, eq=False)
class Prepared:
    """The arrays, and an account of what was done to the table.

    `with_leaks` is the same table before `leaks` were excluded. `suspects` are not excluded.
    """

    data: Dataset
    target: Target
    excluded: dict[str, Exclusion]
    notes: list[str]
    warnings: list[str]
    splitting: str
    text_of: dict[str, str]  # The text that each of an encoder's columns comes from.
    encoder: Encoder | None
    asides: Asides
    row_numbers: Ints  # Where the table had each row.
    leaks: dict[str, str] = field(default_factory=dict)
    suspects: dict[str, str] = field(default_factory=dict)
    with_leaks: "Prepared | None" = None

    @property
    def recodes(self) -> list[str]:
        return [name for name, why in self.excluded.items() if why.cause == "recode"]

    def without(self, left_out: Mapping[str, Exclusion]) -> "Prepared":
        others = tuple(
            at for at, column in enumerate(self.data.columns) if column.name not in left_out
        )
        excluded = dict(sorted({**self.excluded, **left_out}.items()))
        _require_columns(others, self.target.name, {**left_out, **excluded})
        return replace(self, data=self.data.of(others), excluded=excluded)


def prepare(
    frame: pd.DataFrame,
    name: str,
    settings: Settings,
    other_targets: Sequence[str] = (),
    category_levels: int = 0,
) -> Prepared:
    """Columns are sorted by their content, so that neither names nor order change anything.

    A column with at most `category_levels` distinct values is a category.
    """
    names = list(frame.columns)
    roles = given_roles(names, settings)
    if name in roles.reasons:
        raise InputError(f"{name!r} cannot be the target when {roles.reasons[name]}.")
    placed = np.isnan(roles.positions(frame)).sum(axis=0) == 0
    target = read_target(frame, name, settings, placed)
    warnings = [*target.warnings, *frame.attrs.get("warnings", ())]
    notes = [note for note in frame.attrs.get("notes", ()) if note not in warnings] + target.notes
    rows = frame if target.used.all() else frame[target.used]

    keep, texts = _matched(settings.keep, names, "--keep"), _matched(settings.text, names, "--text")
    allowed = keep | _matched(settings.allow, names, "--allow")
    excluded = left_out_by_options(names, settings.only, settings.ignore)
    excluded |= {column: Exclusion("role", why) for column, why in roles.reasons.items()}
    excluded |= never_predictors(names, settings)
    asides, targets = read_asides(rows, name, settings), [name, *other_targets, *target.roles]
    if settings.group is None:
        offered = sorted(set(names) - excluded.keys() - {*targets, *texts, *allowed})
        others = rows.drop(columns=list({*targets, *roles.reasons}))
        if subject := subject_column(others, offered, target.outcome.values):
            roles = replace(roles, group=subject, is_guessed=True)
            if subject not in allowed:
                excluded[subject] = Exclusion(
                    "role", "it names the subjects, whose rows are not split"
                )
            warnings.append(
                f"{subject!r} seems to name repeated subjects, so no row was predicted from its "
                "own subject's other rows. If it does not, use --group none."
            )
    excluded = {column: why for column, why in excluded.items() if column not in keep}
    excluded |= dict.fromkeys(other_targets, Exclusion("role", "it is another target"))
    excluded |= {column: Exclusion("role", why) for column, why in target.roles.items()}
    excluded.pop(name, None)
    for column, original in frame.attrs.get("repeated", {}).items():
        if original == name and column in names and column not in allowed:
            excluded.setdefault(column, Exclusion("recode", "it has the target's name"))
    predictors = rows[sorted(set(names) - excluded.keys() - {name})]

    encoder, text_of = None, {}
    if texts := {text for text in texts if text in predictors}:
        encoder = resolve_encoder(settings.encoder)
        predictors = embed_columns(predictors, sorted(texts), encoder)
        text_of = {new: new.rpartition("_v")[0] for new in predictors.columns if new not in frame}
        notes.append(
            f"The text in {listing(sorted(texts))} was turned into numbers by {encoder.name}."
        )
    prices = None if settings.cost is None else read_prices(settings.cost, names)
    costs = {column: price.cost for column, price in (prices or {}).items()}
    excluded |= screen_columns(predictors, allowed, costs)
    predictors = predictors[sorted(set(predictors.columns) - excluded.keys())]
    _require_columns(predictors.columns, name, excluded)
    as_they_are = settings.has_given_folds and settings.is_ungrouped
    rule, row_notes, row_warnings = row_rule(
        rows, roles, predictors, target.outcome.values, not as_they_are
    )

    if category_levels:
        coarse = predictors.columns[predictors.nunique() <= category_levels]
        predictors = predictors.astype(dict.fromkeys(coarse, "category"))
    columns = describe_columns(predictors)
    values = encode(predictors, columns).values
    order = _order_by_content(values)
    columns, values = [columns[at] for at in order], values[order]
    sources = [text_of.get(column.name, column.name) for column in columns]
    data = Dataset(
        values,
        columns,
        target.outcome,
        rule,
        kept=tuple(place for place, column in enumerate(columns) if column.name in keep),
        prices=None if prices is None else as_prices(prices, sources),
    )
    excluded = dict(sorted(excluded.items()))
    prepared = Prepared(
        data,
        target,
        excluded,
        notes + row_notes,
        warnings + row_warnings,
        _splitting(roles, settings, bool(row_notes)),
        text_of,
        encoder,
        asides,
        row_numbers(frame)[target.used],
    )
    prepared = _without_leaks(prepared, allowed)
    hints = follow_up_hints(rows, target, prepared.leaks)
    return replace(prepared, warnings=[*hints, *prepared.warnings])


def _splitting(roles: Roles, settings: Settings, has_copies: bool) -> str:
    if settings.has_given_folds:
        return "as given"
    return roles.splitting + (", with copies of a row in one fold" if has_copies else "")


def _order_by_content(values: Floats) -> list[int]:
    """By where each column rises from one row to the next, which no unit or rounding changes."""
    rises = [np.packbits(cells[1:] > cells[:-1]).tobytes() for cells in values]
    sizes = np.abs(np.fmax.reduce(values, axis=1)).tolist()
    gaps = [np.packbits(np.isnan(cells)).tobytes() for cells in values]
    return sorted(range(len(values)), key=lambda at: (rises[at], gaps[at], sizes[at]))


def _without_leaks(prepared: Prepared, allowed: Collection[str]) -> Prepared:
    columns = prepared.data.columns
    let_past = [at for at, column in enumerate(columns) if column.name in allowed]
    recodes, leaks, suspects = (
        {
            columns[at].name: found[at]
            for at in sorted(found, key=lambda at: columns[at].name)
            if columns[at].name not in prepared.text_of
        }
        for found in find_leaks(prepared.data, prepared.target.name, let_past)
    )
    if recodes:
        prepared = prepared.without(
            {name: Exclusion("recode", why) for name, why in recodes.items()}
        )
    if prepared.recodes:
        warning = f"Left out as the target written another way: {listing(prepared.recodes)}."
        warning += " --allow restores a column."
        prepared = replace(prepared, warnings=[warning, *prepared.warnings])
    if leaks:
        reasons = {name: Exclusion("leak", f"a leak: {why}") for name, why in leaks.items()}
        prepared = replace(prepared.without(reasons), leaks=leaks, with_leaks=prepared)
    return replace(prepared, suspects=suspects)


def _require_columns(
    columns: Sequence[object], target: str, excluded: Mapping[str, Exclusion]
) -> None:
    if not len(columns):
        reasons = "".join(
            f" {column!r}: {why.reason}." for column, why in list(excluded.items())[:5]
        )
        raise InputError(
            f"No column is left to predict {target!r} from.{reasons} --allow restores one."
        )


def _matched(patterns: Names, names: list[str], option: str) -> set[str]:
    return set() if patterns is None else set(match_columns(patterns, names, option))


def left_out_by_options(names: list[str], only: Names, ignore: Names) -> dict[str, Exclusion]:
    unwanted = set(names) - (_matched(only, names, "--only") or set(names))
    ignored = _matched(ignore, names, "--ignore")
    left_out = dict.fromkeys(unwanted, Exclusion("option", "it is not in --only"))
    return left_out | dict.fromkeys(ignored, Exclusion("option", "it is in --ignore"))
