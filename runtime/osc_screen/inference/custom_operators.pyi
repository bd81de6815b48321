"""A library of operators for ONNX Runtime. Python needs only its `__file__`."""
