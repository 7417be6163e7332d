"""Finding the column that names repeated subjects, when no one has said which it is."""

import re
from collections.abc import Collection
from functools import cache

import numpy as np
import pandas as pd

from fewer.arrays import Array, Ints
from fewer.tables.screening import ends_in_id

_SUBJECT_NAME = re.compile(
    r"(?i)(?P<noun>subject|subj|patient|pat|participant|person|individual|animal|customer|user"
    r"|speaker|household|donor)(?:[\W_]?(?:id|no|nr|num|number|code|name))?|id|pid|mrn|usubjid"
)
_FEWEST_SUBJECTS = 10
_COLUMNS_COMPARED, _ROWS_COMPARED = 50, 100_000
# A value with this share of the rows, and so many times the usual count, stands for "no one".
_NO_ONE_SHARE, _NO_ONE_TIMES = 0.2, 10
# What sets subjects apart must be this much of a column's variance, and this many times chance.
_OWN_SHARE, _OWN_TIMES = 0.05, 4


def subject_column(rows: pd.DataFrame, predictors: list[str], target: Array) -> str | None:
    """The column that plainly names repeated subjects, by its name or by how alike their rows are.

    Of several, the one with the fewest subjects: the others are then likely to lie within it.
    """
    rows = pd.DataFrame(rows).iloc[:_ROWS_COMPARED]  # Without attrs, which pandas would copy.
    kinds = {name: dtype.kind for name, dtype in rows.dtypes.items()}
    offered, found = set(predictors), []
    numbers = {name for name in predictors if kinds[name] in "iuf"}
    # One column more than is compared, as each candidate is then left out.
    offered_ranks = cache(lambda: _ranks(rows, offered, _COLUMNS_COMPARED + 1))
    for name, kind in kinds.items():
        named, is_id = _SUBJECT_NAME.fullmatch(name), ends_in_id(name)
        if not (named or is_id or (kind == "O" and name in offered)):
            continue
        if kind == "M" or (kind == "f" and (rows[name].dropna() % 1).any()):
            continue
        subjects = without_no_one(rows[name])
        sizes = subjects.value_counts()
        sizes = sizes[sizes > 0]
        if len(sizes) < _FEWEST_SUBJECTS or sizes.max() < 2:
            continue
        # Subjects outnumber each one's rows. A district or a diagnosis code does not.
        are_many = len(sizes) >= max(2 * _FEWEST_SUBJECTS, sizes.mean())
        if named and named["noun"] == name and kind in "iuf" and not are_many:
            # A few numbers under `household` or `person` may count them, not name them.
            ranks = _ranks(rows, numbers - {name})
            ranks[name] = pd.Series(target[: len(rows)]).rank(pct=True).to_numpy()
            is_subject = _differ_in_no_order(ranks, subjects)
        elif named or is_id:
            is_subject = bool(named) or are_many
        else:
            covers_most = sizes.sum() >= len(rows) / 2
            if not (are_many and covers_most):
                continue
            others = offered_ranks().drop(columns=name, errors="ignore")
            is_subject = _are_alike(others.iloc[:, :_COLUMNS_COMPARED], subjects)
        if is_subject:
            found.append((len(sizes), name))
    return min(found)[1] if found else None


def without_no_one(cells: pd.Series) -> pd.Series:
    """The cells, with a placeholder such as 0 or `not_applicable` made empty."""
    sizes = cells.value_counts()
    sizes = sizes[sizes > 0]
    limit = max(_NO_ONE_SHARE * len(cells), _NO_ONE_TIMES * sizes.median())
    return cells.mask(cells.isin(sizes.index[sizes > limit]))


def group_codes(cells: pd.Series) -> Ints:
    """A number per distinct value. Each empty cell is a group of its own."""
    codes = pd.factorize(cells)[0]
    return np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)


def _ranks(
    rows: pd.DataFrame, names: Collection[str], most: int = _COLUMNS_COMPARED
) -> pd.DataFrame:
    """Some columns' ranks. They are picked by their sums, so that names and order play no part."""
    table = rows[[name for name in rows if name in names]]
    labels = table.select_dtypes(exclude="number")
    table[labels.columns] = labels.apply(lambda cells: pd.factorize(cells)[0])
    table = table.astype(float)
    picked = np.argsort(np.modf(np.sqrt(table.abs().sum()))[0].to_numpy())[:most]
    return table.iloc[:, picked].rank(pct=True)


def _are_alike(ranks: pd.DataFrame, subjects: pd.Series) -> bool:
    """Whether most columns vary more between subjects than within them."""
    if ranks.shape[1] < 2:
        return False
    by_subject = ranks.groupby(subjects, observed=True)
    freedom = (by_subject.count() - 1).clip(lower=0)
    within = (by_subject.var() * freedom).sum() / freedom.sum()
    return bool((within / ranks[subjects.notna()].var()).median() < 0.5)


def _differ_in_no_order(ranks: pd.DataFrame, values: pd.Series) -> bool:
    """Whether any column's means jump about from value to value, where a count's would trend."""
    by_value = ranks.groupby(values)
    means, sizes = by_value.mean().fillna(0.5).to_numpy(), by_value.size().to_numpy()
    place = (sizes.cumsum() - sizes / 2) / sizes.sum()
    trend = np.vander(place, 4) @ np.polyfit(place, means, 3, w=np.sqrt(sizes))
    off_trend = sizes @ (means - trend) ** 2
    variance = ranks.var().to_numpy()
    by_chance = (len(sizes) - 4) * by_value.var().mean().to_numpy()
    return bool(
        (off_trend > np.maximum(_OWN_SHARE * variance * len(ranks), _OWN_TIMES * by_chance)).any()
    )
