"""Hall's correlation-based selection: columns close to the class, and far from each other."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fewer.arrays import Floats, Ints
from fewer.data.cycles import with_dates_at_their_best
from fewer.data.training import Subset, TrainingSet
from fewer.measures.entropy import information
from fewer.selectors.base import Selector
from fewer.selectors.path import Path, Place, as_subset, best_first
from fewer.selectors.searches.search import Merit, best_first_search, path_through
from fewer.selectors.ties import by_association


class CFS(Selector):
    """Best-first search on the merit `k*rcf / sqrt(k + k*(k-1)*rff)`.

    The correlation is symmetric uncertainty on MDL cuts. With `locally_predictive`, a column
    that is closer to the class than to any chosen column is then added too.
    """

    def __init__(
        self,
        size: int | None = None,
        *,
        locally_predictive: bool = True,
        outcome: str | None = None,
        random_state: Any = 0,
    ) -> None:
        self.size = size
        self.locally_predictive = locally_predictive
        self.outcome = outcome
        self.random_state = random_state

    def has_own_rule(self) -> bool:
        return True

    def path(self, train: TrainingSet, places: Sequence[Place]) -> Path:
        merit = CorrelationMerit(train)
        answer = best_first_search(merit)
        if self.locally_predictive:
            answer = merit.with_locally_predictive(answer)
        return path_through(answer, merit, places)


class CorrelationMerit(Merit):
    """A column's correlations with the others are found when it first joins a subset."""

    def __init__(self, train: TrainingSet) -> None:
        self._levels = with_dates_at_their_best(train).discrete().levels
        with_class = information(self._levels, train.classes)
        super().__init__(np.flatnonzero(with_class.entropy > 0), by_association(train))
        self._with_class, self._varying = (
            with_class.symmetric_uncertainty,
            self._levels[self.columns],
        )
        self._with_column: dict[int, Floats] = {}

    def _correlations(self, column: int) -> Floats:
        if column not in self._with_column:
            found = np.zeros(self.n_columns)
            found[self.columns] = information(
                self._varying, self._levels[column]
            ).symmetric_uncertainty
            found[column] = 1
            self._with_column[column] = found
        return self._with_column[column]

    def _with_each(self, subset: Subset, others: Ints) -> Floats:
        members = list(subset)
        overlap = sum(map(self._correlations, members), np.zeros(self.n_columns))
        relevance = self._with_class[members].sum() + self._with_class[others]
        return relevance / np.sqrt(overlap[members].sum() + 2 * overlap[others] + 1)

    def with_locally_predictive(self, subset: Subset) -> Subset:
        chosen, closest = set(subset), np.max([self._correlations(c) for c in subset], axis=0)
        for column in self.columns[best_first(self._with_class[self.columns])].tolist():
            if self._with_class[column] > 0 and closest[column] <= self._with_class[column]:
                chosen.add(column)
                closest = np.maximum(closest, self._correlations(column))
        return as_subset(chosen)
