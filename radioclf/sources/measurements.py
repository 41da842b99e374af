"""Measuring a batch of sources, which starts their table."""

import math

import numpy as np

from radioclf import identity
from radioclf.source_table import SourceTable, objects
from radioclf.sources.background import Sky
from radioclf.sources.flags import add_flags
from radioclf.sources.hulls import opposite
from radioclf.sources.ragged import Indices
from radioclf.sources.segmentation import Segmentation
from radioclf.sources.segments import Segments
from radioclf.sources.shape import shapes_1

# One large source widens the canvas of all that are measured with it.
_MEASURED_AT_ONCE = 128
_LARGEST_BLOCK = 20


def measure(segmentation: Segmentation, numbers: Indices) -> SourceTable:
    """Make the table of one or more sources, whose numbers must be in order.

    Beside the schema's measurements and ``flags``, it has each source's ``segmentation`` and
    ``number`` there, its ``cutout``, its ``centre``, brightest ``peak`` and ``hull`` in pixels,
    and the ``peaks`` and ``view`` by which `radioclf.identity` knows it.
    """
    tables = []
    for start in range(0, len(numbers), _MEASURED_AT_ONCE):
        some = numbers[start : start + _MEASURED_AT_ONCE]
        segments = segmentation.segments(some)
        sources = SourceTable(segmentation=np.full(len(some), segmentation), number=some)
        for add in (_add_place, _add_brightness, _add_shape):
            add(sources, segments)
        add_flags(sources, segmentation, segments)
        tables.append(sources)
    return SourceTable.stack(tables)


def segments_of(sources: SourceTable) -> Segments:
    """Go back to the pixels of sources that were found together."""
    return sources["segmentation"][0].segments(sources["number"])


def _add_place(sources: SourceTable, segments: Segments) -> None:
    each, peaks = segments.peaks(identity.MOST_PEAKS)
    places = np.column_stack([segments.centre, each.padded(peaks, identity.MOST_PEAKS)])
    coordinates = segments.coordinates_at(places)
    sources["cutout"] = cutouts = objects(sky.cutout for sky in segments.skies)
    sources["image_source"] = objects(cutout.source for cutout in cutouts)
    sources["centre"], sources["peak"] = places[:, :2].T
    sources["source_ra_deg"], sources["source_dec_deg"] = coordinates[:, 0].T
    sources["peaks"], sources["components"] = coordinates[:, 1:], segments.components
    sources["group_id"] = identity.group_ids(coordinates[:, 1])
    seen = cutouts, segments.centre.tolist(), sources["components"].tolist()
    sources["view"] = np.array(list(map(identity.view_of, *seen)), float)


def _add_brightness(sources: SourceTable, segments: Segments) -> None:
    unit = np.array([cutout.mjy_per_unit or np.nan for cutout in sources["cutout"]])
    beam = np.array([cutout.beam_pixels for cutout in sources["cutout"]])
    each, _, brightness = segments.aperture
    flux = each.sum(np.where(np.isnan(brightness), 0, brightness))
    scatter = list(map(_scatter, segments.skies, segments.centre.tolist(), each.counts.tolist()))
    sources["peak_mjy"] = (segments.peak * unit).round(3)
    sources["rms_mjy"] = (segments.rms * unit).round(3)
    sources["flux_mjy"] = (flux / beam * unit).round(3)
    sources["flux_err_mjy"] = (segments.rms * scatter / beam * unit).round(3)


def _add_shape(sources: SourceTable, segments: Segments) -> None:
    axis, sources["axis_ratio"], sources["bend_deg"] = shapes_1(segments)
    sources["hull"] = hull = segments.hull
    widths = (hull + opposite(hull)).max(axis=1) + 1
    sources["size_arcsec"] = (widths * segments.survey.pixel_arcsec).round(1)
    sources["las_arcsec"] = abs(axis).round(1)
    angles = (np.degrees(np.arctan2(axis.real, axis.imag)) % 180).round(1) % 180
    sources["pa_deg"] = np.where(axis, angles, np.nan)


def _scatter(sky: Sky, centre: complex, area: int) -> float:
    """Measure how much sums over so many pixels vary nearby, in sigmas, stripes included."""
    survey = sky.cutout.survey
    side = min(round(math.sqrt(area)), round(_LARGEST_BLOCK * survey.oversampling))
    near = sky.cutout.square(centre, survey.cutout_pixels / 2)
    pixels, ones = sky.cutout.pixels[near], np.ones(side, np.float32)
    down, across = pixels.shape[0] // side, pixels.shape[1] // side
    strips = ones @ pixels[: down * side, : across * side].reshape(down, side, across * side)
    block_sums = strips.reshape(-1, side) @ ones
    top, left = (lines.start + side // 2 for lines in near)
    noise = sky.rms.at(top + side * np.arange(down)[:, None], left + side * np.arange(across))
    sums = np.sort(block_sums / noise.ravel())
    count = int(sums.searchsorted(np.float32(np.inf)))
    # Sources only add, so the lower half is noise. No noise is less correlated than the beam.
    spread = float(sums[count // 2] - sums[round(0.16 * count)]) if count else 0
    return max(spread / side, 0.75 * math.sqrt(sky.cutout.beam_pixels)) * math.sqrt(area)
