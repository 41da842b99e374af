"""Sources to learn from, as the runtime finds them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from export.graphs.frame import noise_in
from export.graphs.sky_views import FRAME_PIXELS
from radioclf.images.cutout import Cutout
from radioclf.model.frame import frames_of
from radioclf.model.inputs import has_sky_view, own_inputs
from radioclf.model.model_input import POINT
from radioclf.model.preprocessing.own_view import own_views, softened
from radioclf.model.preprocessing.sky_view import about_core, sky_round
from radioclf.model.preprocessing.steps import two_views
from radioclf.model.preprocessing.views import Emission, Images
from radioclf.sky.positions import Position
from radioclf.source_table import SourceTable
from radioclf.sources.background import Sky
from radioclf.sources.finder import CATALOGUE_FINDER
from radioclf.sources.matching import sources_at
from radioclf.sources.measurements import measure, segments_of
from radioclf.sources.segmentation import Segmentation
from radioclf.system.threads import batched

Sigmas = NDArray[np.float32]

# Empty sky is at least so far from the rim of a source.
_EMPTY_PIXELS = 7
# A frame, with room for it to be moved and for the sky to be shrunk.
_SKY_PIXELS = 85


class Specimen(NamedTuple):
    """What the networks are given of a source, and what was measured of it.

    Attributes
    ----------
    emission
        The source's own.
    sky
        All that lies round its core.
    asked
        The place that was asked about, in pixels from the core.
    frame
        All that lies round that place, as ``cutout`` is to see it.
    """

    emission: Emission
    reliability: float
    size_arcsec: float
    peak_sigma: float
    position: Position
    sky: Emission
    asked: complex
    frame: Emission


def views_of(specimens: Iterable[Specimen]) -> Images:
    """Make the inputs of ``default``, as the runtime does."""
    some = list(specimens)
    own = own_views([one.emission for one in some], [one.reliability for one in some])
    return two_views(own, [one.sky if has_sky_view(one.size_arcsec) else None for one in some])


def at_centres(cutouts: Iterable[Cutout]) -> Iterator[Specimen | None]:
    """Find the source at each cutout's position, if there is one."""
    for some in batched(cutouts, 64):
        segmentation = Segmentation(list(map(Sky.of, some)), CATALOGUE_FINDER)
        centres = np.array([cutout.centre for cutout in some])
        images, sources = sources_at(segmentation, np.arange(len(some)), centres)
        found = dict(zip(images.tolist(), _specimens(sources, sources.pixel), strict=True))
        yield from map(found.get, range(len(some)))


def searched(cutout: Cutout) -> Segmentation:
    return Segmentation([Sky.of(cutout)], CATALOGUE_FINDER)


def listed(field: Segmentation, where: NDArray[np.bool_]) -> list[Specimen]:
    """Take the sources that a survey would list, whose centres are on a mask."""
    if not field.is_listed.any():
        return []
    sources = measure(field, np.flatnonzero(field.is_listed))
    centres = np.round(sources.centre)
    sources = sources.take(where[centres.imag.astype(int), centres.real.astype(int)])
    return _specimens(sources, sources.centre)


def empty(
    field: Segmentation, where: NDArray[np.bool_], count: int, random: np.random.Generator
) -> list[Specimen]:
    """Take places on a mask that have no source, with more than their share of those near one."""
    cutout = field.skies[0].cutout
    distance = ndimage.distance_transform_edt(~_real_pixels(field))
    is_empty = where & (distance > _EMPTY_PIXELS) & np.isfinite(cutout.pixels)
    rows, columns = np.nonzero(is_empty)
    if not len(rows):
        return []
    weights = 1 / distance[is_empty]
    places = random.choice(columns + 1j * rows, count, p=weights / weights.sum())
    nothing = Emission(np.empty(0, np.complex64), np.empty(0, np.float32))
    return [
        Specimen(nothing, 0, 0, 0, cutout.position_at(place), nothing, 0, _frame(cutout, place))
        for place in places.tolist()
    ]


def _frame(cutout: Cutout, place: complex) -> Emission:
    """Take what stands above the noise, as the graph of ``cutout`` measures that at the place."""
    (rms,) = noise_in(frames_of([replace(cutout, centre=place)], FRAME_PIXELS))
    sky = Emission.of(replace(cutout, centre=place, local_rms=rms), _SKY_PIXELS)
    return _compact(sky.where(abs(sky.xy) < _SKY_PIXELS))


def negated(field: Segmentation) -> list[Specimen]:
    """Take what is found in a field's negative, where nothing is real."""
    cutout = field.skies[0].cutout
    return listed(searched(replace(cutout, pixels=-cutout.pixels)), ~_real_pixels(field))


def noise_of(field: Segmentation) -> Sigmas:
    """Its negative, in sigmas: real stripes and sidelobes, and no source above the noise."""
    noise = -field.skies[0].cutout.pixels / field.skies[0].rms.over()
    return np.where(_real_pixels(field), np.rot90(noise).clip(-2, 2), noise)


def _specimens(sources: SourceTable, places: NDArray[np.complex128]) -> list[Specimen]:
    if not sources.size:
        return []
    segments = segments_of(sources)
    found = []
    for row, one in enumerate(own_inputs(sources, segments, np.tile(POINT, (sources.size, 1)))):
        core = complex(sources.core[row])
        sky = sky_round(one.cutout, core, segments.rms[row], _SKY_PIXELS)
        found.append(
            Specimen(
                _compact(softened(one.emission, one.cutout)),
                one.reliability,
                sources.extent_arcsec[row],
                sources.peak_sigma[row],
                Position(sources.source_ra_deg[row], sources.source_dec_deg[row]),
                _compact(about_core(sky, core, one.cutout)),
                complex(places[row] - core),
                _frame(one.cutout, complex(places[row])),
            )
        )
    return found


def _compact(emission: Emission) -> Emission:
    return Emission(emission.xy.astype(np.complex64), emission.excess.astype(np.float32))


def _real_pixels(field: Segmentation) -> NDArray[np.bool_]:
    islands = field.islands
    is_real = islands.pixels.spread(field.components.reliability > field.finder.min_reliability)
    mask = np.zeros(field.skies[0].cutout.pixels.shape, bool)
    mask[islands.rows[is_real], islands.columns[is_real]] = True
    return ndimage.binary_dilation(mask, iterations=2)
