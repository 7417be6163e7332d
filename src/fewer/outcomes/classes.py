"""A target of classes. Two have a class to detect, and a cut-off."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from fewer.arrays import Array, Floats, Ints
from fewer.measures.influence import of_cells
from fewer.measures.metrics import CLINICAL, Metric
from fewer.measures.scores import confusion
from fewer.outcomes import diagnostics
from fewer.outcomes.base import Goal, Outcome
from fewer.outcomes.calibration import cutoff_for, platt_scaling
from fewer.outcomes.decision import Decision
from fewer.outcomes.links import Link, link_for_classes
from fewer.outcomes.losses import BinaryLogLoss, LogLoss, Loss


@dataclass(frozen=True, eq=False)
class Classes(Outcome):
    """`values` are places in `names`. A prediction has a probability for each class."""

    names: tuple[Any, ...]
    positive: int = 1

    kind = "classes"
    readings = ("order", "probabilities", "labels", "counts")
    prediction_type = np.float32

    @staticmethod
    def of(codes: Ints, names: Any, positive: int = 1) -> "Classes":
        return (TwoClasses if len(names) == 2 else Classes)(codes, tuple(names), positive)

    @property
    def n_outputs(self) -> int:
        return len(self.names)

    def counts(self) -> Ints:
        return np.bincount(self.values, minlength=self.n_outputs)

    def responses(self) -> Floats:
        return np.eye(self.n_outputs)[self.values]

    @property
    def link(self) -> Link:
        return link_for_classes(self.n_outputs)

    def loss(self) -> Loss:
        return LogLoss(np.ascontiguousarray(self.responses().T))

    def strata(self) -> Ints:
        return self.values

    def most_folds(self) -> int:
        return int(self.counts().min())

    def balanced(self, rng: np.random.Generator) -> Ints:
        members = [np.flatnonzero(self.values == label) for label in np.unique(self.values)]
        fewest = min(map(len, members))
        return np.sort(np.concatenate([rng.choice(own, fewest, replace=False) for own in members]))

    def influence(self, metric: Metric, predicted: Floats, labels: Ints | None) -> Floats | None:
        if metric.reads != "counts":
            return super().influence(metric, predicted, labels)
        cells = self._observed_and_called(predicted, labels)
        return of_cells(metric.function, confusion(*cells, self.n_outputs))[cells]

    def _read_by(self, metric: Metric, predicted: Floats, labels: Ints | None) -> tuple[Array, ...]:
        if metric.reads in ("order", "probabilities"):
            return self._as_detected(self.values), self._risks(predicted)
        cells = self._observed_and_called(predicted, labels)
        return (confusion(*cells, self.n_outputs),) if metric.reads == "counts" else cells

    def _observed_and_called(self, predicted: Floats, labels: Ints | None) -> tuple[Ints, Ints]:
        called = predicted.argmax(axis=1) if labels is None else labels
        return self._as_detected(self.values), self._as_detected(called)

    def _as_detected(self, codes: Ints) -> Ints:
        return 1 - codes if self.positive == 0 else codes

    def _risks(self, predicted: Floats) -> Floats:
        return predicted

    def padding(self, predicted: Floats, units: Ints) -> tuple[Self, Floats, Ints, Ints]:
        """A right and a wrong unit of each class, much as Agresti and Coull add to a share."""
        present, n_classes = np.unique(self.values), self.n_outputs
        # A unit that is taken for a class gets the mean prediction of that class's rows.
        looks = np.full((n_classes, n_classes), 1 / n_classes)
        looks[present] = [predicted[self.values == label].mean(axis=0) for label in present]
        sizes = np.tile([_design_effect(self.values == label, units) for label in present], 2)
        taken_for = np.r_[present, (present + 1) % n_classes].repeat(sizes)
        outcome = replace(self, values=np.tile(present, 2).repeat(sizes))
        return outcome, looks[taken_for], taken_for, np.arange(len(sizes)).repeat(sizes)

    def rebasing(self, learned_from: Self) -> Callable[[Floats], Floats]:
        """A fold that is rich in a class leaves its training rows poor in it.

        Pooled as they are, such folds would seem to get the classes backwards.
        """
        odds_ratios = (self.counts() + 0.5) / (learned_from.counts() + 0.5)
        return lambda raw: raw * odds_ratios / (raw @ odds_ratios)[:, None]

    def calibrate(self, raw: Floats, goal: Goal, fold_of: Ints | None = None) -> Decision:
        return Decision(*platt_scaling(self.values, raw, fold_of), self.positive)

    def diagnose(self, predicted: Floats, labels: Ints | None) -> dict[str, Any]:
        assert labels is not None
        return {
            "roc": diagnostics.roc_curves(self.values, predicted, range(self.n_outputs)),
            # How often the likeliest class was right, against how likely it was said to be.
            "calibration": diagnostics.calibration(self.values == labels, predicted.max(axis=1)),
            "decision_curve": None,
            "confusion": confusion(self.values, labels, self.n_outputs).tolist(),
        }

    def described(self) -> dict[str, Any]:
        counts = self.counts().tolist()
        return super().described() | {"classes": list(self.names), "class_counts": counts}


class TwoClasses(Classes):
    clinical = tuple(CLINICAL.values())

    def loss(self) -> Loss:
        return BinaryLogLoss(self.values[None].astype(float))

    def _risks(self, predicted: Floats) -> Floats:
        return predicted[:, self.positive]

    def calibrate(self, raw: Floats, goal: Goal, fold_of: Ints | None = None) -> Decision:
        decision = super().calibrate(raw, goal, fold_of)
        risks = self._risks(decision.probabilities(raw))
        return replace(decision, cutoff=cutoff_for(self.values == self.positive, risks, goal))

    def diagnose(self, predicted: Floats, labels: Ints | None) -> dict[str, Any]:
        assert labels is not None
        happened, risks = self.values == self.positive, self._risks(predicted)
        return {
            "roc": diagnostics.roc_curves(self.values, predicted, [self.positive]),
            "calibration": diagnostics.calibration(happened, risks),
            "decision_curve": diagnostics.net_benefit(happened, risks),
            "confusion": confusion(self.values, labels, 2).tolist(),
        }

    def described(self) -> dict[str, Any]:
        return super().described() | {"positive": self.names[self.positive]}


def _design_effect(is_member: Array, units: Ints) -> int:
    """How many rows act as one: a unit's size if its rows share their class, 1 if they do not."""
    centred = is_member - is_member.mean()
    if not centred.any():
        return round(len(units) / (units.max() + 1))
    return max(round((np.bincount(units, centred) ** 2).sum() / (centred @ centred)), 1)


def looks_like_classes(target: Array) -> bool:
    """Text, two values, a few whole numbers, or up to ten of them that all recur."""
    if target.dtype.kind not in "iuf":
        return True
    values, counts = np.unique(target, return_counts=True)
    few = len(values) <= 5 or (len(values) <= 10 and counts.min() >= 5)
    return len(values) <= 2 or bool(few and (values == np.round(values)).all())
