"""An ONNX graph in 64-bit numbers. Only this module loads without the extra."""

from importlib.util import find_spec

from fewer.errors import InputError
from fewer.models.description.whole import describe
from fewer.models.model import Model


def as_onnx(model: Model) -> bytes:
    if find_spec("onnx") is None:
        raise InputError("ONNX is not installed. In fewer's folder, run: pip install '.[onnx]'")
    from fewer.models.exports.onnx.graph import onnx_of

    return onnx_of(describe(model, "onnx"), model.target)
