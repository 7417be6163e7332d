"""Learners by the names that the command line and protocols use."""

from typing import Any, NamedTuple

from sklearn.base import clone, is_classifier, is_regressor

from fewer import learners
from fewer.errors import InputError, unknown
from fewer.learners.base import Learner
from fewer.learners.outside import Outside


class Named(NamedTuple):
    label: str
    classifier: str
    regressor: str | None
    options: dict[str, Any] | None = None


LEARNERS = {
    "linear": Named("linear model", "LinearClassifier", "LinearRegressor"),
    "spline": Named("spline model", "SplineClassifier", "SplineRegressor"),
    "forest": Named("random forest", "ForestClassifier", "ForestRegressor"),
    "boosting": Named("gradient boosting", "BoostingClassifier", "BoostingRegressor"),
    "gaussian-nb": Named("Gaussian naive Bayes", "GaussianNBClassifier", None),
    "knn": Named("nearest neighbours", "NeighboursClassifier", "NeighboursRegressor"),
    "xgboost": Named("XGBoost", "XGBoostClassifier", "XGBoostRegressor"),
    "naive": Named("naive Bayesian network", "BayesNetClassifier", None, {"structure": "naive"}),
    "k2": Named("K2 Bayesian network", "BayesNetClassifier", None, {"structure": "k2"}),
    "tan": Named("TAN Bayesian network", "BayesNetClassifier", None, {"structure": "tan"}),
}


def as_learner(given: Any, n_classes: int, **options: Any) -> Learner:
    """A name, one of our learners or any scikit-learn estimator, checked against the target."""
    kind = "classes" if n_classes else "numbers"
    if isinstance(given, str):
        if given not in LEARNERS:
            raise unknown("learner", given, LEARNERS)
        named = LEARNERS[given]
        class_name = named.classifier if n_classes else named.regressor
        if class_name is None:
            raise InputError(f"The learner {given!r} cannot predict {kind}. Choose another.")
        given = getattr(learners, class_name)(**(named.options or {}))
    elif not (hasattr(given, "fit") and hasattr(given, "get_params")):
        raise InputError(f"A learner is a name or a scikit-learn estimator, not {given!r}.")
    elif (is_regressor if n_classes else is_classifier)(given):
        raise InputError(f"{type(given).__name__} cannot predict {kind}. Choose another learner.")
    learner = with_options(given, options)
    learner = learner if isinstance(learner, Learner) else Outside(learner)
    learner.check_ready()
    return learner


def with_options(estimator: Any, options: dict[str, Any]) -> Any:
    """A copy with some settings changed."""
    if not options:
        return estimator
    known = estimator.get_params()
    for name in options.keys() - known.keys():
        raise unknown(f"{type(estimator).__name__} setting", name, known)
    return clone(estimator).set_params(**options)
