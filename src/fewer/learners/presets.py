"""The names that the command line and protocols use. Each public class lists its own."""

from collections.abc import Mapping
from types import ModuleType
from typing import Any, NamedTuple

from sklearn.base import clone

from fewer.errors import unknown


class Method(NamedTuple):
    """A preset, with the class that serves each kind of outcome."""

    label: str
    options: Mapping[str, Any]
    classes: dict[str, type]


def methods_in(package: ModuleType) -> dict[str, Method]:
    """By name, the presets of the classes in a package's stub."""
    methods: dict[str, Method] = {}
    for public in (getattr(package, name) for name in package.__all__):
        for name, label, options in public.presets:
            classes = methods.setdefault(name, Method(label, options, {})).classes
            if classes.keys() & public.serves:
                raise TypeError(f"{public.__name__} needs presets of its own: {name!r} is taken.")
            classes |= dict.fromkeys(public.serves, public)
    return dict(sorted(methods.items()))


def with_options(estimator: Any, options: dict[str, Any]) -> Any:
    """A copy with some settings changed."""
    if not options:
        return estimator
    known = estimator.get_params()
    if others := sorted(options.keys() - known.keys()):
        raise unknown(f"{type(estimator).__name__} setting", others[0], known)
    return clone(estimator).set_params(**options)
