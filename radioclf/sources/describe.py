"""From numbered sources to `Source`s: measured, flagged and placed on the sky, a batch at once."""

import numpy as np
from numpy.typing import NDArray

from radioclf.result import Measurements, Sighting
from radioclf.sky.first import CUTOUT_PIXELS, PIXEL_ARCSEC
from radioclf.sky.matching import Coordinates
from radioclf.sky.positions import Position
from radioclf.sources import flags
from radioclf.sources.groups import Groups, Near
from radioclf.sources.measurements import centres_of, measure
from radioclf.sources.parts import Complex, Parts, Real
from radioclf.sources.ragged import Indices, Ragged
from radioclf.sources.source import Source
from radioclf.sources.stamps import DYNAMIC_RANGE, Stamps
from radioclf.status import Flag

_IN_VIEW_ARCSEC = 150.0
# A neighbour with less than this share of a source's flux is not worth classifying it without.
_LEAST_NEIGHBOUR = 0.03
_MOST_PEAKS = 12


def describe(groups: Groups, numbers: Indices) -> list[Source]:
    """`numbers` are in order."""
    image = groups.wholes.image[numbers]
    stamps = Stamps(groups.islands, image, *groups.pixels_of(numbers))
    centres, skies = centres_of(stamps), [groups.islands.skies[one] for one in image.tolist()]
    each, members = groups.islands_of(numbers)
    peaks = groups.parts.peak[members]
    components = each.sum((peaks >= each.spread(each.max(peaks)) / DYNAMIC_RANGE).astype(np.intp))
    measured = measure(stamps, centres, skies, components)

    place, source, arcsec = groups.near(image, centres, _IN_VIEW_ARCSEC)
    is_other = groups.is_galaxy[source] & (source != numbers[place]) & (arcsec < _IN_VIEW_ARCSEC)
    neighbours = Near(place[is_other], source[is_other], arcsec[is_other])
    evidence = _evidence(groups, numbers, stamps, centres, measured, neighbours)
    flux = groups.wholes.flux
    matters = flux[neighbours.source] > _LEAST_NEIGHBOUR * flux[numbers[neighbours.place]]
    own, pixels = groups.pixels_of(neighbours.source[matters])
    others = Ragged(
        np.bincount(neighbours.place[matters], own.counts, len(numbers)).astype(np.intp)
    )

    columns = (
        stamps.cutouts,
        centres.tolist(),
        _placed(groups, stamps, centres),
        measured,
        evidence,
        stamps.rms.tolist(),
        [known.peak_sigma for known in evidence],
        stamps.hull,
        stamps.aperture.each.split(stamps.aperture.xy),
        [sky.raised for sky in skies],
        others.split(groups.islands.raised[pixels]),
    )
    sources = []
    for cutout, centre, sky, measurements, known, *rest in zip(*columns, strict=True):
        near, far = (cutout.filled(CUTOUT_PIXELS / share, centre) for share in (5, 2))
        is_first = Flag.OTHER_SURVEY not in cutout.cautions
        merit = (is_first, round(near, 1), measurements.components, far)
        sighting = Sighting(merit, cutout.position, sky[1:])
        cautions = cutout.cautions | flags.cautions(known)
        position = Position(*sky[0].tolist())
        sources.append(Source(cutout, centre, position, measurements, cautions, sighting, *rest))
    return sources


def _placed(groups: Groups, stamps: Stamps, centres: Complex) -> list[Coordinates]:
    """For each source: its centre, and then its summits from the brightest down."""
    summits, pixels = stamps.body.each.where(stamps.is_summit)
    pixels = pixels[np.lexsort((-stamps.body.brightness[pixels], summits.owner))]
    kept = Ragged(np.minimum(summits.counts, _MOST_PEAKS))
    places = np.insert(stamps.refined(pixels[kept.ranges(summits.starts)]), kept.starts, centres)
    each = Ragged(kept.counts + 1)
    runs = groups.islands.by_image(each.spread(stamps.image))
    return each.split(np.vstack([sky.cutout.coordinates_at(places[own]) for sky, own in runs]))


def _evidence(
    groups: Groups,
    numbers: Indices,
    stamps: Stamps,
    centres: Complex,
    measured: list[Measurements],
    neighbours: Near,
) -> list[flags.Evidence]:
    each, members = groups.islands_of(numbers)
    own, others, place = groups.parts[members], groups.wholes[neighbours.source], neighbours.place
    flux, peak, rival = each.max(own.flux), each.max(own.peak), np.full(len(numbers), np.inf)
    is_rival = others.flux > flux[place] / 2
    np.minimum.at(rival, place[is_rival], neighbours.arcsec[is_rival])
    is_close = neighbours.arcsec < flags.MAX_SIZE_ARCSEC / 2
    has_faint_lobe = each.max(_is_faint_lobe(own, each.spread(peak)))
    has_faint_lobe[place[is_close & _is_faint_lobe(others, peak[place])]] = True
    reach = flags.SURROUNDINGS_ARCSEC / PIXEL_ARCSEC
    columns = (
        each.max(own.reality).tolist(),
        each.max(own.peak_sigma).tolist(),
        each.sum((own.flux > each.spread(flux) / 5).astype(np.intp)).tolist(),
        groups.doubt[numbers].tolist(),
        rival.tolist(),
        [one.size_arcsec for one in measured],
        stamps.aperture.each.max(np.isnan(stamps.aperture.brightness)).tolist(),
        has_faint_lobe.tolist(),
        [one.filled(reach, at) for one, at in zip(stamps.cutouts, centres.tolist(), strict=True)],
    )
    return list(map(flags.Evidence._make, zip(*columns, strict=True)))


def _is_faint_lobe(parts: Parts, beside_peak: Real) -> NDArray[np.bool_]:
    return (parts.flux > 4 * parts.peak) & (parts.peak < beside_peak / DYNAMIC_RANGE)
