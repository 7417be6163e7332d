"""How kernels are compiled: once, without the GIL, and with NaN taken seriously."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core import event
from numba.extending import is_jitted

from fewer.kernel_cache import KernelCache

Kernel = Callable[..., Any]


class _CompileNotice(event.Listener):
    """Says once why a first run pauses. Loading from the cache raises no such event."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("fewer."):
            self.said = True
            logging.getLogger("fewer").warning("Compiling for this machine; later runs skip this.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())


def _compile(function: Kernel, **options: Any) -> Kernel:
    options.update(nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    compiled = numba.njit(**options)(function)
    if is_jitted(compiled):  # It is not under NUMBA_DISABLE_JIT.
        with suppress(RuntimeError):  # No cache folder is writable.
            compiled._cache = KernelCache(function, options)  # type: ignore[attr-defined]
    return compiled


def kernel(function: Kernel) -> Kernel:
    """Compile a function of arrays and numbers."""
    return _compile(function)


def summing_kernel(function: Kernel) -> Kernel:
    """Compile a function whose sums may be reordered, so that they vectorise."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def lean_kernel(function: Kernel) -> Kernel:
    """Compile a function that allocates nothing, and so need not count references."""
    return _compile(function, _nrt=False)


def inline(function: Kernel) -> Kernel:
    """Compile a step of a hot loop into its callers. It must allocate nothing."""
    return _compile(function, _nrt=False, forceinline=True)
