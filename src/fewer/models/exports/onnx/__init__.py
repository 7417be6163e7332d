"""An ONNX graph in 64-bit numbers."""
