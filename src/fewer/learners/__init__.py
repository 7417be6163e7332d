"""Ways to predict a target from a set of columns."""

from fewer.lazy import exports

_MODULE_OF = {
    "BayesNetClassifier": "bayes.classifier",
    "BoostingClassifier": "trees.boosting",
    "BoostingRegressor": "trees.boosting",
    "ForestClassifier": "trees.forest",
    "ForestRegressor": "trees.forest",
    "GaussianNBClassifier": "gaussian",
    "LinearClassifier": "linear",
    "LinearRegressor": "linear",
    "NeighboursClassifier": "neighbours",
    "NeighboursRegressor": "neighbours",
    "SplineClassifier": "linear",
    "SplineRegressor": "linear",
    "XGBoostClassifier": "xgboost",
    "XGBoostRegressor": "xgboost",
}
__all__ = list(_MODULE_OF)
__getattr__ = exports(__name__, _MODULE_OF)
