"""Measuring a batch of sources, which starts their table."""

import numpy as np

from radioclf import identity
from radioclf.sky import tangent
from radioclf.source_table import SourceTable, objects
from radioclf.sources import uncertainties
from radioclf.sources.background import EDGE_SIGMA
from radioclf.sources.cores import FROM_ARCSEC, find_cores
from radioclf.sources.flags import add_flags
from radioclf.sources.hulls import opposite
from radioclf.sources.peaks import interpolated
from radioclf.sources.ragged import Indices, Real
from radioclf.sources.ridges import NODES, RIDGE_FROM_ARCSEC, Ridges
from radioclf.sources.segmentation import Segmentation
from radioclf.sources.segments import Segments
from radioclf.sources.sizes import axis_ratios, least_resolved, long_axes
from radioclf.sources.smoothing import SMOOTHED_BEAMS

# One large source widens the canvas of all that are measured with it.
_MEASURED_AT_ONCE = 128
_STEP_PIXELS = 10
_WIDEST_GAP = 0.12


def measure(segmentation: Segmentation, numbers: Indices) -> SourceTable:
    """Make the table of one or more sources, whose numbers must be in order."""
    tables = []
    for start in range(0, len(numbers), _MEASURED_AT_ONCE):
        some = numbers[start : start + _MEASURED_AT_ONCE]
        segments = segmentation.segments(some)
        sources = SourceTable(segmentation=np.full(len(some), segmentation), number=some)
        for add in (_add_place, _add_shape, _add_brightness, _add_ridge, _add_core, _add_view):
            add(sources, segments)
        add_flags(sources, segmentation, segments)
        tables.append(sources)
    return SourceTable.stack(tables)


def segments_of(sources: SourceTable) -> Segments:
    """Go back to the pixels of sources that were found together."""
    return sources.segmentation[0].segments(sources.number)


def components_of(sources: SourceTable) -> SourceTable:
    """Make a row for each island of some sources that were found together."""
    segmentation = sources.segmentation[0]
    islands = segmentation.islands
    survey = segmentation.survey
    each, members = segmentation.islands_of(sources.number)
    table = sources.take(each.owner)
    own = segmentation.components[members]
    peaks = segments_of(sources).coordinates_at(
        each.padded(islands.places[islands.peaks[members]], each.counts.max())
    )
    table.ra_deg, table.dec_deg = peaks[np.arange(peaks.shape[1]) < each.counts[:, None]].T
    # What the source's own row leaves empty is unknown for its components too.
    table.peak_mjy = np.where(np.isnan(table.peak_mjy), np.nan, _rounded(own.peak))
    table.flux_mjy = np.where(np.isnan(table.flux_mjy), np.nan, _rounded(own.flux))
    table.size_arcsec = own.length.round(1)
    table.reliability = own.reliability.round(3)
    is_diffuse = islands.is_diffuse[members]
    table.resolution_arcsec = (survey.beam_arcsec * np.where(is_diffuse, SMOOTHED_BEAMS, 1)).round(
        1
    )
    return table


def _add_place(sources: SourceTable, segments: Segments) -> None:
    each, peaks = segments.peaks(identity.MOST_PEAKS)
    sources.peak_pixels = each.padded(peaks, identity.MOST_PEAKS)
    # North, and the size of a pixel, change over a wide image, so they are measured at each source.
    steps = segments.centre[:, None] + _STEP_PIXELS * np.array([0, 1, 1j])
    coordinates = segments.coordinates_at(np.hstack([steps, sources.peak_pixels]))
    at_steps, sources.peaks = np.split(coordinates, [steps.shape[1]], axis=1)
    centres, along_row, up = at_steps.swapaxes(0, 1)
    to_sky = [tangent.offsets_of(step, centres) for step in (along_row, up)]
    sources.to_sky = np.column_stack(to_sky) / _STEP_PIXELS
    sources.cutout = objects(sky.cutout for sky in segments.skies)
    sources.image_source = objects(cutout.source for cutout in sources.cutout)
    sources.survey = np.full(len(segments), segments.survey.name, object)
    sources.survey_epoch = np.full(len(segments), segments.survey.epoch, object)
    sources.frequency_mhz = np.full(len(segments), segments.survey.mhz or np.nan)
    sources.centre = segments.centre
    sources.pixel = segments.centre
    sources.source_ra_deg, sources.source_dec_deg = centres.T
    sources.group_id = identity.group_ids(sources.peaks[:, 0])


def _add_brightness(sources: SourceTable, segments: Segments) -> None:
    """With no beam known, a unit per beam still gives the peak, and any other the flux."""
    cutouts = sources.cutout
    survey = segments.survey
    unit = np.array([cutout.mjy_per_unit or np.nan for cutout in cutouts])
    is_per_beam = np.array([cutout.brightness.is_per_beam for cutout in cutouts])
    sources.mjy_per_beam = per_beam = np.where(survey.is_beam_known | is_per_beam, unit, np.nan)
    peaks = interpolated(
        segments.around_brightest(), survey.beam.minor_arcsec / survey.pixel_arcsec
    )
    # A diffuse source may have no pixel that stands above the noise.
    peaks = np.where(segments.peak > EDGE_SIGMA * segments.rms, peaks, segments.peak)
    sources.peak_mjy = _rounded(peaks * per_beam)
    sources.rms_mjy = _rounded(segments.rms * per_beam)

    beams = _pixel_areas(sources) / [cutout.beam.area_arcsec2 for cutout in cutouts]
    per_pixel = np.where(survey.is_beam_known | ~is_per_beam, unit * beams, np.nan)
    each, _, brightness = segments.aperture
    sums = each.sum(np.nan_to_num(brightness))
    errors = uncertainties.flux_errors(segments, sums, sources.extent_arcsec > 0)
    sources.flux_mjy = _rounded(sums * per_pixel)
    sources.flux_err_mjy = _rounded(errors * per_pixel)
    sources.flux_in_peaks = sums * beams / segments.peak


def _add_shape(sources: SourceTable, segments: Segments) -> None:
    """What takes the beam out is left empty where the beam is only assumed."""
    survey = segments.survey
    axis, sources.between_ends = long_axes(segments, sources.to_sky)
    sources.hull = segments.hull
    sources.components = segments.components
    widths = (segments.hull + opposite(segments.hull)).max(axis=1) + 1
    sources.size_arcsec = (widths * np.sqrt(_pixel_areas(sources))).round(1)
    sources.extent_arcsec = size = np.abs(axis).round(1)
    angles = (np.degrees(np.arctan2(axis.real, axis.imag)) % 180).round(1) % 180
    is_resolved = axis != 0
    is_measured = is_resolved & survey.is_beam_known
    is_limit = ~is_resolved & survey.is_beam_known
    errors = uncertainties.size_errors(segments, size).round(1).clip(0.1)
    sources.las_arcsec = np.where(survey.is_beam_known, size, np.nan)
    sources.las_err_arcsec = np.where(is_measured, errors, np.nan)
    sources.las_limit_arcsec = np.where(is_limit, least_resolved(segments).round(1), np.nan)
    sources.pa_deg = np.where(is_measured, angles, np.nan)
    sources.axis_ratio = np.where(is_resolved, axis_ratios(segments).round(2), np.nan)


def _add_ridge(sources: SourceTable, segments: Segments) -> None:
    sources.length_arcsec = np.full(len(segments), np.nan)
    sources.bend_deg = np.full(len(segments), np.nan)
    sources.bend_err_deg = np.full(len(segments), np.nan)
    sources.fr_ratio = np.full(len(segments), np.nan)
    sources.ridge = np.full((len(segments), NODES), np.nan + 0j)
    sources.ridge_shape = np.full(len(segments), "", object)
    long = np.flatnonzero(sources.extent_arcsec >= RIDGE_FROM_ARCSEC * segments.survey.beam_ratio)
    if not len(long):
        return
    ridges = Ridges.of(segments, long)
    # Two lobes with nothing between them do not show a bend.
    ridges.bend_deg[ridges.gap > _WIDEST_GAP] = np.nan
    ridges.shape[ridges.gap > _WIDEST_GAP] = ""
    sources.ridge[long] = ridges.nodes
    sources.ridge_shape[long] = ridges.shape
    sources.length_arcsec[long] = (sources.las_arcsec[long] * ridges.winding).round(1)
    sources.bend_deg[long] = ridges.bend_deg.round(1)
    sources.bend_err_deg = uncertainties.bend_errors(segments, sources.bend_deg).round(1)
    apart = ridges.between_brightest * np.sqrt(_pixel_areas(sources))[long]
    sources.fr_ratio[long] = (apart / sources.size_arcsec[long]).round(2)


def _add_core(sources: SourceTable, segments: Segments) -> None:
    """A source that is hardly resolved is all core."""
    sources.core, error, brightness = find_cores(sources, segments)
    cores = np.column_stack([sources.source_ra_deg, sources.source_dec_deg])
    if len(moved := np.flatnonzero(sources.core != segments.centre)):
        cores[moved] = segments.coordinates_at(sources.core[moved, None], moved)[:, 0]
    sources.core_ra_deg, sources.core_dec_deg = cores.T
    sources.core_err_arcsec = error.round(1)
    is_small = sources.extent_arcsec < FROM_ARCSEC * segments.survey.beam_ratio
    flux = _rounded(brightness * sources.mjy_per_beam)
    sources.core_flux_mjy = np.where(is_small, sources.peak_mjy, flux)


def _add_view(sources: SourceTable, segments: Segments) -> None:
    sources.view = identity.views_of(sources, segments.runs_off)


def _pixel_areas(sources: SourceTable) -> Real:
    along_row, up = sources.to_sky.T
    return np.abs((along_row.conj() * up).imag)


def _rounded(mjy: Real) -> Real:
    """To a microjansky, or finer for an image that is deep enough to need it."""
    return np.where(abs(mjy) < 0.05, mjy.round(6), mjy.round(3))
