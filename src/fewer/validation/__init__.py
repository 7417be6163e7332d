"""Folds, intervals, and sound comparisons of scores."""

from fewer.lazy import exports

_MODULE_OF = {
    "Estimate": "estimate",
    "borda": "voting",
    "compare_models": "voting",
    "nogueira": "stability",
    "scott_knott": "grouping",
    "top_group": "voting",
}
__all__ = list(_MODULE_OF)
__getattr__ = exports(__name__, _MODULE_OF)
