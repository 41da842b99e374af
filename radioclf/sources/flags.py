"""The flags that a source gets from its pixels and its neighbours, whatever its class."""

import numpy as np
from numpy.typing import NDArray

from radioclf.source_table import SourceTable, objects
from radioclf.sources.components import Components
from radioclf.sources.ragged import Real
from radioclf.sources.segmentation import SECURE_RELIABILITY, Segmentation
from radioclf.sources.segments import DYNAMIC_RANGE, Segments
from radioclf.status import Flag

CLOSE_CALL = 0.3
FAINT_SIGMA = 10.0
MAX_SIZE_ARCSEC = 180.0
SURROUNDINGS_ARCSEC = 60.0


def add_flags(sources: SourceTable, segmentation: Segmentation, segments: Segments) -> None:
    """Add the columns ``flags`` and ``peak_sigma``. A flag keeps its last reason."""
    numbers, survey = sources["number"], segmentation.survey
    each, members = segmentation.islands_of(numbers)
    own = segmentation.components[members]
    place, neighbour, arcsec = segmentation.neighbours(numbers, segments.centre)
    others, flux, peak = segmentation.sources[neighbour], each.max(own.flux), each.max(own.peak)
    sources["flags"], sources["peak_sigma"] = objects({} for _ in numbers), each.max(own.peak_sigma)

    reliability, sigmas = segmentation.sources.reliability[numbers], sources["peak_sigma"]
    is_real = reliability > segmentation.finder.min_reliability
    sources.flag(
        Flag.ARTEFACT, ~is_real, "it is more likely a sidelobe, a stripe or noise than a source"
    )
    is_marginal = is_real & (reliability < SECURE_RELIABILITY)
    reason = "{:.0%} of peaks like this are sidelobes or noise"
    sources.flag(Flag.MARGINAL, is_marginal, reason, 1 - reliability)
    sources.flag(Flag.FAINT, sigmas < FAINT_SIGMA, "the peak is only {:.1f} sigma", sigmas)

    large = each.sum((own.flux > each.spread(flux) / 5).astype(np.intp))
    sources.flag(Flag.MULTIPLE, large > 1, "the source has {} separate parts", large)
    reason = "which parts belong to the source is a close call"
    sources.flag(Flag.DOUBTFUL_ASSOCIATION, segmentation.doubt[numbers] > CLOSE_CALL, reason)
    rival, is_rival = np.full(len(numbers), np.inf), others.flux > flux[place] / 2
    np.minimum.at(rival, place[is_rival], arcsec[is_rival])
    around, widest = SURROUNDINGS_ARCSEC * survey.coarseness, MAX_SIZE_ARCSEC * survey.coarseness
    sources.flag(Flag.CROWDED, rival < around, 'another source as bright lies {:.0f}" away', rival)

    # A giant's hot spot looks like a source of its own, but for the faint lobe beside it.
    has_faint_lobe = each.max(_is_faint_lobe(own, each.spread(peak)))
    has_faint_lobe[place[(arcsec < widest / 2) & _is_faint_lobe(others, peak[place])]] = True
    for is_cut, reason in (
        (has_faint_lobe, "diffuse emission goes on, too faint beside the peak to be in view"),
        (segments.runs_off, "the source runs off the edge of the data"),
        (sources["size_arcsec"] > widest, f'the source is wider than the {widest:.0f}" in view'),
    ):
        sources.flag(Flag.TRUNCATED, is_cut, reason)
    places = zip(sources["cutout"], segments.centre.tolist(), strict=True)
    filled = np.array([cutout.filled(around / survey.pixel_arcsec, at) for cutout, at in places])
    reason = f"{{:.0%}} of the sky within {around / 60:.0f}' has no data"
    sources.flag(Flag.PARTLY_BLANK, filled < 0.95, reason, 1 - filled)
    no_beam = (
        "" if survey.is_beam_known else "the header gives no beam: add --beam MAJOR[,MINOR,PA]"
    )
    causes = objects(cutout.brightness.problem or no_beam for cutout in sources["cutout"])
    sources.flag(Flag.UNCALIBRATED, causes != "", "some measurements are left empty, as {}", causes)


def _is_faint_lobe(components: Components, beside_peak: Real) -> NDArray[np.bool_]:
    return (components.flux > 4 * components.peak) & (components.peak < beside_peak / DYNAMIC_RANGE)
