"""Clusterings of a table's columns."""

from fewer.lazy import exports

_MODULE_OF = {
    "CoClust": "coclust",
    "ColumnClustering": "base",
    "HierarchicalColumns": "rivals",
    "IntegerP": "integer.models",
    "IntegerV": "integer.models",
    "KMeansColumns": "rivals",
    "quality_indexes": "indexes",
}

__all__ = list(_MODULE_OF)
__getattr__ = exports(__name__, _MODULE_OF)
