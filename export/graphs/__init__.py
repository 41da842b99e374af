"""The steps that go into a model's ONNX file with its network, in standard operators."""
