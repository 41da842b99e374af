"""The preprocessing of `radioclf.model.preprocessing.becker`, as a graph round its networks."""

import numpy as np

from export.graphs.graph import Graph
from radioclf.model.preprocessing import becker
from radioclf.sky.survey import FIRST

# These networks cannot say that there is no source, so there is one if any pixel is so bright and
# so near. A host often lies in empty sky between its lobes.
_SOURCE_SIGMA = 5.0
_SOURCE_ARCSEC = 45
# In float32, rounding error can drop a pixel that lies exactly on a level to the one below.
_SLACK = 1e-4
_TINY = 1e-30


def add_network(graph: Graph, network: bytes, side: int, *, is_clipped: bool) -> list[str]:
    """The network takes the central `side` pixels. `is_clipped` adds the steps of Griese et al."""
    if is_clipped:
        _add_levels(graph)
    _add_threshold(graph, "levels" if is_clipped else "frame", side)
    graph.add_network(network, "thresholded")
    graph.add("uncalibrated = Identity(network_probabilities)")
    _add_detection(graph)
    return []


def _add_levels(graph: Graph) -> None:
    graph.add(
        """
        clip = Mul(rms, clip_sigma)
        lowered = Sub(frame, clip)
        excess = Relu(lowered)
        most_excess = ReduceMax<axes = [2, 3]>(excess)
        full_scale = Max(most_excess, tiny)
        shares = Div(excess, full_scale)
        exact_levels = Mul(shares, most_levels)
        raised_levels = Add(exact_levels, slack)
        levels = Floor(raised_levels)
        """,
        clip_sigma=becker.GRIESE_CLIP_SIGMA,
        tiny=_TINY,
        most_levels=float(becker.GRIESE_LEVELS),
        slack=_SLACK,
    )


def _add_threshold(graph: Graph, image: str, side: int) -> None:
    window = becker.central(side)
    graph.add(
        f"""
        least = ReduceMin<axes = [2, 3]>({image})
        above_least = Sub({image}, least)
        spread = ReduceMax<axes = [2, 3]>(above_least)
        span = Max(spread, tiny)
        scaled = Div(above_least, span)
        mean = ReduceMean<axes = [2, 3]>(scaled)
        residuals = Sub(scaled, mean)
        squares = Mul(residuals, residuals)
        variance = ReduceMean<axes = [2, 3]>(squares)
        deviation = Sqrt(variance)
        margin = Mul(deviation, deviations)
        cut = Add(mean, margin)
        cropped = Slice(scaled, starts, stops, plane)
        is_under_cut = Less(cropped, cut)
        kept = Where(is_under_cut, zero, cropped)
        thresholded = Reshape(kept, shape)
        """,
        tiny=_TINY,
        deviations=float(becker.THRESHOLD_DEVIATIONS),
        starts=[window.start] * 2,
        stops=[window.stop] * 2,
        plane=[2, 3],
        zero=0.0,
        shape=[0, side, side, 1],
    )


def _add_detection(graph: Graph) -> None:
    reach = round(_SOURCE_ARCSEC / FIRST.pixel_arcsec)
    window = becker.central(2 * reach)
    offsets = np.arange(-reach, reach) + 0.5
    graph.add(
        """
        middle = Slice(frame, starts, stops, plane)
        circled = Mul(middle, circle)
        brightest = ReduceMax<axes = [2, 3]>(circled)
        faintest = Mul(rms, source_sigma)
        is_above = Greater(brightest, faintest)
        is_detected = Reshape(is_above, flat)
        """,
        starts=[window.start] * 2,
        stops=[window.stop] * 2,
        plane=[2, 3],
        circle=(np.hypot.outer(offsets, offsets) < reach).astype(float),
        source_sigma=_SOURCE_SIGMA,
        flat=[-1],
    )
