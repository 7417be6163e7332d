"""Subsets from a clustering of the columns: its clusters, their unions, and their centres."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from fewer.clustering.base import Grouping, check_choice
from fewer.clustering.integer.models import IntegerP, IntegerV
from fewer.clustering.names import as_clustering
from fewer.data.training import Subset, TrainingSet
from fewer.errors import InputError
from fewer.learners.base import Learner
from fewer.learners.names import as_learner
from fewer.selectors.base import Selector
from fewer.selectors.path import OWN, Path, Place, as_subset, best_first
from fewer.selectors.ties import by_association

CENTRES = "centres"
_CLUSTERS = {f"cluster {rank}": rank for rank in range(1, 11)}
_UNIONS = {f"best {count} clusters": count for count in (2, 3, 5)}
_FOLDS = 3
_FINALISTS = 20
_QUICK_FOREST = {"n_estimators": 25, "min_samples_leaf": 5, "max_samples": 2000}


class Scored(NamedTuple):
    columns: Subset
    merit: float  # On held-out rows of the training set; larger is better.
    families: list[str]  # The copula families that found it.


class Clusters(Selector):
    """Cluster the columns, without the target, then rank the clusters by how well they predict.

    `clustering` is one from `fewer.clustering`, or its name. CoClust offers the distinct clusters
    of all its copula families. `learner` scores them by cross-validation; by default a small
    forest. With `take="clusters"` the best cluster is kept, and a `size` is filled cluster by
    cluster. With `take="centres"`, the default for the integer programs, each cluster's centre is
    kept, and a `size` is filled with centres first.

    A study tries the places "cluster 1" (the best) to "cluster 10", "best 2 clusters", "best 3
    clusters", "best 5 clusters" and "centres".
    """

    def __init__(
        self,
        clustering: Any = "coclust",
        size: int | None = None,
        *,
        take: str | None = None,
        learner: Any = None,
        metric: str | None = None,
        outcome: str | None = None,
        random_state: Any = 0,
    ) -> None:
        self.clustering = clustering
        self.size = size
        self.take = take
        self.learner = learner
        self.metric = metric
        self.outcome = outcome
        self.random_state = random_state

    def has_own_rule(self) -> bool:
        return True

    def named_places(self) -> list[Place]:
        return [*_CLUSTERS, *_UNIONS, CENTRES]

    def check_ready(self, n_classes: int) -> None:
        super().check_ready(n_classes)
        self._takes_centres()

    def path(self, train: TrainingSet, places: Sequence[Place]) -> Path:
        grouping, takes_centres = self.grouping(train), self._takes_centres()
        number_of = {column.name: at for at, column in enumerate(train.data.columns)}
        by_target = by_association(train)
        place_of = np.argsort(by_target)
        centres = as_subset(number_of[name] for name in grouping.centres)
        clusters: list[Subset] = []
        if not takes_centres or any(place in _CLUSTERS or place in _UNIONS for place in places):
            clusters = [cluster.columns for cluster in self.scored(train, grouping)]
        subsets: dict[Place, Subset] = {CENTRES: centres}
        subsets |= dict(zip(_CLUSTERS, clusters, strict=False))
        subsets |= {
            place: as_subset(set(chain(*clusters[:count])))
            for place, count in _UNIONS.items()
            if count <= len(clusters)
        }
        subsets[OWN] = centres if takes_centres else subsets.get("cluster 1", ())
        retained = [number_of[name] for name in chain(*grouping.clusters)]
        tiers = [centres, retained] if takes_centres else clusters
        ranking = chain(*(sorted(tier, key=place_of.item) for tier in tiers), by_target.tolist())
        return Path(np.array(list(dict.fromkeys(ranking))), subsets)

    def grouping(self, train: TrainingSet) -> Grouping:
        return as_clustering(self.clustering).repeatable().group(train.values(), train.data.columns)

    def scored(self, train: TrainingSet, grouping: Grouping) -> list[Scored]:
        """Every distinct cluster, the best first. Of many, only the leaders go past one fold."""
        number_of = {column.name: at for at, column in enumerate(train.data.columns)}
        found = grouping.details.get("families") or {tuple(own): [] for own in grouping.clusters}
        subsets = [as_subset(number_of[name] for name in names) for names in found]
        learner, metric = self._learner(train), self._metric(train)
        totals, folds = np.zeros(len(subsets)), np.zeros(len(subsets))
        order = np.arange(len(subsets))
        racing = len(order)
        for part, test in train.splits(_FOLDS) if subsets else ():
            merits = [
                train.data.merit(learner.learn(part, subsets[at]), subsets[at], test, metric)
                for at in order[:racing]
            ]
            if not np.isnan(merits).any():
                totals[order[:racing]] += merits
                folds[order[:racing]] += 1
                order[:racing] = order[:racing][best_first(totals[order[:racing]])]
                racing = _FINALISTS
        means, families = totals / np.where(folds, folds, np.nan), list(found.values())
        return [Scored(subsets[at], float(means[at]), families[at]) for at in order]

    def _learner(self, train: TrainingSet) -> Learner:
        if self.learner is None:
            return as_learner("forest", train.n_classes, **_QUICK_FOREST)
        return super()._learner(train)

    def _takes_centres(self) -> bool:
        clustering = as_clustering(self.clustering)
        if clustering.correlation == "precomputed":
            raise InputError("A selector clusters its own training rows, not a precomputed matrix.")
        if self.take is None:
            return isinstance(clustering, IntegerP | IntegerV)
        check_choice("thing to take named", self.take, ("clusters", CENTRES))
        return self.take == CENTRES
