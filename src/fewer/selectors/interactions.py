"""A search for columns that only predict together."""

from collections.abc import Sequence

import numpy as np

from fewer.arrays import Floats, Ints
from fewer.data.cycles import with_dates_at_their_best
from fewer.data.terms import spline_terms
from fewer.data.training import Subset, TrainingSet
from fewer.jit import summing_kernel
from fewer.selectors.base import Preset, Selector
from fewer.selectors.censoring import exposures_of
from fewer.selectors.path import Path, Place, as_subset, best_first
from fewer.selectors.relieff import offer, relief_scores

_MAX_ROWS = 2_000
_NARROWING = (60, 20)
_FOLDS = 4
_NEIGHBOURS = 12
_MAX_QUERIES = 200  # Per fold.


class Interactions(Selector):
    """ReliefF narrows the columns to 20; then, in turn, the one that neighbours miss least goes.

    Both steps see columns jointly, so they find what no column shows alone, as in exclusive or.
    Unlike importance in trees, the second step is not misled by redundant columns.

    Parameters
    ----------
    size
        How many columns to keep. None leaves it to the selector's own rule or, if it has none, to
        cross-validation.
    outcome
        "classes", "ordered", "number" or "count". With None, `y`'s type, the learner or the metric
        settles it. Otherwise text and a few whole numbers are classes.
    random_state
        The seed of every random draw.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from fewer.selectors import Interactions
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> Interactions(size=2).fit(X, y).get_feature_names_out().tolist()
    ['petal length (cm)', 'petal width (cm)']
    """

    takes_weights = True
    presets = (Preset("interactions", "a search for interactions"),)

    def shortcut(self, n_rows: int, n_columns: int) -> str | None:
        if n_rows <= _MAX_ROWS:
            return None
        return f"In each fold, the search for interactions used up to {_MAX_ROWS:,} rows."

    def path(self, train: TrainingSet, places: Sequence[Place]) -> Path:
        train = with_dates_at_their_best(train.sample(_MAX_ROWS))
        ranking, width = np.array(train.all_columns), len(train.all_columns)
        for narrower in _NARROWING:
            if width > narrower:
                columns = as_subset(ranking[:width])
                ranking[:width] = np.array(columns)[best_first(relief_scores(train, columns))]
                width = narrower
        pool = as_subset(ranking[:width])
        ranking[:width] = np.array(pool)[_backwards(train, pool)]
        return Path(ranking)


def _backwards(train: TrainingSet, pool: Subset) -> list[int]:
    """Places in the pool, the last to go first."""
    points, is_category = _coordinates(train, pool), train.data.is_category[list(pool)]
    outcomes, weights = train.outcome.responses(), train.outcome.row_weights
    if (exposures := exposures_of(train)) is not None:
        outcomes = np.column_stack([outcomes, exposures])
    folds = []
    for part, test in train.splits(_FOLDS):
        queries = test[:: len(test) // _MAX_QUERIES + 1]
        folds.append((train.rows.searchsorted(part.rows), train.rows.searchsorted(queries)))
    members, gone = list(range(len(pool))), []
    while len(members) > 1:
        sums = np.zeros((len(members), 2, outcomes.shape[1]))
        for known, asked in folds:
            own = points[members]
            sides = own.take(known, axis=1), own.take(asked, axis=1)
            observed = outcomes[known], outcomes[asked], weights[known], weights[asked]
            _add_losses(*sides, *observed, is_category[members], sums)
        errors, products = sums[:, 0], sums[:, 1]
        losses = errors.sum(axis=1)
        if exposures is not None:  # As in ReliefF, errors would point to what drives censoring.
            losses = -products[:, 0] / np.maximum(products[:, 1], 1e-300)
        # While there are many, the two least missed go together.
        n_going = 2 if len(members) > 12 else 1
        for place in sorted(np.argsort(losses, kind="stable")[:n_going], reverse=True):
            gone.append(members.pop(place))
    return members + gone[::-1]


def _coordinates(train: TrainingSet, pool: Subset) -> Floats:
    """A category's codes, and numbers standardised with their far tails held in."""
    terms, values = spline_terms(train).of(pool), train.values(pool)
    firsts = terms.expand(values)[np.searchsorted(terms.column, np.arange(len(pool)))]
    firsts /= np.maximum(firsts.std(axis=1, keepdims=True), 1e-9)
    is_category = train.data.is_category[list(pool), None]
    return np.where(is_category, np.nan_to_num(values, nan=-1), firsts).astype(np.float32)


@summing_kernel
def _add_losses(
    known: Floats,
    asked: Floats,
    known_outcomes: Floats,
    asked_outcomes: Floats,
    known_weights: Floats,
    asked_weights: Floats,
    is_category: Ints,
    sums: Floats,
) -> None:
    """For each column left out, compare the nearest known rows' mean outcome with a row's own.

    `sums` gets, by column and output, their squared differences and their products.
    """
    width, n_known = known.shape
    k = min(_NEIGHBOURS, n_known)
    gaps, total = np.empty((width, n_known), np.float32), np.empty(n_known, np.float32)
    order, distances = np.empty(n_known, np.intp), np.empty(k, np.float32)
    nearest = np.zeros(k, np.intp)  # A distance that is not finite fills no place.
    for query in range(asked.shape[1]):
        total[:] = 0
        for column in range(width):
            cells, own, out = known[column], asked[column, query], gaps[column]
            for row in range(n_known):
                gap = (cells[row] - own) ** 2
                out[row] = gap = (
                    min(gap, np.float32(1)) * np.float32(2) if is_category[column] else gap
                )
                total[row] += gap
        for column in range(width):
            out, bar = gaps[column], np.float32(np.inf)
            if column:  # The last neighbours are still near, so few other rows need a look.
                bar = np.float32(0)
                for row in nearest:
                    bar = max(bar, total[row] - out[row])
            count = 0
            for row in range(n_known):
                order[count] = row
                count += total[row] - out[row] <= bar
            distances[:] = np.inf
            for row in order[:count]:
                if total[row] - out[row] < distances[k - 1]:
                    offer(nearest, distances, row, total[row] - out[row])
            for output in range(asked_outcomes.shape[1]):
                total_outcome = total_weight = 0.0
                for row in nearest:
                    total_outcome += known_weights[row] * known_outcomes[row, output]
                    total_weight += known_weights[row]
                mean, observed = total_outcome / total_weight, asked_outcomes[query, output]
                sums[column, 0, output] += asked_weights[query] * (mean - observed) ** 2
                sums[column, 1, output] += asked_weights[query] * mean * observed
