"""Which source lies at a position."""

import cmath
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radioclf.errors import NoCoverage, NoSource, Unclassifiable
from radioclf.images.cutout import Cutout
from radioclf.sky.matching import Coordinates
from radioclf.sky.positions import Position
from radioclf.source_table import SourceTable
from radioclf.sources import finder
from radioclf.sources.background import Sky
from radioclf.sources.hulls import DIRECTIONS, along
from radioclf.sources.measurements import measure
from radioclf.sources.ragged import Complex, Indices, Real
from radioclf.sources.segmentation import Segmentation
from radioclf.sources.sizes import on_sky

SEARCH_ARCSEC = 30.0

# A faint point's own position is good to an arcsecond, and a host lies off a double's axis by more.
_MATCH_ARCSEC = 3.5
_MATCH_SHARE_OF_SIZE = 0.15
# A host lies within so many errors of the core, or this share of the size from the centre.
_CORE_ERRORS = 1.5
_CENTRE_SHARE = 0.08
# A catalogue's row lies where the source has this share of the brightest within a beam.
_RIDGE_SHARE = 0.6
_UNDER_IT_ARCSEC = 2.5
_EDGE_ARCSEC = 15.0
_COMPASS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")


class Found(NamedTuple):
    """What came of looking for some targets' sources.

    `matches` has a source's columns, with the ``target``, its ``ra_deg`` and ``dec_deg``, and the
    ``pixel`` where that lies in the source's cutout. `problems` has the other targets.
    """

    matches: SourceTable
    problems: dict[int, Unclassifiable]


def find_at(
    segmentation: Segmentation,
    targets: Indices,
    image: Indices,
    positions: Coordinates,
    pixel: Complex,
) -> Found:
    """Look for each target's source, at its position and pixel in one of the images."""
    has_source = np.zeros(len(targets), bool)
    cutouts = [segmentation.skies[number].cutout for number in image.tolist()]
    has_data = np.array(
        [one.filled(2, at) > 0 for one, at in zip(cutouts, pixel.tolist(), strict=True)]
    )
    places, matches = sources_at(segmentation, image[has_data], pixel[has_data])
    places = np.flatnonzero(has_data)[places]
    has_source[places] = True
    matches.target = targets[places]
    matches.ra_deg, matches.dec_deg = positions[places].T

    problems = {}
    for row in np.flatnonzero(~has_source).tolist():
        problem: Unclassifiable = NoCoverage(
            f"the image is blank at this position ({cutouts[row].source})"
        )
        if has_data[row]:
            problem = _empty_sky(segmentation, image[row], complex(pixel[row]))
        problem.position = Position(*positions[row].tolist())
        problems[int(targets[row])] = problem
    return Found(matches, problems)


def sources_at(
    segmentation: Segmentation, image: Indices, pixel: Complex
) -> tuple[Indices, SourceTable]:
    """Find the source that each place is on, else a peak right under it, else the nearest close by.

    Returns the places that have one, and a row for each of those, with the place as its ``pixel``.
    """
    reach = _search_arcsec(segmentation)
    place, number, arcsec = segmentation.near(image, pixel, reach)
    counts = segmentation.is_galaxy[number] | (
        arcsec < _UNDER_IT_ARCSEC * segmentation.survey.beam_ratio
    )
    place = place[counts]
    number = number[counts]
    arcsec = arcsec[counts]
    if not len(place):
        return place, SourceTable(pixel=np.empty(0, complex))
    numbers, which = np.unique(number, return_inverse=True)
    candidates = measure(segmentation, numbers).take(which)
    is_on = segmentation.is_galaxy[number] & is_on_source(candidates, pixel[place])
    best_first = np.lexsort((~is_on, place))
    best_first = best_first[(is_on | (arcsec < reach))[best_first]]
    places, best = np.unique(place[best_first], return_index=True)
    found = candidates.take(best_first[best])
    found.pixel = pixel[places]
    return places, found


def source_at(cutout: Cutout) -> SourceTable:
    """Find the source at a cutout's position: one row, or none. May raise `Unclassifiable`."""
    segmentation = Segmentation([Sky.of(cutout)], finder.CATALOGUE_FINDER)
    _, source = sources_at(segmentation, np.zeros(1, np.intp), np.array([cutout.centre]))
    return source


def is_on_source(
    sources: SourceTable, pixel: Complex, slack_arcsec: Real | float = 0
) -> NDArray[np.bool_]:
    """Tell whether each place is plausible for its source's host, or a catalogue's row on it."""
    scale, beam, beam_ratio = _scales(sources)
    size = sources.extent_arcsec
    # The outline of a bright point is far wider than the point.
    from_centre = abs(pixel - sources.centre) * scale - size / 2
    from_outline = (along(pixel) - sources.hull).max(axis=1) * scale + beam / 2
    miss = np.where(size < 2 * beam, from_centre, from_outline)
    return miss <= _MATCH_ARCSEC * beam_ratio + _MATCH_SHARE_OF_SIZE * size + slack_arcsec


def is_host_or_component(sources: SourceTable, pixel: Complex, slack_arcsec: Real) -> NDArray:
    """Tell whether each place on a source is likely for its host, or for a catalogue's row."""
    scale, beam, beam_ratio = _scales(sources)
    size = sources.extent_arcsec
    slack = _MATCH_ARCSEC * beam_ratio + slack_arcsec
    to_core = abs(pixel - sources.core) * scale
    to_centre = abs(pixel - sources.centre) * scale
    to_peak = np.nanmin(abs(pixel[:, None] - sources.peak_pixels), axis=1) * scale
    is_near = (
        (size < 2 * beam)
        | (to_core <= slack + _CORE_ERRORS * sources.core_err_arcsec)
        | (to_centre <= slack + _CENTRE_SHARE * size)
        | (to_peak <= beam + slack_arcsec)
    )
    for row in np.flatnonzero(~is_near).tolist():
        is_near[row] = _is_on_ridge(sources.cutout[row], pixel[row], beam[row] / scale[row])
    return is_near


def _scales(sources: SourceTable) -> Real:
    """Of each source's survey: the arcseconds in a pixel and in a beam, and its beam ratio."""
    surveys = (cutout.survey for cutout in sources.cutout)
    return np.transpose([(one.pixel_arcsec, one.beam_arcsec, one.beam_ratio) for one in surveys])


def _is_on_ridge(cutout: Cutout, pixel: complex, beam: float) -> bool:
    """Whether a place is nearly as bright as any within a beam, as a Gaussian's centre is."""
    here, around = (
        np.nan_to_num(cutout.pixels[cutout.square(pixel, reach)]).max(initial=0)
        for reach in (0.5, beam)
    )
    return bool(here > max(_RIDGE_SHARE * around, 3 * cutout.rms))


def may_go_on(sources: SourceTable) -> NDArray[np.bool_]:
    """Tell which come near the edge of their image for their size, or have a likely lobe on it."""
    segmentation = sources.segmentation[0]
    found = segmentation.sources
    own = sources.number
    sides = np.array([sky.cutout.pixels.shape[::-1] for sky in segmentation.skies])[found.image]
    right, top, left, bottom = found.hull[:, :: len(DIRECTIONS) // 4].T
    width, height = sides.T * segmentation.survey.pixel_arcsec
    to_edge = np.min([width - right, height - top, -left, -bottom], axis=0)
    is_cut_lobe = segmentation.is_galaxy & (to_edge < _EDGE_ARCSEC) & found.is_wide
    brightest = np.zeros(len(segmentation.skies))
    np.maximum.at(brightest, found.image[is_cut_lobe], found.flux[is_cut_lobe])
    has_partner = brightest[found.image[own]] > found.flux[own] / 2
    return (to_edge[own] < found.length[own] / 2 + _EDGE_ARCSEC) | has_partner


def offsets_arcsec(sources: SourceTable, pixel: Complex) -> Real:
    """Measure from each source's centre to a place in its cutout."""
    return np.abs(on_sky(pixel - sources.centre, sources.to_sky))


def _search_arcsec(segmentation: Segmentation) -> float:
    return max(SEARCH_ARCSEC, segmentation.survey.beam_arcsec)


def _empty_sky(segmentation: Segmentation, image: int, pixel: complex) -> NoSource:
    """Say what there is instead of a source: the noise, and the nearest emission."""
    sky = segmentation.skies[image]
    components = segmentation.components
    cutout = sky.cutout
    scale = segmentation.survey.pixel_arcsec
    words = ", or anywhere else in the cutout"
    offset = math.nan
    is_plain = segmentation.is_galaxy[segmentation.source_of] & (components.image == image)
    if len(plain := np.flatnonzero(is_plain)):
        nearest = plain[abs(components.centre[plain] - pixel * scale).argmin()]
        place = complex(components.centre[nearest]) / scale
        step = cutout.east_north(place - pixel)
        offset = abs(step)
        bearing = _COMPASS[round(cmath.phase(1j * step.conjugate()) / (math.pi / 4)) % 8]
        brightness = f"{components.peak_sigma[nearest]:.0f} sigma"
        if cutout.mjy_per_unit:
            brightness = f"{components.peak[nearest]:.1f} mJy/beam"
        words = f'; the nearest emission ({brightness}) is {offset:.0f}" to the {bearing}'
        words += f", at {cutout.position_at(place)}"
    problem = NoSource(f'no source within {_search_arcsec(segmentation):.0f}"{words}')
    noise = round(sky.rms_at(pixel) * (cutout.mjy_per_unit or math.nan), 3)
    problem.cells = {
        "rms_mjy": noise,
        "offset_arcsec": round(offset, 1),
        "image_source": cutout.source,
    }
    problem.survey = cutout.survey
    return problem
