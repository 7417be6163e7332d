"""Filters on MDL cuts: information gain and gain ratio."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fewer.arrays import Floats
from fewer.data.cycles import with_dates_at_their_best
from fewer.data.training import TrainingSet
from fewer.measures.entropy import Information, information
from fewer.selectors.path import OWN, Path, Place
from fewer.selectors.ties import CoarseRanker


def _information(train: TrainingSet) -> Information:
    return information(with_dates_at_their_best(train).discrete().levels, train.classes)


class InfoGain(CoarseRanker):
    """The bits that a column tells about the class. An empty cell is a level of its own."""

    def column_scores(self, train: TrainingSet) -> Floats:
        return _information(train).gain


class GainRatio(CoarseRanker):
    """Information gain over the column's own entropy. Its own rule: half the maximum or more."""

    def column_scores(self, train: TrainingSet) -> Floats:
        return _information(train).gain_ratio

    def has_own_rule(self) -> bool:
        return True

    def path(self, train: TrainingSet, places: Sequence[Place]) -> Path:
        path = super().path(train, places)
        assert path.scores is not None
        strong = np.count_nonzero((path.scores >= path.scores.max() / 2) & (path.scores > 0))
        return replace(path, subsets={OWN: path.at(max(int(strong), 1))})
