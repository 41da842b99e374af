"""Measuring a batch of sources, which starts their table."""

import math

import numpy as np

from radioclf import identity
from radioclf.sky import tangent
from radioclf.source_table import SourceTable, objects
from radioclf.sources.background import Sky
from radioclf.sources.flags import add_flags
from radioclf.sources.hulls import opposite
from radioclf.sources.peaks import interpolated
from radioclf.sources.ragged import Indices, Real
from radioclf.sources.segmentation import Segmentation
from radioclf.sources.segments import Segments
from radioclf.sources.shape import least_resolved, shapes_1
from radioclf.sources.sizes import long_axes

# One large source widens the canvas of all that are measured with it.
_MEASURED_AT_ONCE = 128
_LARGEST_BLOCK, _STEP_PIXELS = 20, 10


def measure(segmentation: Segmentation, numbers: Indices) -> SourceTable:
    """Make the table of one or more sources, whose numbers must be in order.

    Beside the schema's measurements and ``flags``, it has each source's ``segmentation`` and
    ``number`` there, its ``cutout``, its ``centre``, brightest ``peak`` and ``hull`` in pixels,
    its ``to_sky``, and the ``peaks`` and ``view`` by which `radioclf.identity` knows it.
    """
    tables = []
    for start in range(0, len(numbers), _MEASURED_AT_ONCE):
        some = numbers[start : start + _MEASURED_AT_ONCE]
        segments = segmentation.segments(some)
        sources = SourceTable(segmentation=np.full(len(some), segmentation), number=some)
        for add in (_add_place, _add_brightness, _add_shape, _add_view):
            add(sources, segments)
        add_flags(sources, segmentation, segments)
        tables.append(sources)
    return SourceTable.stack(tables)


def segments_of(sources: SourceTable) -> Segments:
    """Go back to the pixels of sources that were found together."""
    return sources["segmentation"][0].segments(sources["number"])


def _add_place(sources: SourceTable, segments: Segments) -> None:
    each, peaks = segments.peaks(identity.MOST_PEAKS)
    steps = segments.centre[:, None] + _STEP_PIXELS * np.array([0, 1, 1j])
    coordinates = segments.coordinates_at(
        np.hstack([steps, each.padded(peaks, identity.MOST_PEAKS)])
    )
    centres, sources["peaks"] = coordinates[:, 0], coordinates[:, 3:]
    # North, and the size of a pixel, change over a wide image.
    to_sky = [tangent.offsets_of(coordinates[:, step], centres) for step in (1, 2)]
    sources["to_sky"] = np.column_stack(to_sky) / _STEP_PIXELS
    sources["cutout"] = cutouts = objects(sky.cutout for sky in segments.skies)
    sources["image_source"] = objects(cutout.source for cutout in cutouts)
    sources["survey"] = np.full(len(segments), segments.survey.name, object)
    sources["frequency_mhz"] = np.full(len(segments), segments.survey.mhz or np.nan)
    sources["centre"], sources["peak"] = segments.centre, peaks[each.starts]
    sources["source_ra_deg"], sources["source_dec_deg"] = centres.T
    sources["group_id"] = identity.group_ids(sources["peaks"][:, 0])


def _add_brightness(sources: SourceTable, segments: Segments) -> None:
    """With no beam known, a unit per beam still gives the peak, and any other the flux."""
    cutouts, survey = sources["cutout"], segments.survey
    unit = np.array([cutout.mjy_per_unit or np.nan for cutout in cutouts])
    is_per_beam = np.array([cutout.brightness.is_per_beam for cutout in cutouts])
    per_beam = np.where(survey.is_beam_known | is_per_beam, unit, np.nan)
    peaks = interpolated(
        segments.around_brightest(), survey.beam.minor_arcsec / survey.pixel_arcsec
    )
    sources["peak_mjy"], sources["rms_mjy"] = (
        _rounded(peaks * per_beam),
        _rounded(segments.rms * per_beam),
    )

    beams = _pixel_areas(sources) / [cutout.beam.area_arcsec2 for cutout in cutouts]
    per_pixel = np.where(survey.is_beam_known | ~is_per_beam, unit * beams, np.nan)
    each, _, brightness = segments.aperture
    scatter = list(map(_scatter, segments.skies, segments.centre.tolist(), each.counts.tolist()))
    sources["flux_mjy"] = _rounded(
        each.sum(np.where(np.isnan(brightness), 0, brightness)) * per_pixel
    )
    sources["flux_err_mjy"] = _rounded(segments.rms * scatter * per_pixel)


def _add_shape(sources: SourceTable, segments: Segments) -> None:
    """``extent_arcsec`` is the size that matching and the models' flags were calibrated with."""
    axis, survey = long_axes(segments, sources["to_sky"]), segments.survey
    sources["hull"], sources["components"] = segments.hull, segments.components
    widths = (segments.hull + opposite(segments.hull)).max(axis=1) + 1
    sources["size_arcsec"] = (widths * np.sqrt(_pixel_areas(sources))).round(1)
    extent, sources["axis_ratio"], sources["bend_deg"] = shapes_1(segments)
    sources["extent_arcsec"] = abs(extent).round(1)
    angles = (np.degrees(np.arctan2(axis.real, axis.imag)) % 180).round(1) % 180
    if_known = 1 if survey.is_beam_known else np.nan
    sources["las_arcsec"] = abs(axis).round(1) * if_known
    sources["pa_deg"] = np.where(axis, angles, np.nan) * if_known
    sources["las_limit_arcsec"] = (
        np.where(axis, np.nan, least_resolved(segments).round(1)) * if_known
    )


def _add_view(sources: SourceTable, segments: Segments) -> None:
    sources["view"] = identity.views_of(sources, segments.runs_off)


def _pixel_areas(sources: SourceTable) -> Real:
    along_row, up = sources["to_sky"].T
    return np.abs((along_row.conj() * up).imag)


def _rounded(mjy: Real) -> Real:
    """To a microjansky, or finer for an image that is deep enough to need it."""
    return np.where(abs(mjy) < 0.05, mjy.round(6), mjy.round(3))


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
