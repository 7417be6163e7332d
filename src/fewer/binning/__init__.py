"""Numbers to a few ordered levels: quantile ranks for trees, MDL cuts for counts."""

from fewer.lazy import exports

_MODULE_OF = {"MDLDiscretizer": "discretizer"}
__all__ = list(_MODULE_OF)
__getattr__ = exports(__name__, _MODULE_OF)
