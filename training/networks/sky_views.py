"""The network for views of all the sky: that of ``cutout``, and the second of ``default``."""

import keras
import numpy as np
from keras import ops

from radioclf.model.preprocessing.sky_view import SHAPE, SIDE
from training.networks.own_view import logits_of

_FLOOR = 1e-3
# A bright neighbour at the rim should not dim the source, nor a speck in empty sky look bright.
_TAPER_PIXELS = SIDE / 3
_LEAST_PEAK = 0.3
_MOST_PEAKS = 2.0


def sky_network(width: int, dropout: float) -> keras.Model:
    """The channels: brightness beside the peak, that stretched, in sigmas, and distance out."""
    views = keras.Input(SHAPE, name="views")
    # ONNX Runtime is slow along an axis as short as that of the views.
    sigmas = ops.transpose(views, (0, 3, 1, 2))
    steps = np.arange(SIDE, dtype=np.float32) - (SIDE - 1) / 2
    distance = np.hypot.outer(steps, steps)[None, None]
    taper = np.exp(-0.5 * (distance / _TAPER_PIXELS) ** 2)
    peak = ops.max(sigmas * taper, axis=(2, 3), keepdims=True) + _LEAST_PEAK
    relative = ops.minimum(sigmas / peak, _MOST_PEAKS)
    channels = [
        relative,
        ops.sqrt(ops.sqrt(relative + _FLOOR)) - _FLOOR**0.25,
        sigmas / (sigmas + 6),
        ops.zeros_like(sigmas[:, :1]) + (2 * distance / SIDE - 0.7),
    ]
    images = ops.transpose(ops.concatenate(channels, axis=1), (0, 2, 3, 1))
    return keras.Model(views, logits_of(images, width, dropout), name="sky_views")
