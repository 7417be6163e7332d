"""How kernels are compiled: once, without the GIL, and with NaN taken seriously."""

from collections.abc import Callable
from typing import Any

import numba

Kernel = Callable[..., Any]


def _compile(function: Kernel, **options: Any) -> Kernel:
    options.update(nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # No cache folder is writable.
        return numba.njit(**options)(function)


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
