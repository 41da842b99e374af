"""The teacher of ``default``: the first three stages of a ResNet-18 that has seen ImageNet."""

import keras
import numpy as np
from huggingface_hub import hf_hub_download
from keras import KerasTensor, layers
from safetensors.numpy import load_file

from radioclf.model.preprocessing import own_view
from training.networks.own_view import OUTPUTS

_WIDTHS = (64, 128, 256)
_NORM_WEIGHTS = ("weight", "bias", "running_mean", "running_var")
# How a view's channels first stand in for red, green and blue.
_COLOURS = ((2, 0, 0), (1, 3, 1), (0, 0, 2), (0.3, -0.3, 0), (0.3, 0, 0))


def teacher_network(pretrained: str, dropout: float, bfloat16: bool = False) -> keras.Model:
    """`pretrained` names timm's weights on Hugging Face."""
    keras.config.set_dtype_policy("mixed_bfloat16" if bfloat16 else "float32")
    inputs = keras.Input(own_view.SHAPE)
    x = layers.Conv2D(3, 1, name="colours")(layers.UpSampling2D(interpolation="bilinear")(inputs))
    x = layers.ReLU()(_convolved(x, _WIDTHS[0], 7, 2, "conv1", "bn1"))
    x = layers.MaxPooling2D(3, 2)(layers.ZeroPadding2D()(x))
    for stage, width in enumerate(_WIDTHS, 1):
        x = _block(x, width, min(stage, 2), f"layer{stage}.0")
        x = _block(x, width, 1, f"layer{stage}.1")
    x = layers.Dropout(dropout)(layers.GlobalAveragePooling2D()(x))
    network = keras.Model(inputs, layers.Dense(OUTPUTS, dtype="float32")(x))
    keras.config.set_dtype_policy("float32")

    stored = load_file(hf_hub_download(pretrained, "model.safetensors"))
    network.get_layer("colours").set_weights([np.array([[_COLOURS]]), np.full(3, -0.5)])
    for layer in network.layers:
        if isinstance(layer, layers.BatchNormalization):
            layer.set_weights([stored[f"{layer.name}.{name}"] for name in _NORM_WEIGHTS])
        elif f"{layer.name}.weight" in stored:
            layer.set_weights([stored[f"{layer.name}.weight"].transpose(2, 3, 1, 0)])
    return network


def _block(x: KerasTensor, width: int, stride: int, name: str) -> KerasTensor:
    change = layers.ReLU()(_convolved(x, width, 3, stride, f"{name}.conv1", f"{name}.bn1"))
    change = _convolved(change, width, 3, 1, f"{name}.conv2", f"{name}.bn2")
    if stride > 1:
        x = _convolved(x, width, 1, stride, f"{name}.downsample.0", f"{name}.downsample.1")
    return layers.ReLU()(x + change)


def _convolved(
    x: KerasTensor, width: int, size: int, stride: int, name: str, norm_name: str
) -> KerasTensor:
    padding = "same"
    if stride > 1:
        # With a stride, PyTorch pads both sides and Keras's "same" only one.
        x = layers.ZeroPadding2D(size // 2)(x)
        padding = "valid"
    x = layers.Conv2D(width, size, stride, padding, use_bias=False, name=name)(x)
    return layers.BatchNormalization(momentum=0.9, epsilon=1e-5, name=norm_name)(x)
