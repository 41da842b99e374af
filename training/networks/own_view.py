"""The network for a source's own pixels, and the trunk and outputs that the others share."""

import keras
from keras import layers, ops

from catalogs import CLASSES
from radioclf.model.preprocessing import own_view
from radioclf.status import NETWORK_FLAGS

OUTPUTS = len(CLASSES) + len(NETWORK_FLAGS) + 1
"""Logits of the classes, of the flags, and of being FRII and not FRI."""

# Filters, as multiples of the width, and stride of each convolution.
_TRUNK = ((1, 2), (2, 2), (2, 1), (4, 2), (4, 1))


def small_network(width: int, dropout: float) -> keras.Model:
    inputs = keras.Input(own_view.SHAPE, name="views")
    return keras.Model(inputs, logits_of(inputs, width, dropout), name="own_view")


def logits_of(x: keras.KerasTensor, width: int, dropout: float) -> keras.KerasTensor:
    for number, (multiple, stride) in enumerate(_TRUNK):
        size = 4 if number == 0 else 3
        x = layers.Conv2D(multiple * width, size, stride, "same", use_bias=False)(x)
        x = layers.ReLU()(layers.BatchNormalization(momentum=0.95)(x))
    x = layers.GlobalAveragePooling2D(name="pool")(x)
    x = layers.Dropout(dropout)(layers.Dense(4 * width, activation="relu")(x))
    return layers.Dense(OUTPUTS, name="logits")(x)


def answering(network: keras.Model) -> keras.Model:
    """With the outputs that the runtime reads. The embedding has unit length."""
    logits = network.output
    pooled = network.get_layer("pool").output
    outputs = {
        "probabilities": ops.softmax(logits[:, : len(CLASSES)]),
        "doubts": ops.sigmoid(logits[:, len(CLASSES) : -1]),
        "frii": ops.sigmoid(logits[:, -1:]),
        "embedding": pooled / ops.sqrt(ops.sum(pooled * pooled, axis=1, keepdims=True) + 1e-12),
    }
    return keras.Model(network.input, outputs, name=network.name)
