"""A whole study as one scikit-learn estimator."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils.validation import check_is_fitted

from fewer.api.studying import study
from fewer.arrays import Array, Floats
from fewer.errors import InputError
from fewer.estimator import TableEstimator, as_table, checked_groups, class_codes, seed_from
from fewer.models.model import Prediction
from fewer.tables import level_name
from fewer.tables.names import name_key, tidy, unique_names


class _Study(TableEstimator):
    """The settings are `fewer.study`'s. After `fit`: `result_`, `model_` and `support_`."""

    def __init__(
        self,
        *,
        max_columns: int | None = None,
        keep: Any = None,
        ignore: Any = None,
        cost: Any = None,
        positive: Any = None,
        group: str | None = None,
        time: str | None = None,
        coordinates: Any = None,
        folds: Any = None,
        repeats: int | None = None,
        protocol: Any = "default",
        selectors: Any = None,
        learners: Any = None,
        metric: str | None = None,
        tolerance: float | None = None,
        cutoff: float | None = None,
        min_sensitivity: float | None = None,
        seed: Any = 0,
        jobs: int | None = None,
    ) -> None:
        self.max_columns = max_columns
        self.keep = keep
        self.ignore = ignore
        self.cost = cost
        self.positive = positive
        self.group = group
        self.time = time
        self.coordinates = coordinates
        self.folds = folds
        self.repeats = repeats
        self.protocol = protocol
        self.selectors = selectors
        self.learners = learners
        self.metric = metric
        self.tolerance = tolerance
        self.cutoff = cutoff
        self.min_sensitivity = min_sensitivity
        self.seed = seed
        self.jobs = jobs

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        frame = self._checked_frame(X, reset=True)
        self._names = list(frame.columns)
        outcome = self._checked_target(y, len(frame))
        options = self.get_params(deep=False) | {"seed": seed_from(self.seed)}
        target = self._unused(tidy(str(getattr(y, "name", None) or "")) or "target")
        if is_classifier(self):
            self.classes_ = class_codes(outcome)[0]
            options["categorical"] = [target]
        else:
            outcome, options["metric"] = outcome.astype(float), self.metric or "r2"
        added = {target: outcome}
        if groups is not None:
            options["group"] = self._unused("group")
            added[options["group"]] = checked_groups(groups, len(frame))
        table = frame.reset_index(drop=True).join(pd.DataFrame(added))
        self.result_ = study(table, [target], progress=False, **options)[target]
        self.model_ = self.result_.model
        self.support_ = np.isin(unique_names(self._names), self.model_.columns)
        return self

    def _unused(self, name: str) -> str:
        return self._unused(f"{name}_") if name_key(name) in map(name_key, self._names) else name

    def _apply(self, X: Any) -> Prediction:
        """A frame needs only the chosen columns; an array needs all, in their order."""
        check_is_fitted(self)
        rows = as_table(X)
        if not (hasattr(rows, "columns") and hasattr(self, "feature_names_in_")):
            rows = self._checked_frame(rows, reset=False).set_axis(self._names, axis=1)
        # A fold of a cross-validation may hold only new levels, such as those of one site.
        return self.model_.apply(rows, refuse_unreadable=False)


class StudyClassifier(ClassifierMixin, _Study):
    """A study of classes. `predict` uses the study's cut-off, which need not be one half."""

    def predict(self, X: Any) -> Array:
        labels = self._apply(X).values
        predicted = pd.Index(self.model_.classes_).get_indexer(labels)
        return self.classes_[np.argsort(self._model_places())[predicted]]

    def predict_proba(self, X: Any) -> Floats:
        probabilities = self._apply(X).probabilities
        assert probabilities is not None
        return probabilities[:, self._model_places()]

    def _model_places(self) -> list[int]:
        """Where each of `classes_` is among the model's, which sorts "2" before "10"."""
        known = [level_name(label).casefold() for label in self.model_.classes]
        labels = [level_name(label).casefold() for label in self.classes_]
        if sorted(known) != sorted(labels):
            raise InputError("Some classes differ only in case or spaces, or mean an empty cell.")
        return [known.index(label) for label in labels]


class StudyRegressor(RegressorMixin, _Study):
    """A study of a number."""

    def predict(self, X: Any) -> Array:
        return self._apply(X).values
