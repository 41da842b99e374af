"""ConvXpress, from Table 2 of Becker et al. 2021 (MNRAS 503, 1828)."""

import keras
from keras import layers

from radioclf.survey import CLASSES, CUTOUT_PIXELS


def convxpress() -> keras.Model:
    """The table prints a pooling stride of 1, but only 2 gives the paper's parameter count."""
    x = inputs = keras.Input((CUTOUT_PIXELS, CUTOUT_PIXELS, 1))
    for filters, strides in ((32, (2, 1, 1)), (64, (2, 1, 1)), (128, (1, 1, 1)), (256, (1, 1))):
        for stride in strides:
            x = layers.Conv2D(
                filters, 3, stride, "same", activation="relu", kernel_initializer="he_normal"
            )(x)
        x = layers.Dropout(0.25)(layers.MaxPooling2D(2)(x))
    x = layers.Dense(500, kernel_regularizer=keras.regularizers.L2(0.01))(layers.Flatten()(x))
    outputs = layers.Dense(len(CLASSES), activation="softmax")(layers.Dropout(0.5)(x))
    return keras.Model(inputs, outputs, name="convxpress")
