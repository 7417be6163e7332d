"""Adding nodes to a graph. The graph's own names start unlike any column's."""

from collections.abc import Iterable
from itertools import count
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

ML = "ai.onnx.ml"


class Builder:
    def __init__(self, taken: Iterable[str]) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._numbers, self._prefix = count(), "fewer/"
        names = list(taken)
        while any(name.startswith(self._prefix) for name in names):
            self._prefix += "/"
        self._known: dict[tuple[Any, ...], str] = {}

    def add(
        self, op: str, *inputs: Any, output: str = "", domain: str = "", **settings: Any
    ) -> str:
        """An input that is not a name is a constant."""
        names = [own if isinstance(own, str) else self.constant(own) for own in inputs]
        output = output or self._new_name()
        self.nodes.append(helper.make_node(op, names, [output], output, domain=domain, **settings))
        return output

    def constant(self, value: Any) -> str:
        array = np.asarray(value)
        key = array.dtype, array.shape, array.tobytes()
        if key not in self._known:
            self._known[key] = self._new_name()
            self.constants.append(numpy_helper.from_array(array, self._known[key]))
        return self._known[key]

    def as_places(self, numbers: str) -> str:
        return self.add("Cast", numbers, to=TensorProto.INT64)

    def as_numbers(self, places: str) -> str:
        return self.add("Cast", places, to=TensorProto.DOUBLE)

    def _new_name(self) -> str:
        return f"{self._prefix}{next(self._numbers)}"
