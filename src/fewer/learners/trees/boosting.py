"""Gradient boosting."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.utils import check_scalar

from fewer.data.cycles import telling_cycles
from fewer.data.training import Subset, TrainingSet
from fewer.learners.base import Classifier, Learner, Regressor
from fewer.learners.trees import gradient, nodes, settings
from fewer.learners.trees.ensemble import Ensemble
from fewer.learners.trees.splits import fixed_point, room_for_cuts
from fewer.learners.unknowns import learn_unknowns


class Boosting(Learner):
    """Friedman's boosting: each tree fits the residuals so far. The settings are scikit-learn's.

    `l2_regularization` shrinks leaves with few rows. Rounds depend on each other, so `n_jobs`
    only shares out prediction.
    """

    complexity = 60
    model_: Ensemble

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        learning_rate: float = 0.1,
        max_depth: int | None = 3,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        max_features: float | str | None = None,
        subsample: float = 1.0,
        l2_regularization: float = 0.0,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.subsample = subsample
        self.l2_regularization = l2_regularization
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def ignores_unused_columns(self) -> bool:
        return self.max_features is None

    def learn(
        self, train: TrainingSet, columns: Subset, laps: settings.Laps | None = None
    ) -> Ensemble:
        cycles = telling_cycles(train, columns)
        binned = settings.binned_with(cycles, train, columns)
        (width, n_rows), n_classes = binned.bins.shape, train.n_classes
        targets, scale = train.target.astype(float), 1.0
        if n_classes:
            start = np.maximum(np.bincount(train.target, minlength=n_classes), 1e-6) / n_rows
            base = np.log(start[1:] / start[0]) if n_classes == 2 else np.log(start)
        else:
            start, base, scale = np.zeros(1), targets.mean(keepdims=True), float(targets.std() or 1)
            targets = (targets - base) / scale
        problem = gradient.Problem(
            binned.bins,
            binned.is_category,
            settings.widths_of(binned),
            targets,
            n_classes,
            largest_target=fixed_point(n_rows)[1],
            learning_rate=check_scalar(
                float(self.learning_rate), "learning_rate", float, min_val=0
            ),
            l2=check_scalar(float(self.l2_regularization), "l2_regularization", float, min_val=0),
            draws=settings.count_of(float(self.subsample), "subsample", n_rows),
        )
        limits = settings.limits_of(self, self.max_features, width, n_rows)
        memory = gradient.room_for(problem, limits, start), room_for_cuts()
        most_words = (2 + nodes.MASK_WORDS) * min(2 ** min(limits.max_depth, 32), n_rows)
        seeds = settings.tree_seeds(self._seed(train), self.n_estimators)
        words, starts, importance = settings.join_batches(
            settings.grow_batch(
                partial(gradient.grow_rounds, problem, limits, batch, memory),
                len(batch) * len(base),
                most_words,
                width,
            )
            for batch in settings.in_batches(seeds, most_words * len(base), laps)
        )
        return Ensemble(
            words,
            starts,
            binned.edges,
            binned.is_category,
            base,
            scale,
            n_classes,
            True,
            settings.by_column(importance, cycles),
            cycles,
            learn_unknowns(train, columns, stand_ins=True),
        )


class BoostingClassifier(Classifier, Boosting):
    """Gradient boosting on log loss, with a tree per class and round past two classes."""


class BoostingRegressor(Regressor, Boosting):
    """Gradient boosting on squared error."""
