"""``shape-0`` and ``shape-1``: the size and bend that adapted models took in 0.3.0 and 0.4.0."""

import numpy as np

from radioclf.model.head import shape_features
from radioclf.model.legacy.bend import bends_deg
from radioclf.source_table import SourceTable
from radioclf.sources.ragged import Complex, Real
from radioclf.sources.segments import Segments
from radioclf.sources.sizes import axis_ratios, deconvolved_axes, on_sky

# Up to this size a source has no ends to speak of, and its second moments give its size.
_SMALL_ARCSEC = 14.0
# A hot spot lies in this outermost share of a source's length.
_END_SHARE = 0.2
_BEND_FROM_ARCSEC = 20.0
_BEND_FROM_SIGMA = 10.0


def shape_features_0(sources: SourceTable, segments: Segments) -> Real:
    """As ``shape-1``, but with no faint, outlying island of a source left out of its shape."""
    return shape_features_1(sources, segments.with_every_island())


def sizes_arcsec(segments: Segments) -> Real:
    """Measure between hot spots, which gives more than `las_arcsec` for a source that fades."""
    to_sky = (1, 1j) @ np.array([sky.cutout.to_sky for sky in segments.skies])
    gaussian = np.abs(deconvolved_axes(segments, to_sky))
    between_ends = np.abs(on_sky(_ends(segments), to_sky))
    return np.where(gaussian > _SMALL_ARCSEC * segments.survey.beam_ratio, between_ends, gaussian)


def shape_features_1(_: SourceTable, segments: Segments) -> Real:
    size = sizes_arcsec(segments)
    is_long = size >= _BEND_FROM_ARCSEC * segments.survey.beam_ratio
    has_arms = is_long & (segments.peak >= _BEND_FROM_SIGMA * segments.rms)
    bends = bends_deg(segments, np.flatnonzero(has_arms)).round(1)
    ratios = np.where(size > 0, axis_ratios(segments).round(2), np.nan)
    return shape_features(size.round(1), segments.components, ratios, bends)


def _ends(segments: Segments) -> Complex:
    """The step in pixels between hot spots or, where a source fades, its edges less the beam."""
    each, xy, brightness = segments.body
    beam = np.array([sky.cutout.beam.minor_arcsec for sky in segments.skies])
    beam = beam / segments.survey.pixel_arcsec
    direction = segments.longest
    reach = (xy * each.spread(direction.conj())).real
    length = each.max(reach) - each.min(reach)
    found = []
    for sign in (1, -1):
        depth = each.spread(each.max(sign * reach)) - sign * reach
        is_outer = depth < each.spread(np.minimum(_END_SHARE * length + beam, length / 2))
        brightest = each.argmax(np.where(is_outer, brightness, 0))
        tips, tip = each.where(depth < each.spread(beam / 2))
        edge = tips.sum(xy[tip]) / tips.counts - sign * direction * beam / 4
        found.append(np.where(segments.is_peak[brightest], segments.refined(brightest), edge))
    return found[0] - found[1]
