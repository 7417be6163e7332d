"""Numbers to a few ordered levels: quantile ranks for trees, MDL cuts for counts."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
