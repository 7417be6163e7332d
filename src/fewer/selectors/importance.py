"""Columns by their importance in a model of all of them."""

from typing import Any

import numpy as np

from fewer.arrays import Floats
from fewer.data.training import Fitted, Subset, TrainingSet
from fewer.errors import unknown
from fewer.learners.base import Learner
from fewer.learners.trees.forest import Forest
from fewer.selectors.ties import CoarseRanker

_SHUFFLE_FOLDS = 3


class Importance(CoarseRanker):
    """Rank by one model's importances. `learner` is a name or an estimator; None is the forest.

    `kind` is "own" (impurity for trees, weights for linear models) or "permutation". A learner
    without importances of its own gets permutation importance. Of a list of learners, the best
    by cross-validation is used.
    """

    def __init__(
        self,
        learner: Any = None,
        size: int | None = None,
        *,
        kind: str = "own",
        outcome: str | None = None,
        random_state: Any = 0,
    ) -> None:
        self.learner = learner
        self.size = size
        self.kind = kind
        self.outcome = outcome
        self.random_state = random_state

    def column_scores(self, train: TrainingSet) -> Floats:
        learner = self._learner(train)
        fitted = learner.learn(train, train.all_columns)
        return importance_in(fitted, learner, train, train.all_columns, self.kind)


def importance_in(
    fitted: Fitted, learner: Learner, train: TrainingSet, columns: Subset, kind: str
) -> Floats:
    """A weight per column of a model that `learner` fitted on `train`."""
    if kind not in ("own", "permutation"):
        raise unknown("kind of importance", kind, ("own", "permutation"))
    if kind == "own" and (own := fitted.importance) is not None:
        return own
    # A tree's left-out rows are not new to it if they depend on the rows that it drew.
    if isinstance(learner, Forest) and learner.bootstrap and not train.data.rule.dependent:
        return learner.shuffled_importance(train, columns, fitted)  # type: ignore[arg-type]
    return _held_out_losses(learner, train, columns)


def _held_out_losses(learner: Learner, train: TrainingSet, columns: Subset) -> Floats:
    """The rise in error on held-out rows when each column is shuffled."""
    metric = train.outcome.metrics(("brier", "rmse"))[0]
    rng, losses = np.random.default_rng(train.seed), np.zeros(len(columns))
    folds = train.splits(_SHUFFLE_FOLDS)
    for part, test in folds:
        fitted, values = learner.learn(part, columns), train.data.cells(columns, test)
        observed = train.data.outcome.take(test)
        losses -= observed.score(metric, fitted.predict(values))
        for place, cells in enumerate(values):
            intact = cells.copy()
            rng.shuffle(cells)
            losses[place] += observed.score(metric, fitted.predict(values))
            cells[:] = intact
    return losses / max(len(folds), 1)
