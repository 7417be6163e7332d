"""Ways to propose small sets of columns."""

from fewer.lazy import exports

_MODULE_OF = {
    "BestFirst": "searches.best_first",
    "Boruta": "boruta",
    "CFS": "searches.cfs",
    "Clusters": "clusters",
    "Correlation": "correlation",
    "Forward": "forward",
    "GainRatio": "information",
    "Genetic": "searches.genetic",
    "Importance": "importance",
    "InertiaRatio": "correlation",
    "InfoGain": "information",
    "Interactions": "interactions",
    "Lasso": "lasso",
    "MRMR": "mrmr",
    "RFE": "rfe",
    "ReliefF": "relieff",
}
__all__ = list(_MODULE_OF)
__getattr__ = exports(__name__, _MODULE_OF)
