"""Sources to learn from, as the runtime finds them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from radioclf.images.cutout import Cutout
from radioclf.model.inputs import own_inputs
from radioclf.model.model_input import POINT
from radioclf.model.preprocessing.own_view import at_model_beam, own_views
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


class Specimen(NamedTuple):
    """What the network is given of a source, and what was measured of it."""

    emission: Emission
    reliability: float
    size_arcsec: float
    peak_sigma: float
    position: Position


def views_of(specimens: Iterable[Specimen]) -> Images:
    emissions, reliability, *_ = zip(*specimens, strict=True)
    return own_views(emissions, reliability)


def at_centres(cutouts: Iterable[Cutout]) -> Iterator[Specimen | None]:
    """Find the source at each cutout's position, if there is one."""
    for some in batched(cutouts, 64):
        segmentation = Segmentation(list(map(Sky.of, some)), CATALOGUE_FINDER)
        centres = np.array([cutout.centre for cutout in some])
        images, sources = sources_at(segmentation, np.arange(len(some)), centres)
        found = dict(zip(images.tolist(), _specimens(sources), strict=True))
        yield from map(found.get, range(len(some)))


def searched(cutout: Cutout) -> Segmentation:
    return Segmentation([Sky.of(cutout)], CATALOGUE_FINDER)


def listed(field: Segmentation, where: NDArray[np.bool_]) -> list[Specimen]:
    """Take the sources that a survey would list, whose centres are on a mask."""
    if not field.is_listed.any():
        return []
    sources = measure(field, np.flatnonzero(field.is_listed))
    centres = np.round(sources.centre)
    return _specimens(sources.take(where[centres.imag.astype(int), centres.real.astype(int)]))


def negated(field: Segmentation) -> list[Specimen]:
    """Take what is found in a field's negative, where nothing is real."""
    cutout = field.skies[0].cutout
    return listed(searched(replace(cutout, pixels=-cutout.pixels)), ~_real_pixels(field))


def noise_of(field: Segmentation) -> Sigmas:
    """Its negative, in sigmas: real stripes and sidelobes, and no source above the noise."""
    noise = -field.skies[0].cutout.pixels / field.skies[0].rms.over()
    return np.where(_real_pixels(field), np.rot90(noise).clip(-2, 2), noise)


def _specimens(sources: SourceTable) -> list[Specimen]:
    if not sources.size:
        return []
    inputs = list(own_inputs(sources, segments_of(sources), np.tile(POINT, (sources.size, 1))))
    reliability = [one.reliability for one in inputs]
    emissions = (at_model_beam(one.emission, one.cutout) for one in inputs)
    compact = (Emission(xy.astype(np.complex64), b.astype(np.float32)) for xy, b in emissions)
    positions = map(Position, sources.source_ra_deg, sources.source_dec_deg)
    measured = reliability, sources.extent_arcsec, sources.peak_sigma
    return list(map(Specimen, compact, *measured, positions))


def _real_pixels(field: Segmentation) -> NDArray[np.bool_]:
    islands = field.islands
    is_real = islands.pixels.spread(field.components.reliability > field.finder.min_reliability)
    mask = np.zeros(field.skies[0].cutout.pixels.shape, bool)
    mask[islands.rows[is_real], islands.columns[is_real]] = True
    return ndimage.binary_dilation(mask, iterations=2)
