"""What the engine asks of a target, whatever its kind."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from fewer.arrays import Array, Floats, Ints
from fewer.binning.bands import Bands
from fewer.errors import InputError, listing
from fewer.measures import weighted
from fewer.measures.metrics import METRICS, Metric, Reads, as_metric
from fewer.measures.sample_size import Needs
from fewer.outcomes.decision import Calibration
from fewer.outcomes.forecasts import Forecast
from fewer.outcomes.links import Link
from fewer.outcomes.losses import Loss

FEWEST_TO_SCORE = 5  # Events, or the like, in a subgroup or a site.
_TYPICAL_ROWS = 10_000  # Drawn in step with the weights, to stand for the weighted rows.


class Goal(NamedTuple):
    """What a study optimises, and what the user asked of the cut-off."""

    metric: Metric
    cutoff: float | None = None
    min_sensitivity: float | None = None


class Labels(NamedTuple):
    """An outcome as classes, and each row's weight among them."""

    codes: Ints
    weights: Floats | None


@dataclass(frozen=True, eq=False)
class Outcome(ABC):
    """The target of some rows, and how much each counts. Weights are above 0; None is all 1."""

    values: Array
    weights: Floats | None = field(default=None, kw_only=True)

    by_row: ClassVar[tuple[str, ...]] = ("values", "weights")  # The fields with an entry per row.
    kind: ClassVar[str]
    readings: ClassVar[tuple[Reads, ...]]  # What its predictions offer a metric.
    raw_readings: ClassVar[tuple[Reads, ...]] = ("order", "ranks")  # Calibration changes none.
    prediction_type: ClassVar[type] = float  # Precise enough to keep thousands of predictions in.
    clinical: ClassVar[Sequence[Metric]] = ()  # The scores at a cut-off, if it has one.

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Array) -> Self:
        return replace(self, **{name: own[rows] for name, own in self._row_fields().items()})

    def joined(self, others: Sequence[Self]) -> Self:
        whole = {
            name: np.concatenate([own, *(getattr(other, name) for other in others)])
            for name, own in self._row_fields().items()
        }
        return replace(self, **whole)

    def _row_fields(self) -> dict[str, Any]:
        return {name: own for name in self.by_row if (own := getattr(self, name)) is not None}

    @property
    def row_weights(self) -> Floats:
        """The weights, spelled out."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def scoring_weights(self) -> Floats | None:
        """How much each row counts in a score."""
        return self.weights

    @property
    @abstractmethod
    def n_outputs(self) -> int:
        """How many numbers a raw prediction has."""

    @abstractmethod
    def responses(self) -> Floats:
        """A working response for selectors, by row and output."""

    def centred_responses(self) -> Floats:
        """A row for each working response that varies, less its mean."""
        responses = self.responses().T
        responses = np.ascontiguousarray(responses[np.ptp(responses, axis=1) > 0])
        return responses - weighted.mean(responses, self.weights)[:, None]

    @property
    @abstractmethod
    def link(self) -> Link:
        """What turns a model's scores into predictions."""

    @abstractmethod
    def loss(self) -> Loss:
        """What a fit to these rows minimises, as a function of those scores."""

    def losses_by_fold(self, raw: Floats, fold_of: Ints | None) -> list[tuple[Any, Floats]]:
        """The loss of each fold's rows, with their raw scores as it takes them."""
        if fold_of is None:
            return [(self.loss(), raw.T)]
        members = (fold_of == fold for fold in np.unique(fold_of))
        return [(self.take(rows).loss(), raw[rows].T) for rows in members]

    @abstractmethod
    def strata(self) -> Ints:
        """Classes of rows: for folds to share out evenly."""

    def labels(self) -> Labels:
        """For methods that need classes."""
        return Labels(self.strata(), self.weights)

    @abstractmethod
    def most_folds(self) -> int:
        """How many folds these rows can fill, so that each gives a score."""

    def typical_risk(self) -> float | None:
        """If a raw prediction is a log hazard ratio: the mean risk that it is used to predict."""
        return None

    def balanced(self, rng: np.random.Generator) -> Ints:
        """Ascending rows among which no class is commoner than another."""
        return np.arange(len(self))

    def serves(self, metric: Metric) -> bool:
        return metric.reads in self.readings

    def metrics(self, names: Sequence[str] = tuple(METRICS)) -> list[Metric]:
        """Those of our metrics that suit it. Of them all, the first is its default."""
        return [METRICS[name] for name in names if self.serves(METRICS[name])]

    def metric(self, given: str | Metric | None = None) -> Metric:
        """The given metric, checked against this kind of target, or else the default."""
        suited = self.metrics()
        metric = suited[0] if given is None else as_metric(given, suited)
        if not self.serves(metric):
            raise InputError(
                f"--metric {metric.name} does not suit this target ({self.kind}). "
                f"Choose from {listing(choice.name for choice in suited)}."
            )
        if self.scoring_weights is not None:
            metric.check_takes_weights("weights")
        return metric

    def score(self, metric: Metric, predicted: Floats, labels: Ints | None = None) -> float:
        """`labels` are the predicted classes, if they are not simply the likeliest."""
        weighting = self._weighting(metric)
        if weighting and not weighting["sample_weight"].any():
            return np.nan
        return float(metric.function(*self._read_by(metric, predicted, labels), **weighting))

    def influence(self, metric: Metric, predicted: Floats, labels: Ints | None) -> Floats | None:
        """How far each row moves the score, if the metric can say."""
        arguments = self._read_by(metric, predicted, labels)
        return metric.influence and metric.influence(*arguments, **self._weighting(metric))

    def slack(self, metric: Metric, tolerance: float | None, best: float) -> float:
        """How far below the best a score is still as good: `tolerance`, or else the default."""
        scored = self._scored_by(metric)
        observed, weights = scored.values, scored.scoring_weights
        if weights is not None and metric.tolerance is not None:
            shares = (np.arange(_TYPICAL_ROWS) + 0.5) / _TYPICAL_ROWS
            observed = observed[np.cumsum(weights).searchsorted(shares * weights.sum())]
        return metric.slack(tolerance, best, observed)

    def weights_in(self, metric: Metric) -> Floats | None:
        """How much each row counts in this metric."""
        return self._scored_by(metric).scoring_weights

    def _weighting(self, metric: Metric) -> dict[str, Floats]:
        """A metric of counts has the weights in its counts."""
        weights = self.weights_in(metric)
        return {} if weights is None or metric.reads == "counts" else {"sample_weight": weights}

    def _scored_by(self, metric: Metric) -> "Outcome":
        """These rows as the metric sees them."""
        return self

    @abstractmethod
    def _read_by(self, metric: Metric, predicted: Floats, labels: Ints | None) -> tuple[Any, ...]:
        """The arguments of the metric's function."""

    def padding(self, predicted: Floats, units: Ints) -> tuple[Self, Floats, Ints, Ints] | None:
        """Made-up rows that keep a lucky score uncertain: outcome, predictions, labels, units."""
        return None

    def rebasing(self, learned_from: Self) -> Callable[[Floats], Floats]:
        """A way to make a model's predictions as if it had learned from these rows instead."""
        return lambda raw: raw

    def calibrate(self, raw: Floats, goal: Goal, fold_of: Ints | None = None) -> Calibration | None:
        """From held-out predictions for these rows, what turns raw predictions into answers."""
        return None

    def completing(
        self, calibration: Calibration | None, tested: Self, raw: Callable[[], Floats]
    ) -> Calibration | None:
        """A calibration from the `tested` rows, with what only these rows' `raw` scores can add."""
        return calibration

    @abstractmethod
    def diagnose(self, predicted: Floats, labels: Ints | None) -> dict[str, Any]:
        """The points of the figures that show how the predictions went."""

    @abstractmethod
    def forecast(self, predicted: Floats) -> Forecast:
        """The one thing predicted that sums up calibration."""

    def forecasts_by_part(self, predicted: Floats) -> list[Forecast]:
        """One for each class, grade or horizon, where there are several."""
        return []

    @abstractmethod
    def needs(self, predicted: Floats) -> list[Needs]:
        """What sets the rows that a study needs. It needs the most that any of these does."""

    def errors(self) -> list[Metric]:
        """The scores that calibration can mend."""
        return self.metrics(("log-loss", "brier", "rmse", "poisson-deviance"))

    def updating(self, raw: Floats, predicted: Floats) -> Callable[[Any], Calibration | None]:
        """From a model's predictions for these rows, a way to suit its calibration to them."""
        updated = self.calibrate(raw, Goal(self.metric()))
        return lambda _: updated

    def n_events(self) -> int | None:
        return None

    def is_enough_to_score(self) -> bool:
        return self.most_folds() >= FEWEST_TO_SCORE

    @abstractmethod
    def bands(self) -> Bands:
        """The groups by which a table describes the rows."""

    def as_columns(self) -> dict[str, Array]:
        """What was observed, for a file of predictions."""
        return {"observed": self.values}

    def described(self) -> dict[str, Any]:
        """What a result says of it."""
        return {"outcome": self.kind, "classes": [], "class_counts": [], "positive": None}
