"""Boruta: keep every column that matters more to a forest than shuffled copies do."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import bdtr

from fewer.data.cycles import with_dates_at_their_best
from fewer.data.training import Binned, TrainingSet
from fewer.learners.trees.forest import Forest
from fewer.selectors.base import Selector
from fewer.selectors.path import OWN, Path, Place, as_subset
from fewer.selectors.ties import by_association

_FEWEST_SHADOWS = 5


class Boruta(Selector):
    """Kursa and Rudnicki's test, at level `alpha` over all columns. Its own rule: the confirmed.

    Confirmed columns rank first, then undecided ones, then the rejected by how long they lasted.
    `scores_` is the mean importance, as a multiple of the best shuffled copy's.
    """

    def __init__(
        self,
        size: int | None = None,
        *,
        n_estimators: int = 100,
        max_depth: int | None = 5,
        max_rounds: int = 100,
        alpha: float = 0.05,
        outcome: str | None = None,
        random_state: Any = 0,
    ) -> None:
        self.size = size
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.max_rounds = max_rounds
        self.alpha = alpha
        self.outcome = outcome
        self.random_state = random_state

    def has_own_rule(self) -> bool:
        return True

    def path(self, train: TrainingSet, places: Sequence[Place]) -> Path:
        train = with_dates_at_their_best(train)
        binned, rng = train.binned(train.all_columns), np.random.default_rng(train.seed)
        width = len(binned.bins)
        hits, rounds, ratios = np.zeros(width, int), np.zeros(width, int), np.zeros(width)
        verdicts = np.zeros(width, int)
        forest = Forest(self.n_estimators, max_depth=self.max_depth, max_features="sqrt")
        for done in range(1, self.max_rounds + 1):
            live = np.flatnonzero(verdicts >= 0)
            # Shadows of all columns, not only the live ones: those are the luckiest of the noise.
            shadows = np.resize(rng.permutation(width), max(width, _FEWEST_SHADOWS))
            taken = np.r_[live, shadows]
            both = Binned(binned.bins[taken], binned.edges[taken], binned.is_category[taken])
            both.bins[len(live) :] = both.bins[len(live) :, rng.permutation(len(train.rows))]
            importance = forest.grow(both, train, int(rng.integers(2**31))).importance
            own, bar = importance[: len(live)], importance[len(live) :].max()
            hits[live] += own > bar
            rounds[live] += 1
            ratios[live] += own / max(bar, 1e-6)
            undecided, level = verdicts == 0, self.alpha / width
            verdicts[undecided & (bdtr(np.maximum(done - hits, 0), done, 0.5) < level)] = 1
            verdicts[undecided & (bdtr(hits, done, 0.5) < level)] = -1
            if verdicts.all():
                break
        scores = ratios / rounds
        ranking = np.lexsort((np.argsort(by_association(train)), -scores, -rounds, -verdicts))
        return Path(ranking, {OWN: as_subset(ranking[: max((verdicts > 0).sum(), 1)])}, scores)
