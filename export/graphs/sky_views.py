"""``sky-views-1``, the steps of ``cutout``: all the sky at a position, in views of fixed scales.

The views are turned so that the emission near the centre lies level. What that leaves open, a half
turn and two mirrors, is averaged over.
"""

import math

import numpy as np
from numpy.typing import NDArray

from export.graphs.graph import Graph
from radioclf.model.preprocessing.views import CLIP_SIGMA

SKY_VIEWS = "sky-views-1"
FRAME_PIXELS = 128
REACH_PIXELS = FRAME_PIXELS // 2
"""The corners of the frame are left out, so that no direction shows more sky than another."""
SIDE = 32
ZOOMS = (1.25, 4.0)
"""How many of the sky's pixels a pixel of each view spans."""
SHAPE = (len(ZOOMS), SIDE, SIDE)
"""The views come first, since ONNX Runtime is slow along an axis as short as theirs."""
HALF_WEIGHT_SIGMA = 6.0
"""A pixel so far above the clip has half the say in the long axis that the brightest can have."""

_AXIS_PIXELS = 25
_CORE_PIXELS = 4
# The sky is first brought to a grid whose cells are this share of a view's pixel.
_CELL = 0.625
_MIRRORS = ((2,), (3,), (2, 3))


def axis_weights(xy: NDArray) -> NDArray:
    """For offsets from the centre: what each adds to a sum that has twice the long axis's angle."""
    squares = xy.real**2 + xy.imag**2
    return xy * xy / (squares + _CORE_PIXELS**2) * np.exp(-0.5 * squares / _AXIS_PIXELS**2)


def add_network(graph: Graph, network: bytes) -> list[str]:
    """Add ``uncalibrated``, and return the names of the network's other outputs."""
    add_views(graph)
    for number, axes in enumerate(_MIRRORS):
        graph.add(
            f"mirrored{number} = Slice(views, lasts, stops, axes, steps)",
            lasts=[-1] * len(axes),
            stops=[-SIDE - 1] * len(axes),
            axes=axes,
            steps=[-1] * len(axes),
        )
    graph.add("looks = Concat<axis = 0>(views, mirrored0, mirrored1, mirrored2)")
    graph.add_network(network, "looks")
    graph.add(
        """
        floored = Add(network_probabilities, tiny)
        network_logits = Log(floored)
        """,
        tiny=1e-30,
    )
    for name, mean in (("logits", "mean_logits"), ("doubts", "doubts"), ("frii", "frii")):
        graph.add(
            f"""
            {name}_width = Shape<start = 1>(network_{name})
            {name}_shape = Concat<axis = 0>(by_look, {name}_width)
            {name}_by_look = Reshape(network_{name}, {name}_shape)
            {mean} = ReduceMean<axes = [0], keepdims = 0>({name}_by_look)
            """,
            by_look=[1 + len(_MIRRORS), -1],
        )
    graph.add("uncalibrated = Softmax(mean_logits)")
    return ["doubts", "frii"]


def add_views(graph: Graph) -> None:
    """Add ``views``, of `SHAPE`, in sigmas above the clip."""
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
    _add_turn(graph, xy)
    for number, zoom in enumerate(ZOOMS):
        _add_view(graph, f"view{number}", zoom)
    names = ", ".join(f"view{number}" for number in range(len(ZOOMS)))
    graph.add(f"views = Concat<axis = 1>({names})")


def _add_turn(graph: Graph, xy: NDArray) -> None:
    """Add ``places``: where each pixel of a view lies along the sky's columns and rows."""
    weights = axis_weights(xy.ravel())
    steps = np.arange(SIDE) - (SIDE - 1) / 2
    level = np.add.outer(1j * steps, steps).ravel()
    graph.add(
        """
        softened = Add(excess, half_weight)
        say = Div(excess, softened)
        says = Flatten(say)
        moments = Gemm<transB = 1>(says, weights, tiny)
        along, across = Split<axis = 1>(moments)
        slope = Div(across, along)
        slope_angle = Atan(slope)
        is_behind = Less(along, zero)
        branch = Where(is_behind, pi, zero)
        twice_angle = Add(slope_angle, branch)
        angle = Mul(twice_angle, half)
        cosine = Cos(angle)
        sine = Sin(angle)
        direction = Concat<axis = 1>(cosine, sine)
        flat_places = MatMul(direction, level_and_upright)
        places = Reshape(flat_places, shape)
        """,
        half_weight=HALF_WEIGHT_SIGMA,
        weights=[weights.real, weights.imag],
        tiny=[1e-20, 0],
        zero=0.0,
        pi=math.pi,
        half=0.5,
        level_and_upright=[level.view(float), (1j * level).view(float)],
        shape=[0, SIDE, SIDE, 2],
    )


def _add_view(graph: Graph, name: str, zoom: float) -> None:
    """Blur and bin the sky, which is quick along rows and columns, and then sample it turned."""
    reach = min(math.ceil(zoom * SIDE / math.sqrt(2)), REACH_PIXELS)
    cells = 2 * math.ceil(reach / zoom / _CELL)
    pixels = np.arange(-reach, reach) + 0.5
    middles = (np.arange(cells) - (cells - 1) / 2) * _CELL * zoom
    shares = np.exp(-0.5 * ((middles[:, None] - pixels) / _blur_pixels(zoom)) ** 2)
    # Products of the tails would be subnormal numbers, which are very slow.
    shares = np.where(shares > 1e-4, shares, 0)
    shares /= _blur_pixels(zoom) * math.sqrt(2 * math.pi)
    graph.add(
        f"""
        {name}_sky = Slice(excess, starts, stops, plane)
        {name}_strips = MatMul({name}_sky, across)
        {name}_cells = MatMul(down, {name}_strips)
        {name}_grid = Mul(places, scale)
        {name} = GridSample({name}_cells, {name}_grid)
        """,
        starts=[REACH_PIXELS - reach] * 2,
        stops=[REACH_PIXELS + reach] * 2,
        plane=[2, 3],
        across=shares.T,
        down=shares,
        scale=2 / (cells * _CELL),
    )


def _blur_pixels(zoom: float) -> float:
    """With what sampling adds, this is the blur of `views.draw`, which draws them for training."""
    drawn = 0.5**2 + (0.35**2 + 0.5**2 / 6) * zoom**2
    return math.sqrt(drawn - (_CELL * zoom) ** 2 / 6)
