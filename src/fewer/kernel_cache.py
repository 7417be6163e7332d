"""Numba's cache of compiled kernels, made safe against upgrades and damage.

Numba watches a kernel's own file alone, though it compiles in the kernels and constants of others.
It has no public way to change that, so `pyproject.toml` bounds its version.
"""

import hashlib
import pickle
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np
from numba.core import caching, config, serialize
from numba.core.dispatcher import Dispatcher


@cache
def _module_digest(name: str) -> str:
    """A hash of a module's source, and of all that its kernels could take from other modules.

    It is taken at the module's first kernel, when its imports are done.
    """
    module: Any = sys.modules[name]
    digest = hashlib.sha256(module.__loader__.get_data(module.__file__))
    for value in list(vars(module).values()):
        if _is_constant(value):
            digest.update(repr(value.tolist() if isinstance(value, np.ndarray) else value).encode())
        elif (home := _home(value)).startswith("fewer.") and home != name:
            digest.update(_module_digest(home).encode())
    return digest.hexdigest()


def _is_constant(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_constant, value))
    return isinstance(value, int | float | np.generic | np.ndarray)


def _home(value: Any) -> str:
    """The module behind a value that a kernel can use: a module, a kernel or a named tuple."""
    if isinstance(value, ModuleType):
        return value.__name__
    is_kernel = isinstance(value, Dispatcher) or type(value).__module__.startswith("numba.")
    is_record = isinstance(value, type) and issubclass(value, tuple)
    return value.__module__ if is_kernel or is_record else ""


class _CheckedFiles(caching.IndexDataCacheFile):
    """A file that is damaged, or is not the one that the index promises, counts as absent."""

    def save(self, key: Any, data: Any) -> None:
        labelled = serialize.dumps((self._source_stamp, key, data))
        super().save(key, zlib.compress(labelled, level=0))  # For its checksum.

    def load(self, key: Any) -> Any:
        with suppress(Exception):  # A damaged pickle can raise nearly anything.
            stamp, own_key, data = pickle.loads(zlib.decompress(super().load(key)))
            if (stamp, own_key) == (self._source_stamp, key):
                return data
        return None

    def _load_index(self) -> dict[Any, str]:
        try:
            return super()._load_index()
        except Exception:
            return {}


class KernelCache(caching.FunctionCache):
    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function)
        stamp = (_module_digest(function.__module__), options)
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def _index_key(self, sig: Any, codegen: Any) -> tuple[Any, ...]:
        # Otherwise NUMBA_BOUNDSCHECK=1 would load kernels that check nothing.
        return (*super()._index_key(sig, codegen), getattr(config, "BOUNDSCHECK", None))

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # On a full disk, the next run compiles again.
            super().save_overload(sig, data)
