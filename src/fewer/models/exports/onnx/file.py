"""The graph with its inputs and outputs."""

from importlib.util import find_spec

import numpy as np

from fewer.errors import InputError, listing
from fewer.models.description.whole import describe
from fewer.models.model import Model

_OPSET, _ML_OPSET, _FILE_VERSION = 21, 5, 10  # Those of ONNX 1.16, the first with TreeEnsemble.


def as_onnx(model: Model) -> bytes:
    if find_spec("onnx") is None:
        raise InputError("ONNX is not installed. In fewer's folder, run: pip install '.[onnx]'")
    from onnx import TensorProto, helper

    from fewer.models.exports.onnx.builder import ML, Builder
    from fewer.models.exports.onnx.steps import Tensors

    description = describe(model, "onnx")
    if shared := sorted(set(model.columns) & set(description.columns)):
        raise InputError(
            f"In ONNX an input and an output cannot both be named {listing(shared)}. Rename that "
            "column and run the study again, or use another --format."
        )
    graph = Builder([*model.columns, *description.columns])
    tensors, outputs = Tensors(graph, description), []
    for name, place in description.columns.items():
        tensor, kind = tensors.by_row(place), TensorProto.DOUBLE
        if name == "prediction" and model.classes:
            labels = np.array(model.classes)
            tensor = graph.add("Gather", labels, graph.as_places(tensor))
            kind = helper.np_dtype_to_tensor_dtype(labels.dtype)
        graph.add("Identity", tensor, output=name)
        outputs.append(helper.make_tensor_value_info(name, kind, ["rows"]))
    kinds = {
        "number": (TensorProto.DOUBLE, "A number, or NaN if empty."),
        "date": (TensorProto.DOUBLE, "Days since 1 January 1970, or NaN if empty."),
        "category": (TensorProto.STRING, "A level, or no text if empty."),
    }
    inputs = [
        helper.make_tensor_value_info(own.name, kinds[own.kind][0], ["rows"], kinds[own.kind][1])
        for own in model.raw_inputs
    ]
    whole = helper.make_model(
        helper.make_graph(graph.nodes, "model", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", _OPSET), helper.make_opsetid(ML, _ML_OPSET)],
        ir_version=_FILE_VERSION,
        producer_name="fewer",
        doc_string=f"Predicts {model.target!r}.",
    )
    return whole.SerializeToString()
