"""``shape-1``: the size, axis ratio and bend of each source.

Adapted models were fitted to these numbers, so they must not change: write a new function.
"""

from typing import NamedTuple

import numpy as np

from radioclf.sky.beam import FWHM_PER_SIGMA
from radioclf.sources.background import EDGE_SIGMA
from radioclf.sources.bend import bends_deg
from radioclf.sources.ragged import Complex, Real
from radioclf.sources.segments import DYNAMIC_RANGE, Segments

# Up to this size a source has no ends to speak of, and its second moments give its size.
_SMALL_ARCSEC = 14.0
# A hot spot lies in this outermost share of a source's length.
_END_SHARE = 0.2
_BEND_FROM_ARCSEC, _BEND_FROM_SIGMA = 20.0, 10.0


class Shapes(NamedTuple):
    """`axis` runs the length of each source, in arcseconds east + i north. It is 0 for a point."""

    axis: Complex
    axis_ratio: Real
    bend_deg: Real


def shapes_1(segments: Segments) -> Shapes:
    to_sky = (1, 1j) @ np.array([sky.cutout.to_sky for sky in segments.skies])
    axis, coarseness = deconvolved_axes(segments, to_sky), segments.survey.coarseness
    axis = np.where(abs(axis) > _SMALL_ARCSEC * coarseness, on_sky(_ends(segments), to_sky), axis)
    is_long = abs(axis) >= _BEND_FROM_ARCSEC * coarseness
    has_arms = is_long & (segments.peak >= _BEND_FROM_SIGMA * segments.rms)
    ratios = np.where(axis, axis_ratios(segments).round(2), np.nan)
    return Shapes(axis, ratios, bends_deg(segments, np.flatnonzero(has_arms)).round(1))


def least_resolved(segments: Segments) -> Real:
    """Find the size, in arcseconds, that noise could make a point seem to have."""
    major = np.array([sky.cutout.beam.major_arcsec for sky in segments.skies])
    return major * np.sqrt(0.1 + 6 * segments.rms / segments.peak)


def on_sky(steps: Complex, to_sky: Complex) -> Complex:
    """Turn steps in pixels into arcseconds. `to_sky` has those of a step along a row, and up."""
    return steps.real * to_sky[:, 0] + steps.imag * to_sky[:, 1]


def axis_ratios(segments: Segments) -> Real:
    """Width over length, as the image shows them."""
    each, xy, brightness = segments.body
    offsets, weights = xy - each.spread(segments.centre), np.sqrt(brightness)
    spread = each.sum(weights * (offsets.real**2 + offsets.imag**2))
    stretch = abs(each.sum(weights * offsets * offsets))
    return np.sqrt(np.maximum(spread - stretch, 0) / (spread + stretch + 1e-30))


def mask_narrowing(segments: Segments) -> Real:
    """Find the share of a Gaussian's variance that is left once the mask has cut its wings off."""
    cut = np.clip(EDGE_SIGMA * segments.rms / segments.peak, 1 / DYNAMIC_RANGE, 0.9)
    return 1 + cut * np.log(cut) / (1 - cut)


def deconvolved_axes(segments: Segments, to_sky: Complex) -> Complex:
    """The long axis of the Gaussian that the beam would blur into each, as east + i north.

    Its length is the FWHM in arcseconds, and 0 if noise could make a point look so.
    """
    each, xy, brightness = segments.body
    offsets = on_sky(xy - each.spread(each.mean(xy, brightness)), each.spread(to_sky))
    scale = FWHM_PER_SIGMA**2 / mask_narrowing(segments)
    spread = scale * each.mean(offsets.real**2 + offsets.imag**2, brightness)
    stretch = scale * each.mean(offsets * offsets, brightness)

    major, minor, pa_deg = np.array([sky.cutout.beam for sky in segments.skies]).T
    spread -= major**2 + minor**2
    stretch -= (major**2 - minor**2) * np.exp(2j * np.radians(90 - pa_deg))
    squared = (spread + abs(stretch)) / 2
    is_resolved = squared >= least_resolved(segments) ** 2
    return np.sqrt(squared * is_resolved) * np.exp(0.5j * np.angle(stretch))


def _ends(segments: Segments) -> Complex:
    """The step in pixels between hot spots or, where a source fades, its edges less the beam."""
    each, xy, brightness = segments.body
    beam = np.array([sky.cutout.beam.minor_arcsec for sky in segments.skies])
    beam = beam / segments.survey.pixel_arcsec
    direction = segments.longest
    reach = (xy * each.spread(direction.conj())).real
    length, found = each.max(reach) - each.min(reach), []
    for sign in (1, -1):
        depth = each.spread(each.max(sign * reach)) - sign * reach
        is_outer = depth < each.spread(np.minimum(_END_SHARE * length + beam, length / 2))
        brightest = each.argmax(brightness * is_outer)
        tips, tip = each.where(depth < each.spread(beam / 2))
        edge = tips.sum(xy[tip]) / tips.counts - sign * direction * beam / 4
        found.append(np.where(segments.is_peak[brightest], segments.refined(brightest), edge))
    return found[0] - found[1]
