"""Predictions on rows that their model never saw."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fewer.arrays import Bools, Ints
from fewer.measures.metrics import Metric
from fewer.outcomes.base import Outcome
from fewer.studies.result.appraisal import Figure
from fewer.validation.estimate import Estimate
from fewer.validation.folds import RowRule
from fewer.validation.intervals import HeldOut, fold_estimate, paired_gain, pooled, sample_estimate

FOLDS = 5
Learning = Callable[[Ints], Callable[[Ints], HeldOut] | None]  # From rows, a way to predict others.


@dataclass(frozen=True, eq=False)
class Tested:
    """`outcome` and `rule` are of all the rows used. An evaluation's rows are one fold."""

    outcome: Outcome
    rule: RowRule
    metric: Metric
    folds: list[HeldOut]
    trained_on: Sequence[Ints] = ()  # The rows that each fold's model learned from, in a study.

    @cached_property
    def whole(self) -> HeldOut:
        return pooled(self.folds)

    def among(self, is_wanted: Bools) -> "Tested":
        folds = [fold.take(is_wanted[fold.rows]) for fold in self.folds]
        kept = [at for at, fold in enumerate(folds) if len(fold.rows)] or [0]
        trained_on = self.trained_on and [self.trained_on[at] for at in kept]
        return replace(self, folds=[folds[at] for at in kept], trained_on=trained_on)

    def learned_apart(self, learn: Learning) -> "Tested | None":
        """Other predictions for the same rows, each learned from rows outside its fold.

        An evaluation's rows are split for this. None if some fold has too little to learn from.
        """
        rows = self.whole.rows
        splits = [
            (train, fold.rows) for train, fold in zip(self.trained_on, self.folds, strict=False)
        ]
        folds = []
        for train, test in splits or self.rule.splits(rows, self.whole.outcome.strata(), FOLDS, 0):
            if (predict := learn(train)) is None:
                return None
            folds.append(predict(test))
        if folds and not splits:
            whole = pooled(folds)
            folds = [whole.take(np.argsort(whole.rows))]
        return replace(self, folds=folds) if folds else None

    def estimate(self, metric: Metric) -> Estimate:
        if len(self.folds) == 1:
            return sample_estimate(metric, self.whole, self.rule.groups)
        return fold_estimate(metric, self.folds, self.rule)

    def gain(self, metric: Metric, rival: "Tested") -> Estimate:
        """How much better these predictions score than a rival's for the same rows."""
        return paired_gain(metric, self.folds, rival.folds, self.rule)


def units(held_out: HeldOut, groups: Ints | None) -> Ints:
    """The independent unit of each prediction, counted from 0."""
    rows = held_out.rows
    return np.unique(rows if groups is None else groups[rows], return_inverse=True)[1]


def figure(estimate: Estimate | None) -> Figure | None:
    return estimate._asdict() if estimate and np.isfinite(estimate).all() else None


def figures(estimates: dict[str, Estimate]) -> dict[str, Figure]:
    """Those that could be had."""
    return {name: known for name, own in estimates.items() if (known := figure(own))}
