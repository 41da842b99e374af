"""The ridge line of each extended source, and the bend and Fanaroff-Riley ratio that it shows.

A source is cut into slices across the line between its ends, and a stiff curve is fitted to their
centroids. A horseshoe doubles back over that line, so its curve follows its knots instead.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radioclf.sources.ragged import Complex, Indices, Real
from radioclf.sources.segments import Segments

NODES = 11
RIDGE_FROM_ARCSEC = 20.0

_STEPS = np.linspace(0, 1, NODES)
_FROM_MIDDLE = abs(np.arange(NODES) - NODES // 2)
_SLICES = 14
_MOST_KNOTS = 14
_KNOTS_IN_A_LENGTH = 7
_SMALLEST_KNOT_PIXELS = 3.5
# A slope that is fainter than this beside the peak is a lobe's skirt, and no place for a corner.
_RIDGE_SHARE = 0.25
# Crumbs at a lobe's edge do not say where an arm goes.
_LEAST_WEIGHT = 0.08
# Stiffness smooths the curve where there is emission, and tension pulls it straight over a gap.
_STIFFNESS = 0.03
_TENSION = 0.003
# The ends of a bent source, and a horseshoe's, are closer than this share of the path between them.
_BENT = 0.85
_HORSESHOE = 0.7
# An S strays this share of its chord to either side, and a C is bent by this much.
_S_SHARE = 0.06
_C_DEG = 30.0
# The beam and the stiffness round a corner off, by this share of what is left of it.
_ROUNDING = 0.5
# A corner lies within so many nodes of the middle, and is rounded over as many to either side.
_CORNER_NODES = 2
# A core reaches so many beams, and at most this share of the ridge's length.
_CORE_BEAMS = 1.2
_CORE_SHARE = 0.2


class Knots(NamedTuple):
    """Places, the emission that each stands for, and those on a ridge: (sources, knots) each."""

    xy: Complex
    weight: Real
    on_ridge: NDArray[np.bool_]


class Points(NamedTuple):
    """For each source, places that stand for its emission, `along` it from 0 to 1."""

    xy: Complex
    weight: Real
    along: Real


class Ridges(NamedTuple):
    """Each has a row for each source that was traced. Lengths are in pixels.

    Attributes
    ----------
    nodes
        `NODES` places along each ridge.
    winding
        Its length over its greatest span.
    gap
        The share of its length between its middle and the nearest emission.
    """

    nodes: Complex
    winding: Real
    bend_deg: Real
    shape: NDArray[np.object_]
    gap: Real
    between_brightest: Real

    @classmethod
    def of(cls, segments: Segments, sources: Indices) -> "Ridges":
        """Trace one or more of the sources, which must be resolved."""
        points = _points(segments, sources)
        nodes = _curve(points)
        span = abs(nodes[:, None] - nodes[..., None]).max(axis=(1, 2))
        bend_deg, shape = _bends(nodes, is_unbroken=points.weight.min(axis=1) > 0)
        gap = np.where(points.weight, abs(points.along - 0.5), 1).min(axis=1)
        winding = abs(np.diff(nodes)).sum(axis=1) / span
        return cls(
            nodes, winding, bend_deg, shape, gap, _between_brightest(segments, sources, nodes)
        )


def knots_of(segments: Segments, sources: Indices) -> Knots:
    """Keep taking the brightest pixel that is left, with all round it. Spare knots weigh 0."""
    each, pixels = segments.body.each.pick(sources)
    xy = segments.body.xy[pixels]
    brightness = segments.body.brightness[pixels]
    length = 2 * each.max(abs(xy - each.spread(each.sum(xy) / each.counts)))
    smallest = _SMALLEST_KNOT_PIXELS * segments.survey.oversampling
    radius2 = each.spread(np.maximum(length / _KNOTS_IN_A_LENGTH, smallest) ** 2)
    x, y, left, radius2 = (
        np.asarray(a, np.float32) for a in (xy.real, xy.imag, brightness, radius2)
    )
    found: list[tuple[NDArray, ...]] = []
    while len(found) < _MOST_KNOTS and left[seeds := each.argmax(left)].any():
        distance2 = (x - each.spread(x[seeds])) ** 2 + (y - each.spread(y[seeds])) ** 2
        knots, in_knot = each.where(distance2 <= radius2)
        cores, in_core = each.where(distance2 <= radius2 / 4)
        above_floor = brightness[in_core] - 0.99 * cores.spread(cores.min(brightness[in_core]))
        is_peak = segments.is_peak[pixels[seeds]]
        # A peak, such as a faint core, tells more than its few pixels would.
        weight = np.sqrt(knots.sum(left[in_knot]), dtype=float) * np.where(is_peak, 1, 0.5)
        on_ridge = is_peak | (left[seeds] > _RIDGE_SHARE * segments.peak[sources])
        found.append((cores.mean(xy[in_core], above_floor), weight, on_ridge))
        left[in_knot] = 0
    return Knots._make(map(np.column_stack, zip(*found, strict=True)))


def _points(segments: Segments, sources: Indices) -> Points:
    knots = knots_of(segments, sources)
    rows = np.arange(len(sources))
    is_kept = knots.weight > _LEAST_WEIGHT * knots.weight.max(axis=1, keepdims=True)
    xy = np.where(is_kept, knots.xy, knots.xy[:, :1])
    paths = _paths(xy)
    start, end = np.divmod(paths.reshape(len(xy), -1).argmax(axis=1), xy.shape[1])
    length = paths[rows, start, end]
    chord = xy[rows, end] - xy[rows, start]
    is_open = ~segments.is_in_aperture(sources, xy[rows, start] + chord / 2)
    is_horseshoe = is_open & (abs(chord) < _HORSESHOE * length)
    is_bent = abs(chord) < np.where(is_open, _BENT, _HORSESHOE) * length
    points = _slices(segments, sources, np.where(is_bent, chord, np.nan))

    along = 0.5 + (paths[rows, start] - paths[rows, end]) / (2 * length[:, None] + 1e-9)
    points.weight[is_horseshoe] = 0
    at_knots = Points(xy, np.where(is_kept, knots.weight, 0), along)
    for column, values in zip(points, at_knots, strict=True):
        column[is_horseshoe, : xy.shape[1]] = values[is_horseshoe]
    return points


def _paths(xy: Complex) -> Real:
    """Measure between every two knots of each source, along the path that keeps to the emission."""
    lengths: Real = np.abs(xy[:, None] - xy[..., None])
    # With the cost of a step its cube, many short steps beat one long one.
    cost = lengths**3
    for via in range(xy.shape[1]):
        detour = cost[:, :, via, None] + cost[:, None, via]
        lengths = np.where(detour < cost, lengths[:, :, via, None] + lengths[:, None, via], lengths)
        cost = np.minimum(cost, detour)
    return lengths


def _slices(segments: Segments, sources: Indices, direction: Complex) -> Points:
    """Cut each across a direction or, where that is NaN, across its long axis."""
    each, pixels = segments.body.each.pick(sources)
    xy = segments.body.xy[pixels]
    brightness = segments.body.brightness[pixels]
    offsets = xy - each.spread(segments.centre[sources])
    long_axis = np.exp(0.5j * np.angle(each.sum(np.sqrt(brightness) * offsets**2)))
    along = (xy * each.spread(np.where(np.isnan(direction), long_axis, direction).conj())).real
    along -= each.spread(each.min(along))
    along /= each.spread(each.max(along) + 1e-9)
    slices = each.owner * _SLICES + (along * _SLICES).astype(np.intp)
    flux, x, y, middle = (
        np.bincount(slices, brightness * values, len(sources) * _SLICES).reshape(-1, _SLICES)
        for values in (1, xy.real, xy.imag, along)
    )
    total = np.where(flux, flux, 1)
    return Points(np.add(x, 1j * y) / total, np.sqrt(flux), middle / total)


def _curve(points: Points) -> Complex:
    """Fit the nodes to the points by least squares."""
    shares = np.maximum(1 - abs(points.along[:, None] - _STEPS[:, None]) * (NODES - 1), 0)
    weighted = shares * (points.weight / points.weight.sum(axis=1, keepdims=True))[:, None]
    steps = np.diff(np.eye(NODES))
    curvature = np.diff(np.eye(NODES), 2)
    support = weighted.sum(axis=2)
    support = np.minimum(support[:, :-2], support[:, 2:])[:, None]
    penalty = _STIFFNESS * (curvature * support) @ curvature.T + _TENSION * steps @ steps.T
    normal = weighted @ shares.swapaxes(1, 2) + penalty
    return np.linalg.solve(normal, weighted @ points.xy[..., None])[..., 0]


def _bends(nodes: Complex, is_unbroken: NDArray[np.bool_]) -> tuple[Real, NDArray[np.object_]]:
    """Measure the angle between each one's ends, seen from its corner, and name its shape."""
    start = nodes[:, :2].mean(axis=1)
    end = nodes[:, -2:].mean(axis=1)
    aside = ((nodes - start[:, None]) / (end - start + 1e-9)[:, None]).imag[:, 1:-1]
    is_s = np.minimum(aside.max(axis=1), -aside.min(axis=1)) > _S_SHARE
    may_be_corner = _FROM_MIDDLE[1:-1] <= _CORNER_NODES
    furthest = 1 + np.where(may_be_corner, abs(aside), 0).argmax(axis=1)
    corner = np.where(is_s, NODES // 2, furthest)
    rows = np.arange(len(nodes))
    at = nodes[rows, corner]
    beside = (nodes[rows, corner - _CORNER_NODES] + nodes[rows, corner + _CORNER_NODES]) / 2
    at = np.where(is_unbroken, at + _ROUNDING * (at - beside), at)
    angle = np.degrees(abs(np.angle((end - at) * (at - start).conj())))
    return angle, np.select([angle > _C_DEG, is_s], ["C", "S"], "straight").astype(object)


def _between_brightest(segments: Segments, sources: Indices, nodes: Complex) -> Real:
    """Measure between the brightest points of the two sides, leaving out a central core."""
    each, pixels = segments.body.each.pick(sources)
    xy = segments.body.xy[pixels]
    brightness = segments.body.brightness[pixels]
    node = abs(xy[:, None] - each.spread(nodes)).argmin(axis=1)
    is_central = _FROM_MIDDLE[node] <= 1
    half = NODES // 2
    central_peaks = np.where(is_central & segments.is_peak[pixels], brightness, 0)
    core = np.where(each.max(central_peaks), xy[each.argmax(central_peaks)], nodes[:, half])
    beam = segments.survey.beam_arcsec / segments.survey.pixel_arcsec
    radius = np.minimum(_CORE_BEAMS * beam, _CORE_SHARE * abs(np.diff(nodes)).sum(axis=1))

    offset = xy - each.spread(core)
    forwards = nodes[:, half + 1] - nodes[:, half - 1]
    is_ahead = np.where(is_central, (offset * each.spread(forwards.conj())).real > 0, node > half)
    outer = np.where(abs(offset) > each.spread(radius), brightness, 0)
    one = pixels[each.argmax(np.where(is_ahead, outer, 0))]
    other = pixels[each.argmax(np.where(is_ahead, 0, outer))]
    return np.abs(segments.refined(one) - segments.refined(other))
