"""The first steps of every cutout model: the central pixels, their blanks and their noise."""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from export.graphs.graph import Graph
from radioclf.model import runtime
from radioclf.model.frame import Frames

# Gaussian noise has an rms of so many times its mean depth below zero.
_RMS_PER_DEPTH = math.sqrt(math.pi / 2)
_DEEPEST_SIGMA = 3
# With a smaller share of its pixels below zero, an image is clipped or lies on a pedestal.
_LEAST_BELOW_ZERO = 0.15
# The square that must have data is 2' wide, as it is for a source that is measured.
_NEAR_PIXELS = 64
_MOST_BLANK = 0.05


def framed(side: int) -> Graph:
    """Start a graph with ``frame``, which is 0 where it is blank, and its ``rms``.

    Both have the shape (batch, 1, rows, columns).
    """
    graph = Graph("pixels", ["height", "width"])
    _add_frame(graph, side)
    _add_noise(graph)
    return graph


def add_blanks(graph: Graph, side: int) -> None:
    """Add ``partly_blank``, for too little sky near the centre."""
    start = (side - _NEAR_PIXELS) // 2
    graph.add(
        """
        near = Slice(filled_map, starts, stops, plane)
        near_filled = ReduceSum<keepdims = 0>(near, image)
        partly_blank = Less(near_filled, fewest)
        """,
        starts=[start] * 2,
        stops=[start + _NEAR_PIXELS] * 2,
        plane=[2, 3],
        image=[1, 2, 3],
        fewest=(1 - _MOST_BLANK) * _NEAR_PIXELS**2,
    )


def noise_in(frames: Frames) -> NDArray[np.float32]:
    """Measure the noise of each frame as a model's graph does."""
    (rms,) = _noise_session(frames.shape[1]).run(None, {"pixels": frames})
    return rms.ravel()


@cache
def _noise_session(side: int) -> runtime.InferenceSession:
    graph = framed(side)
    graph.give("rms", 1, 1, 1)
    return runtime.open_session(graph.serialised(), gpu=False, threads=1)


def _add_frame(graph: Graph, side: int) -> None:
    """A negative pad crops, so an image of any size is brought to `side` about its middle."""
    graph.add(
        """
        planes = Unsqueeze(pixels, channel)
        sides = Shape<start = 1>(pixels)
        lacking = Sub(side, sides)
        odd = Mod(lacking, two)
        even = Sub(lacking, odd)
        before = Div(even, two)
        after = Add(before, odd)
        pads = Concat<axis = 0>(none, before, none, after)
        padded = Pad(planes, pads)
        square = Reshape(padded, shape)
        magnitude = Abs(square)
        is_finite = Less(magnitude, infinity)
        frame = Where(is_finite, square, zero)
        """,
        channel=[1],
        side=side,
        two=2,
        none=[0, 0],
        shape=[0, 1, side, side],
        infinity=np.finfo(np.float32).max,
        zero=0.0,
    )


def _add_noise(graph: Graph) -> None:
    """Sources only add, so what lies below zero is noise alone. ``rms`` is 0 if it is lost."""
    graph.add(
        f"""
        is_filled = Cast<to = {TensorProto.BOOL}>(frame)
        filled_map = Cast<to = {TensorProto.FLOAT}>(is_filled)
        filled = ReduceSum(filled_map, plane)
        is_below = Less(frame, zero)
        below_map = Cast<to = {TensorProto.FLOAT}>(is_below)
        below = ReduceSum(below_map, plane)
        samples = Max(below, one)
        negated = Neg(frame)
        depths = Relu(negated)
        rough_total = ReduceSum(depths, plane)
        rough_depth = Div(rough_total, samples)
        deepest = Mul(rough_depth, most_depths)
        capped = Min(depths, deepest)
        total = ReduceSum(capped, plane)
        mean_depth = Div(total, samples)
        measured_rms = Mul(mean_depth, rms_per_depth)
        fewest_below = Mul(filled, least_share)
        shows_noise = Greater(below, fewest_below)
        rms = Where(shows_noise, measured_rms, zero)
        """,
        plane=[2, 3],
        zero=0.0,
        one=1.0,
        least_share=_LEAST_BELOW_ZERO,
        most_depths=_DEEPEST_SIGMA * _RMS_PER_DEPTH,
        rms_per_depth=_RMS_PER_DEPTH,
    )
