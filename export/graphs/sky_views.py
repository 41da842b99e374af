"""``sky-views-1``, the steps of ``cutout``: all the sky at a position, in views of fixed scales.

These are the views and the pose of `radioclf.model.preprocessing.sky_view`, made from a whole
frame. The pose follows from the emission, so a turned or mirrored image gives the same views.
"""

import math

import numpy as np
from numpy.typing import NDArray

from export.graphs.graph import Graph
from radioclf.model.preprocessing.sky_view import (
    HALF_WEIGHT_SIGMA,
    REACH_PIXELS,
    SIDE,
    ZOOMS,
    nearness,
)
from radioclf.model.preprocessing.views import CLIP_SIGMA

SKY_VIEWS = "sky-views-1"
FRAME_PIXELS = 2 * REACH_PIXELS

# The sky is first brought to a grid whose cells are this share of a view's pixel.
_CELL = 0.625
_CELLS = 2 * math.ceil(SIDE / math.sqrt(2) / _CELL)
"""So many hold a view at any angle."""


def add_network(graph: Graph, network: bytes) -> list[str]:
    """Add ``uncalibrated``, and return the names of the network's other outputs."""
    add_views(graph)
    graph.add_network(network, "views")
    graph.add(
        """
        uncalibrated = Identity(network_probabilities)
        doubts = Identity(network_doubts)
        frii = Identity(network_frii)
        """
    )
    return ["doubts", "frii"]


def add_views(graph: Graph) -> None:
    """Add ``views``, in sigmas above the clip."""
    steps = np.arange(FRAME_PIXELS) - (FRAME_PIXELS - 1) / 2
    xy = np.add.outer(1j * steps, steps)
    graph.add(
        """
        unit = Where(shows_noise, rms, endless)
        sigmas = Div(frame, unit)
        lowered = Sub(sigmas, clip)
        above_clip = Clip(lowered, zero, brightest)
        excess = Mul(above_clip, circle)
        """,
        endless=np.finfo(np.float32).max,
        clip=CLIP_SIGMA,
        zero=0.0,
        brightest=1e8,
        circle=(abs(xy) < REACH_PIXELS).astype(float),
    )
    _add_pose(graph, xy.ravel())
    names = [f"cells{number}" for number in range(len(ZOOMS))]
    for name, zoom in zip(names, ZOOMS, strict=True):
        _add_cells(graph, name, zoom)
    steps = (np.arange(SIDE) - (SIDE - 1) / 2) * 2 / (_CELLS * _CELL)
    level = np.add.outer(1j * steps, steps).ravel()
    graph.add(
        f"""
        cells = Concat<axis = 1>({", ".join(names)})
        flat_grid = MatMul(level, pose)
        grid = Reshape(flat_grid, shape)
        planes_of_views = GridSample(cells, grid)
        views = Transpose<perm = [0, 2, 3, 1]>(planes_of_views)
        """,
        level=np.column_stack([level.real, level.imag]),
        shape=[0, SIDE, SIDE, 2],
    )


def _add_pose(graph: Graph, xy: NDArray) -> None:
    """Add ``pose``, whose two rows are the directions of a view's axes on the sky."""
    second = nearness(xy) * xy * xy
    third = nearness(xy) * abs(xy) ** 2 * xy
    graph.add(
        """
        softened = Add(excess, half_weight)
        say = Div(excess, softened)
        says = Flatten(say)
        moments = Gemm<transB = 1>(says, weights, tiny)
        along, across, skew = Split<axis = 1>(moments, lengths)
        slope = Div(across, along)
        slope_angle = Atan(slope)
        is_behind = Less(along, zero)
        branch = Where(is_behind, pi, zero)
        twice_angle = Add(slope_angle, branch)
        angle = Mul(twice_angle, half)
        cosine = Cos(angle)
        sine = Sin(angle)
        minus_sine = Neg(sine)
        flat_axes = Concat<axis = 1>(cosine, sine, minus_sine, cosine)
        axes = Reshape(flat_axes, square)
        skew_column = Unsqueeze(skew, last)
        skew_on_axes = MatMul(axes, skew_column)
        is_reversed = Less(skew_on_axes, zero)
        reversed = Neg(axes)
        pose = Where(is_reversed, reversed, axes)
        """,
        half_weight=HALF_WEIGHT_SIGMA,
        weights=[second.real, second.imag, third.real, third.imag],
        tiny=[1e-20, 0, 0, 0],
        lengths=[1, 1, 2],
        zero=0.0,
        pi=math.pi,
        half=0.5,
        square=[0, 2, 2],
        last=[2],
    )


def _add_cells(graph: Graph, name: str, zoom: float) -> None:
    """Blur and bin the sky, which is quick along rows and columns, before it is sampled turned."""
    reach = min(math.ceil(zoom * SIDE / math.sqrt(2)), REACH_PIXELS)
    cells = min(2 * math.ceil(reach / zoom / _CELL), _CELLS)
    pixels = np.arange(-reach, reach) + 0.5
    middles = (np.arange(cells) - (cells - 1) / 2) * _CELL * zoom
    shares = np.exp(-0.5 * ((middles[:, None] - pixels) / _blur_pixels(zoom)) ** 2)
    # Products of the tails would be subnormal numbers, which are very slow.
    shares = np.where(shares > 1e-4, shares, 0)
    shares /= _blur_pixels(zoom) * math.sqrt(2 * math.pi)
    rim = (_CELLS - cells) // 2
    graph.add(
        f"""
        {name}_sky = Slice(excess, starts, stops, plane)
        {name}_strips = MatMul({name}_sky, across)
        {name}_filled = MatMul(down, {name}_strips)
        {name} = Pad({name}_filled, pads)
        """,
        starts=[REACH_PIXELS - reach] * 2,
        stops=[REACH_PIXELS + reach] * 2,
        plane=[2, 3],
        across=shares.T,
        down=shares,
        pads=[0, 0, rim, rim] * 2,
    )


def _blur_pixels(zoom: float) -> float:
    """With what sampling adds, this is the blur of `views.draw`, which draws them for training."""
    drawn = 0.5**2 + (0.35**2 + 0.5**2 / 6) * zoom**2
    return math.sqrt(drawn - (_CELL * zoom) ** 2 / 6)
