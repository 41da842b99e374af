"""Keras to ONNX, checked by loading the result back."""

import math
from typing import Any

import keras
import numpy as np
import tensorflow as tf
import tf2onnx
from numpy.typing import NDArray
from onnx import numpy_helper

from radioclf.errors import RadioclfError
from radioclf.model.cnn import OnnxCnn, Outputs

TOLERANCE = 1e-5

_LARGE_WEIGHT = 4_000_000


class ExportError(RadioclfError):
    """No ONNX model can be made that gives the answers that Keras gives."""


def convert(model: keras.Model, examples: NDArray[np.float32]) -> bytes:
    """A model as ONNX, if on `examples` the two agree to `TOLERANCE`."""
    # On a GPU, TF32 would move Keras's answers by about 1e-4.
    tf.config.experimental.enable_tensor_float_32_execution(False)
    weights = _serialised(model, examples.shape[1:])
    check_parity(weights, examples, outputs_of(model, examples))
    return weights


def outputs_of(model: keras.Model, inputs: NDArray[np.float32]) -> Outputs:
    return {name: np.asarray(values) for name, values in _named(model, inputs).items()}


def check_parity(weights: bytes, examples: NDArray[np.float32], expected: Outputs) -> None:
    try:
        actual = OnnxCnn(weights).run(examples)
    except Exception as error:
        raise ExportError(f"ONNX Runtime cannot run the exported model: {error}") from error
    gap = np.max([abs(actual[name] - values).max() for name, values in expected.items()])
    if not gap <= TOLERANCE:
        raise ExportError(f"ONNX and Keras differ by {gap:.1e}, which is over {TOLERANCE:.0e}")


def _named(model: keras.Model, inputs: Any) -> dict[str, Any]:
    outputs = model(inputs, training=False)
    return outputs if isinstance(outputs, dict) else {"probabilities": outputs}


def _serialised(model: keras.Model, shape: tuple[int, ...]) -> bytes:
    # tf2onnx makes some twenty copies of every constant. So it is shown the large weights as
    # inputs, and their values are put in afterwards.
    large = {
        f"large{number}": weight
        for number, weight in enumerate(model.weights)
        if math.prod(weight.shape) >= _LARGE_WEIGHT
    }
    signature = [
        tf.TensorSpec((None, *shape), tf.float32, name="inputs"),
        *(tf.TensorSpec(weight.shape, tf.float32, name) for name, weight in large.items()),
    ]

    # Of tf2onnx's routes, only this one takes every Keras 3 model and keeps our names.
    @tf.function(input_signature=signature)
    def predict(inputs: tf.Tensor, *values: tf.Tensor) -> dict[str, tf.Tensor]:
        with keras.StatelessScope(list(zip(large.values(), values, strict=True))):
            return _named(model, inputs)

    proto, _ = tf2onnx.convert.from_function(predict, input_signature=signature, opset=17)
    del proto.graph.input[1:]
    for name, weight in large.items():
        proto.graph.initializer.append(numpy_helper.from_array(weight.numpy(), name))
    return proto.SerializeToString()
