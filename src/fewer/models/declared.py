"""Holding what a file gave to the types that our records declare."""

from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from fewer.arrays import Bools, Floats, Ints
from fewer.data.training import Fitted

_DTYPE_KINDS = {Floats: "f", Ints: "iu", Bools: "b"}
_field_types = cache(get_type_hints)


def check_types(record: type, fields: dict[str, Any]) -> None:
    for name, value in fields.items():
        if not _is_a(value, _field_types(record)[name]):
            raise TypeError(f"{record.__name__}.{name} has the wrong type")


def _is_a(value: Any, declared: Any) -> bool:
    origin, arguments = get_origin(declared), get_args(declared)
    if declared is Any:  # A class's label.
        return isinstance(value, str | int | float)
    if declared is float:
        return isinstance(value, int | float)
    if declared is int:
        return type(value) is int
    if origin in (Union, UnionType):
        return any(_is_a(value, choice) for choice in arguments)
    if origin is Literal:
        return value in arguments
    if origin is tuple:
        if type(value) is tuple and arguments[-1] is ...:
            arguments = arguments[:1] * len(value)
        is_whole = type(value) is tuple and len(value) == len(arguments)
        return is_whole and all(map(_is_a, value, arguments))
    if isinstance(value, np.ndarray):
        is_array = origin is not None  # Of the declared types left, only arrays are generic.
        kinds = _DTYPE_KINDS.get(declared, "biuf")
        return is_array and value.dtype.kind in kinds and value.dtype.isnative
    # `Fitted` is a protocol, which `Model.check` tries out.
    return origin is None and (declared is Fitted or isinstance(value, declared))
