"""The axis ratio of each source, and its largest angular size with the beam removed.

A Gaussian's size is its FWHM. That of any other source is the distance between its ends. One that
is nearly Gaussian, or small, gets a mean of the two, so that the size has no jump. Every level
here is a share of the source's own brightness, so that the size does not grow with its flux.
"""

import numpy as np

from radioclf.sky.beam import FWHM_PER_SIGMA
from radioclf.sources.background import EDGE_SIGMA
from radioclf.sources.ragged import Complex, Real
from radioclf.sources.segments import DYNAMIC_RANGE, Segments

# The ends count from the first of each pair, and count alone from the second.
_MISFITS = (0.02, 0.05)
_LENGTHS_BEAMS = (1.3, 2.4)
# An end is sought in this outermost share of a source's length, and one beam more.
_OUTER_SHARE = 0.25
# The brightness at the inner border of that part, over its peak: low beside a hot spot, and 1
# where the source only fades. The source ends where it falls to the matching share of that peak.
_FADING = (0.6, 1.0)
_END_LEVELS = (0.95, 0.25)
# No end is further in than this many beams from where this share of the flux lies beyond.
_TAIL_BEAMS = 1.2
_TAIL_SHARE = 0.015
# The peaks of diffuse emission are noise, so it ends by its flux alone, and at a greater share.
_DIFFUSE_TAIL_SHARE = 0.06


def long_axes(segments: Segments, to_sky: Complex) -> tuple[Complex, Complex]:
    """Measure each from end to end, and find the pixel half way.

    The axis is in arcseconds east + i north, and is 0 if the source is unresolved.
    """
    one, other = (_end(segments, sign * segments.longest) for sign in (1, -1))
    between_ends = on_sky(one - other, to_sky)
    gaussian = deconvolved_axes(segments, to_sky)
    share = np.where(gaussian == 0, 0, np.interp(_misfits(segments), _MISFITS, (0, 1)))
    share *= np.interp(abs(between_ends) / segments.survey.beam_arcsec, _LENGTHS_BEAMS, (0, 1))
    share[segments.is_diffuse] = 1
    length = (1 - share) * abs(gaussian) + share * abs(between_ends)
    # An axis points both ways, so its angle is doubled to be averaged.
    doubled = [np.exp(2j * np.angle(axis)) for axis in (gaussian, between_ends)]
    turn = np.exp(0.5j * np.angle((1 - share) * doubled[0] + share * doubled[1]))
    return length * turn, (one + other) / 2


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
    offsets = xy - each.spread(segments.centre)
    weights = np.sqrt(brightness)
    spread = each.sum(weights * (offsets.real**2 + offsets.imag**2))
    stretch = abs(each.sum(weights * offsets * offsets))
    return np.sqrt(np.maximum(spread - stretch, 0) / (spread + stretch + 1e-30))


def _mask_narrowing(segments: Segments) -> Real:
    """Find the share of a Gaussian's variance that is left once the mask has cut its wings off."""
    cut = np.clip(EDGE_SIGMA * segments.rms / segments.peak, 1 / DYNAMIC_RANGE, 0.9)
    return 1 + cut * np.log(cut) / (1 - cut)


def deconvolved_axes(segments: Segments, to_sky: Complex) -> Complex:
    """The long axis of the Gaussian that the beam would blur into each, as east + i north.

    Its length is the FWHM in arcseconds, and 0 if noise could make a point look so.
    """
    each, xy, brightness = segments.body
    offsets = on_sky(xy - each.spread(each.mean(xy, brightness)), each.spread(to_sky))
    scale = FWHM_PER_SIGMA**2 / _mask_narrowing(segments)
    spread = scale * each.mean(offsets.real**2 + offsets.imag**2, brightness)
    stretch = scale * each.mean(offsets * offsets, brightness)

    major, minor, pa_deg = np.array([sky.cutout.beam for sky in segments.skies]).T
    spread -= major**2 + minor**2
    stretch -= (major**2 - minor**2) * np.exp(2j * np.radians(90 - pa_deg))
    squared = (spread + abs(stretch)) / 2
    is_resolved = squared >= least_resolved(segments) ** 2
    return np.sqrt(np.where(is_resolved, squared, 0)) * np.exp(0.5j * np.angle(stretch))


def _end(segments: Segments, outwards: Complex) -> Complex:
    """Find where each source ends in one direction, in pixels: at a hot spot, or where it fades."""
    each, xy, brightness = segments.body
    beam = segments.survey.beam.minor_arcsec / segments.survey.pixel_arcsec
    reach = (xy * each.spread(outwards.conj())).real
    length = each.max(reach) - each.min(reach)
    border = each.max(reach) - np.minimum(_OUTER_SHARE * length + beam, length / 2)
    past_border = reach - each.spread(border)
    outer = np.where(past_border >= 0, brightness, 0)
    peak = each.max(outer)
    at_border = each.max(np.where(past_border < 1, outer, 0))
    level = peak * np.interp(at_border / peak, _FADING, _END_LEVELS)

    # The beam carries a point's light this far before it has faded to a pixel's brightness.
    blur = beam / FWHM_PER_SIGMA * np.sqrt(2 * np.log(np.fmax(each.spread(peak) / brightness, 1)))
    last = each.argmax(np.where(outer >= each.spread(level), reach - blur, -np.inf))
    on_ridge = segments.refined(last)
    is_hot_spot = segments.is_peak[last] & (blur[last] == 0)
    further = reach[last] - blur[last] - (on_ridge * outwards.conj()).real
    end = np.where(is_hot_spot, on_ridge, on_ridge + outwards * further)

    # A faint tail may go on beyond a bright knot.
    outermost_first = np.lexsort((-reach, each.owner))
    weights = brightness[outermost_first]
    beyond = weights.cumsum() - each.spread((weights.cumsum() - weights)[each.starts])
    share = np.where(segments.is_diffuse, _DIFFUSE_TAIL_SHARE, _TAIL_SHARE)
    tail = outermost_first[each.argmax(beyond >= each.spread(share * each.sum(weights)))]
    tail_end = segments.refined(tail) - outwards * _TAIL_BEAMS * beam
    is_longer = ((tail_end - end) * outwards.conj()).real > 0
    return np.where(is_longer | segments.is_diffuse, tail_end, end)


def _misfits(segments: Segments) -> Real:
    """Measure how far each departs from the Gaussian of its moments, as a share of its peak."""
    each, xy, brightness = segments.body
    offsets = xy - each.spread(each.mean(xy, brightness))
    radius2 = offsets.real**2 + offsets.imag**2
    squares = offsets * offsets
    narrowing = _mask_narrowing(segments)
    # One pixel alone has no spread to divide by.
    spread = each.mean(radius2, brightness) / narrowing + 1e-3
    stretch = each.mean(squares, brightness) / narrowing
    exponent = each.spread(spread) * radius2 - (each.spread(stretch).conj() * squares).real
    model = np.exp(-exponent / each.spread(spread**2 - abs(stretch) ** 2))
    model *= each.spread(each.sum(model * brightness) / each.sum(model**2))
    variance = each.sum((brightness - model) ** 2) / each.counts
    return np.sqrt(np.maximum(variance - segments.rms**2, 0)) / segments.peak
