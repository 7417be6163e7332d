# The one list of learners. Each class here goes by the names in its `presets`.
from .bayes.classifier import BayesNetClassifier as BayesNetClassifier
from .cox import CoxSurvival as CoxSurvival
from .gaussian import GaussianNBClassifier as GaussianNBClassifier
from .linear import LinearClassifier as LinearClassifier
from .linear import LinearRegressor as LinearRegressor
from .linear import SplineClassifier as SplineClassifier
from .linear import SplineRegressor as SplineRegressor
from .neighbours import NeighboursClassifier as NeighboursClassifier
from .neighbours import NeighboursRegressor as NeighboursRegressor
from .trees.boosting import BoostingClassifier as BoostingClassifier
from .trees.boosting import BoostingRegressor as BoostingRegressor
from .trees.forest import ForestClassifier as ForestClassifier
from .trees.forest import ForestRegressor as ForestRegressor
from .trees.survival import BoostingSurvival as BoostingSurvival
from .trees.survival import ForestSurvival as ForestSurvival
from .xgboost import XGBoostClassifier as XGBoostClassifier
from .xgboost import XGBoostRegressor as XGBoostRegressor
