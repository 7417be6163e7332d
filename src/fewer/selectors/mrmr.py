"""Minimum redundancy, maximum relevance."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fewer.data.cycles import with_dates_at_their_best
from fewer.data.training import TrainingSet
from fewer.measures.entropy import information
from fewer.selectors.base import Selector
from fewer.selectors.correlation import InertiaRatio
from fewer.selectors.path import Path, Place, best_first, largest_size


class MRMR(Selector):
    """Peng's rule on MDL cuts: information about the class, less the mean shared with members.

    Columns that tell nothing alone come last, by their inertia ratio.
    """

    def __init__(
        self, size: int | None = None, *, outcome: str | None = None, random_state: Any = 0
    ) -> None:
        self.size = size
        self.outcome = outcome
        self.random_state = random_state

    def path(self, train: TrainingSet, places: Sequence[Place]) -> Path:
        train = with_dates_at_their_best(train)
        levels, last = train.discrete().levels, largest_size(places, len(train.all_columns))
        relevance = information(levels, train.classes).gain
        pool = np.flatnonzero(relevance > 1e-12)
        levels, relevance, shared = levels[pool], relevance[pool], np.zeros(len(pool))
        ranking: list[int] = []
        while len(ranking) < min(last, len(pool)):
            newcomer = best_first(relevance - shared / max(len(ranking), 1))[0]
            ranking.append(pool[newcomer])
            relevance[newcomer] = -np.inf
            shared += information(levels, levels[newcomer]).gain
        if len(ranking) < last:
            rest = best_first(InertiaRatio().column_scores(train))
            ranking += rest[~np.isin(rest, pool)].tolist()
        return Path(np.array(ranking))
