"""The random forest."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from fewer.arrays import Floats, Ints
from fewer.data.cycles import telling_cycles
from fewer.data.training import Binned, Subset, TrainingSet
from fewer.errors import InputError
from fewer.learners.base import Classifier, Learner, Regressor
from fewer.learners.trees import bagging, settings
from fewer.learners.trees.ensemble import Ensemble
from fewer.learners.trees.out_of_bag import out_of_bag_importance, out_of_bag_predictions
from fewer.learners.trees.splits import fixed_point
from fewer.learners.unknowns import Unknowns, learn_unknowns
from fewer.measures.metrics import METRICS


class Forest(Learner):
    """Trees on bootstrap samples, averaged. The settings are scikit-learn's.

    `min_samples_leaf` counts a row as often as it was drawn. `oob_score` sets `oob_score_`
    (accuracy or R2) and `oob_decision_function_` or `oob_prediction_`. `oob_importance` sets
    `oob_importances_`: the rise in a tree's squared error when a column is shuffled.
    """

    complexity = 50
    model_: Ensemble

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        max_features: float | str | None = "auto",
        bootstrap: bool = True,
        max_samples: float | None = None,
        oob_score: bool = False,
        oob_importance: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.bootstrap = bootstrap
        self.max_samples = max_samples
        self.oob_score = oob_score
        self.oob_importance = oob_importance
        self.random_state = random_state
        self.n_jobs = n_jobs

    def learn(
        self, train: TrainingSet, columns: Subset, laps: settings.Laps | None = None
    ) -> Ensemble:
        cycles = telling_cycles(train, columns)
        grown = self.grow(
            settings.binned_with(cycles, train, columns), train, self._seed(train), laps
        )
        return replace(
            grown,
            importance=settings.by_column(grown.importance, cycles),
            cycles=cycles,
            unknowns=learn_unknowns(train, columns, stand_ins=True),
        )

    def grow(
        self, binned: Binned, train: TrainingSet, seed: int, laps: settings.Laps | None = None
    ) -> Ensemble:
        """Fit any binned columns of the training set's rows."""
        (n_columns, n_rows), n_classes = binned.bins.shape, train.n_classes
        base, scale, targets = np.zeros(n_classes if n_classes > 2 else 1), 1.0, train.target
        if not n_classes:
            base[0] = np.median(targets)
            scale = float(np.abs(targets - base).max() or 1) / fixed_point(n_rows)[1]
            targets = np.rint((targets - base) / scale)
        sample = bagging.Sample(
            binned.bins,
            binned.is_category,
            settings.widths_of(binned),
            targets.astype(np.int64),
            n_classes if n_classes > 2 else 0,
            self._draws(train),
        )
        rule = self.max_features
        if rule == "auto":
            rule = "sqrt" if n_classes else None
        limits = settings.limits_of(self, rule, n_columns, n_rows)
        most_words = bagging.most_words(sample)

        def grow(seeds: Ints) -> settings.Batch:
            kernel = partial(bagging.grow_trees, sample, limits, seeds, bagging.room_for(sample))
            return settings.grow_batch(kernel, len(seeds), most_words, n_columns)

        batches = settings.in_batches(
            settings.tree_seeds(seed, self.n_estimators), most_words, laps
        )
        if self.n_jobs in (None, 1):
            grown = map(grow, batches)
        else:
            grown = Parallel(self.n_jobs, require="sharedmem", return_as="generator")(
                map(delayed(grow), batches)
            )
        words, starts, importance = settings.join_batches(grown)
        return Ensemble(
            words,
            starts,
            binned.edges,
            binned.is_category,
            base,
            scale,
            n_classes,
            False,
            importance,
            np.empty((0, 2), np.int64),
            Unknowns.bare(np.ones(n_columns, bool), binned.is_category, n_classes),
        )

    def out_of_bag(self, train: TrainingSet, columns: Subset, forest: Ensemble) -> Floats:
        """The training rows' predictions, by the forest that `learn` gave for these columns."""
        bins = settings.binned_with(forest.cycles, train, columns).bins
        return out_of_bag_predictions(forest, bins, self._seeds(train), self._draws(train))

    def shuffled_importance(self, train: TrainingSet, columns: Subset, forest: Ensemble) -> Floats:
        """Out-of-bag permutation importance, of the forest that `learn` gave for these columns."""
        bins, seeds = settings.binned_with(forest.cycles, train, columns).bins, self._seeds(train)
        return out_of_bag_importance(forest, bins, train.target, seeds, self._draws(train))

    def _seeds(self, train: TrainingSet) -> Ints:
        return settings.tree_seeds(self._seed(train), self.n_estimators)

    def _draws(self, train: TrainingSet) -> int:
        if not self.bootstrap:
            if self.oob_score or self.oob_importance or self.max_samples is not None:
                raise InputError("oob_score, oob_importance and max_samples need bootstrap=True.")
            return 0
        n_rows = len(train.rows)
        return min(settings.count_of(self.max_samples or n_rows, "max_samples", n_rows), n_rows)

    def _after_fit(self, train: TrainingSet) -> None:
        if self.oob_importance:
            self.oob_importances_ = self.shuffled_importance(train, train.all_columns, self.model_)
        if not self.oob_score:
            return
        predicted = self.out_of_bag(train, train.all_columns, self.model_)
        voted = ~np.isnan(predicted[:, 0])
        metric = METRICS["accuracy" if train.n_classes else "r2"]
        self.oob_score_ = train.outcome.take(voted).score(metric, predicted[voted])
        if train.n_classes:
            self.oob_decision_function_ = predicted
        else:
            self.oob_prediction_ = predicted[:, 0]


class ForestClassifier(Classifier, Forest):
    """A random forest for classes. By default each node tries the square root of the columns."""


class ForestRegressor(Regressor, Forest):
    """A random forest for a number. By default each node tries every column."""
