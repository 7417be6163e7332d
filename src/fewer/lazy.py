"""Public names that are imported on first use, so that start-up pays only for what it needs."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any


def exports(package: str, module_of: Mapping[str, str]) -> Callable[[str], Any]:
    """A package's `__getattr__`, from each public name's module within the package."""

    def find(name: str) -> Any:
        if name not in module_of:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{module_of[name]}"), name)

    return find
