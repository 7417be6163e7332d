"""How kernels are compiled: once, without the GIL, and with NaN taken seriously."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba.core import config, event, types
from numba.core.registry import CPUDispatcher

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


class _Step(CPUDispatcher):
    """A kernel as other kernels call it. It has no way in from Python, which is slow to compile."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Numba would compile it again for each constant that it is given.
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)


class _Compiled(CPUDispatcher):
    def __init__(self, function: Kernel, local_types: dict, options: dict[str, Any]) -> None:
        target = options | {"nopython": True}
        self._step = _Step(function, local_types, target | {"no_cpython_wrapper": True})
        super().__init__(function, local_types, target)
        with suppress(RuntimeError):  # No cache folder is writable.
            self._cache = KernelCache(function, options)

    @property
    def _numba_type_(self) -> Any:
        return self._step._numba_type_


def _compile(function: Kernel, **options: Any) -> Kernel:
    options.update(nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    is_off = config.DISABLE_JIT  # type: ignore[attr-defined]
    return function if is_off else _Compiled(function, {}, options)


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
