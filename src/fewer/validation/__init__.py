"""Folds, intervals, and sound comparisons of scores."""

from fewer.lazy import exports

_MODULE_OF = {"Estimate": "estimate"}
__all__ = list(_MODULE_OF)
__getattr__ = exports(__name__, _MODULE_OF)
