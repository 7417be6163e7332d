"""Best-first search around a learner."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

from sklearn.utils import check_scalar

from fewer.data.training import TrainingSet
from fewer.selectors.path import Path, Place
from fewer.selectors.searches.search import PATIENCE, best_first_search, path_through
from fewer.selectors.searches.wrapper import Wrapper


class BestFirst(Wrapper):
    """Grows subsets from none, and stops after `patience` expansions that find nothing better.

    `learner` is a name or an estimator. None is the naive network, which takes a number by its
    fifths; for a number with a `metric` it is the linear model. A subset's merit is `metric` on
    the pooled predictions of `cv` folds, averaged over up to `repeats` runs: by default 10 folds
    and 5 runs for a network, else 5 and 1. A network's cuts are learned before the search or,
    without `cut_first`, inside each of its folds.
    """

    def __init__(
        self,
        learner: Any = None,
        size: int | None = None,
        *,
        patience: int = PATIENCE,
        cv: int | None = None,
        repeats: int | None = None,
        metric: str | None = None,
        cut_first: bool = True,
        outcome: str | None = None,
        random_state: Any = 0,
    ) -> None:
        self.learner = learner
        self.size = size
        self.patience = patience
        self.cv = cv
        self.repeats = repeats
        self.metric = metric
        self.cut_first = cut_first
        self.outcome = outcome
        self.random_state = random_state

    def path(self, train: TrainingSet, places: Sequence[Place]) -> Path:
        check_scalar(self.patience, "patience", Integral, min_val=1)
        merit = self.merit(train)
        return path_through(best_first_search(merit, self.patience), merit, places)
