"""The flags that a source gets from its pixels and its neighbours, whatever its class."""

import numpy as np

from radioclf.source_table import SourceTable, objects
from radioclf.sources.components import Components
from radioclf.sources.neighbours import side_by_side, within
from radioclf.sources.segmentation import SECURE_RELIABILITY, Segmentation
from radioclf.sources.segments import Segments
from radioclf.sources.uncertainties import mean_sigma
from radioclf.status import Flag

CLOSE_CALL = 0.3
FAINT_SIGMA = 10.0
MAX_SIZE_ARCSEC = 300.0
SURROUNDINGS_ARCSEC = 60.0

_CROWDED_ARCSEC = 30.0
# Beside a source's brightest island, so many times fainter is still a large part, or a rival.
_LARGE_PART_RATIO = 5
_RIVAL_RATIO = 2
# A point is seldom part of something larger, so more of the sky round it may be missing.
_POINT_ARCSEC = 6
_MOST_BLANK_ROUND_POINT = 0.6
_EXTENDED_ARCSEC = 15
_MOST_BLANK_ROUND_EXTENDED = 0.05
# A real source has this share of the flux that its peak implies, and keeps this share with its rim.
_LEAST_FLUX_IN_PEAKS = 0.4
_LEAST_WITH_RIM = 0.9
# A source so large, whose mean brightness is so low, has lost its outskirts in the noise.
_LARGE_ARCSEC = 20.0
_DIFFUSE_SIGMA = 5.0
_FAINTER_SPAN = 1.2
# What may be a lobe: it lies so near, and has this share of the source's flux.
_LOBE_ARCSEC = 110.0
_LOBE_SHARE = 0.05


def add_flags(sources: SourceTable, segmentation: Segmentation, segments: Segments) -> None:
    """Add the columns ``flags`` and ``peak_sigma``. A flag keeps its last reason."""
    each, members = segmentation.islands_of(sources.number)
    sources.peak_sigma = each.max(segmentation.components.peak_sigma[members])
    sources.flags = objects({} for _ in range(sources.size))
    # A row lists its flags in this order.
    _flag_doubtful_detections(sources, segmentation, segments)
    _flag_parts_and_neighbours(sources, segmentation)
    widest = MAX_SIZE_ARCSEC * segmentation.survey.beam_ratio
    reason = f'the source is wider than the {widest:.0f}" that a model knows'
    sources.flag(Flag.OVERSIZED, sources.size_arcsec > widest, reason)
    _flag_lower_limits(sources, segmentation, segments)
    _flag_missing_data(sources, segments)
    _flag_unknown_units(sources, segments)


def _flag_doubtful_detections(
    sources: SourceTable, segmentation: Segmentation, segments: Segments
) -> None:
    reliability = segmentation.sources.reliability[sources.number]
    is_real = reliability > segmentation.finder.min_reliability
    reason = "it is more likely a sidelobe, a stripe or noise than a source"
    sources.flag(Flag.ARTEFACT, ~is_real, reason)

    is_marginal = is_real & (reliability < SECURE_RELIABILITY)
    reason = "{:.0%} of peaks like this are sidelobes or noise"
    sources.flag(Flag.MARGINAL, is_marginal, reason, 1 - reliability)

    is_hollow = is_real & (sources.flux_in_peaks < _LEAST_FLUX_IN_PEAKS)
    sources.flag(Flag.MARGINAL, is_hollow, "it has less flux than a point of its peak would")

    with_rim = segments.aperture.each.sum(np.nan_to_num(segments.aperture.brightness))
    is_in_trough = with_rim < _LEAST_WITH_RIM * segments.own.each.sum(segments.own.brightness)
    reason = "the sky right beside it is negative, as it is beside a stripe"
    sources.flag(Flag.MARGINAL, is_real & is_in_trough, reason)

    sigmas = sources.peak_sigma
    sources.flag(Flag.FAINT, sigmas < FAINT_SIGMA, "the peak is only {:.1f} sigma", sigmas)


def _flag_parts_and_neighbours(sources: SourceTable, segmentation: Segmentation) -> None:
    each, members = segmentation.islands_of(sources.number)
    island_flux = segmentation.components.flux[members]
    brightest = each.max(island_flux)
    is_large = island_flux > each.spread(brightest) / _LARGE_PART_RATIO
    has_several = each.sum(is_large.astype(np.intp)) > 1
    sources.flag(Flag.MULTIPLE, has_several, "the source has {} components", sources.components)

    is_close_call = segmentation.doubt[sources.number] > CLOSE_CALL
    reason = "which components belong to the source is a close call"
    sources.flag(Flag.DOUBTFUL_ASSOCIATION, is_close_call, reason)

    row, neighbour, arcsec = segmentation.neighbours(sources.number, sources.centre)
    is_rival = segmentation.sources.flux[neighbour] > brightest[row] / _RIVAL_RATIO
    nearest = np.full(sources.size, np.inf)
    np.minimum.at(nearest, row[is_rival], arcsec[is_rival])
    is_crowded = nearest < _CROWDED_ARCSEC * segmentation.survey.beam_ratio
    sources.flag(Flag.CROWDED, is_crowded, 'another source as bright lies {:.0f}" away', nearest)


def _flag_missing_data(sources: SourceTable, segments: Segments) -> None:
    is_cut = _is_cut(sources, segments)
    sources.flag(Flag.TRUNCATED, is_cut, "the source runs off the edge of the data")
    sources.flag(Flag.LOWER_LIMIT, is_cut, "its size and flux are lower limits")

    survey = segments.survey
    around = SURROUNDINGS_ARCSEC * survey.beam_ratio
    places = zip(sources.cutout, sources.centre.tolist(), strict=True)
    blank = 1 - np.array([cutout.filled(around / survey.pixel_arcsec, at) for cutout, at in places])
    most = np.interp(
        sources.extent_arcsec / survey.beam_ratio,
        [_POINT_ARCSEC, _EXTENDED_ARCSEC],
        [_MOST_BLANK_ROUND_POINT, _MOST_BLANK_ROUND_EXTENDED],
    )
    reason = f"{{:.0%}} of the sky within {around / 60:.0f}' has no data"
    sources.flag(Flag.PARTLY_BLANK, blank > most, reason, blank)


def _flag_unknown_units(sources: SourceTable, segments: Segments) -> None:
    no_beam = ""
    if not segments.survey.is_beam_known:
        no_beam = "the header gives no beam: add --beam MAJOR[,MINOR,PA]"
    causes = objects(cutout.brightness.problem or no_beam for cutout in sources.cutout)
    sources.flag(Flag.UNCALIBRATED, causes != "", "some measurements are left empty, as {}", causes)


def _flag_lower_limits(
    sources: SourceTable, segmentation: Segmentation, segments: Segments
) -> None:
    """Flag those that may be part of something larger than was measured."""
    size = sources.extent_arcsec
    survey = segmentation.survey
    is_faint = (size > _LARGE_ARCSEC * survey.beam_ratio) & (mean_sigma(segments) < _DIFFUSE_SIGMA)
    sources.flag(Flag.LOWER_LIMIT, is_faint, "much of the source may be lost in the noise")

    reason = f'{survey.name} misses emission that is wider than {survey.largest_arcsec:.0f}"'
    sources.flag(Flag.LOWER_LIMIT, size > survey.largest_arcsec, reason)

    own = segmentation.sources[sources.number]
    width = sources.size_arcsec + 2 * survey.beam_arcsec
    reason = 'fainter emission spans {:.0f}"'
    sources.flag(Flag.LOWER_LIMIT, own.length > _FAINTER_SPAN * width, reason, own.length)

    found = segmentation.sources
    marginal = segmentation.marginal
    is_lobe = found.is_wide & (found.reliability > segmentation.finder.min_reliability)
    lobes = Components.stack(found[is_lobe], marginal)
    is_plain = np.pad(segmentation.is_galaxy[is_lobe], (0, len(marginal)))
    reach = _LOBE_ARCSEC * survey.beam_ratio
    one, lobe = within(
        side_by_side(own.middle, own.image), side_by_side(lobes.middle, lobes.image), reach
    )
    apart = abs(own.middle[one] - lobes.middle[lobe])
    is_beyond = apart + lobes.length[lobe] / 2 > own.length[one] / 2 + 2 * survey.beam_arcsec
    matters = is_beyond & (lobes.flux[lobe] > _LOBE_SHARE * own.flux[one])
    matters &= is_plain[lobe] | (apart < own.length[one] / 2 + reach / 2)
    nearest = np.full(sources.size, np.inf)
    np.minimum.at(nearest, one[matters], apart[matters])
    reason = 'diffuse emission {:.0f}" away may belong to the source'
    sources.flag(Flag.LOWER_LIMIT, nearest < reach, reason, nearest)


def _is_cut(sources: SourceTable, segments: Segments) -> np.ndarray:
    """A point loses nothing to an edge that lies over a beam from its centre."""
    is_cut = segments.runs_off.copy()
    survey = segments.survey
    reach = survey.beam.major_arcsec / survey.pixel_arcsec
    for row in np.flatnonzero(is_cut & (sources.extent_arcsec < survey.beam_arcsec)).tolist():
        is_cut[row] = sources.cutout[row].filled(reach, segments.centre[row]) < 1
    return is_cut
