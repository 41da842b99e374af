"""The network of ``default`` and ``ensemble``: one small trunk that looks at each view in turn."""

import keras
from keras import layers, ops

from catalogs import CLASSES
from radioclf.model.preprocessing import views
from radioclf.status import NETWORK_FLAGS

OUTPUTS = len(CLASSES) + len(NETWORK_FLAGS)

# Filters, as multiples of the width, and stride of each convolution.
_TRUNK = ((1, 2), (1.5, 1), (2, 2), (3, 1), (4, 2), (4, 1))


def two_view_network(width: int, dropout: float) -> keras.Model:
    """From a batch of views to logits: the classes', and then the doubts'."""
    inputs = keras.Input(views.SHAPE, name="views")
    # Folding the views into the batch shares the trunk, and its batch statistics, between them.
    x = ops.reshape(inputs, (-1, *views.SHAPE[1:]))
    for number, (multiple, stride) in enumerate(_TRUNK):
        filters = int(multiple * width)
        size = 4 if number == 0 else 3
        x = layers.Conv2D(filters, size, stride, "same", use_bias=False, name=f"conv{number}")(x)
        x = layers.BatchNormalization(momentum=0.95, name=f"norm{number}")(x)
        x = layers.ReLU(name=f"relu{number}")(x)
    x = layers.GlobalAveragePooling2D(name="pool")(x)
    x = ops.reshape(x, (-1, len(views.LENSES) * filters))
    x = layers.Dense(4 * width, activation="relu", name="combine")(x)
    x = layers.Dropout(dropout, name="dropout")(x)
    return keras.Model(inputs, layers.Dense(OUTPUTS, name="logits")(x), name="two_view")


def answering(network: keras.Model) -> keras.Model:
    """With the outputs that the runtime reads. The embedding has unit length."""
    logits, pooled = network.output, network.get_layer("combine").input
    outputs = {
        "probabilities": ops.softmax(logits[:, : len(CLASSES)]),
        "doubts": ops.sigmoid(logits[:, len(CLASSES) :]),
        "embedding": pooled / ops.sqrt(ops.sum(pooled * pooled, axis=1, keepdims=True) + 1e-12),
    }
    return keras.Model(network.input, outputs)
