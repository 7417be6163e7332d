"""Find the few columns of a table that matter, with a score you can trust."""

from fewer.lazy import exports
from fewer.memory import spare_address_space

__version__ = "0.1.0"

_MODULE_OF = {
    "InputError": "errors",
    "Model": "models.model",
    "Protocol": "studies.protocol",
    "Result": "api.result",
    "StudyClassifier": "api.estimators",
    "StudyRegressor": "api.estimators",
    "cluster": "api.cluster",
    "evaluate": "api.evaluating",
    "load": "models.sizes",
    "read_table": "tables",
    "select": "api.studying",
    "study": "api.studying",
}
__all__ = list(_MODULE_OF)
__getattr__ = exports(__name__, _MODULE_OF)

spare_address_space()
