"""The model of ``default``: the mean of two networks' opinions."""

import math

import keras
from keras import ops

from radioclf.model.preprocessing import own_view, sky_view
from radioclf.model.preprocessing.steps import TWO_VIEWS_SHAPE
from training.networks.own_view import answering


def two_opinions(of_own_pixels: keras.Model, of_sky: keras.Model) -> keras.Model:
    """A source that is shown no sky has the first opinion twice.

    The doubts and the embedding are of the source itself, and never of its neighbours.
    """
    views = keras.Input(TWO_VIEWS_SHAPE, name="views")
    own, sky = ops.split(views, [own_view.SHAPE[2]], axis=3)
    first = answering(of_own_pixels)(own)
    has_sky = ops.max(ops.reshape(sky, (-1, math.prod(sky_view.SHAPE))), axis=1, keepdims=True) > 0
    second = answering(of_sky)(ops.take(sky, _rows_to_run(has_sky[:, 0]), axis=0))
    classes, frii = (
        [first[name], ops.where(has_sky, second[name], first[name])]
        for name in ("probabilities", "frii")
    )
    outputs = first | {
        "probabilities": (classes[0] + classes[1]) / 2,
        "frii": (frii[0] + frii[1]) / 2,
        "opinions": ops.concatenate(classes, axis=1),
    }
    return keras.Model(views, outputs, name="two_views")


def _rows_to_run(has_sky: keras.KerasTensor) -> keras.KerasTensor:
    """A batch with no sky runs one row, which goes unused. Any other keeps its shape, for a GPU."""
    is_first = ops.equal(ops.cumsum(ops.ones_like(has_sky, "int32"), axis=0), 1)
    (rows,) = ops.nonzero(ops.logical_or(is_first, ops.any(has_sky)))
    return rows
