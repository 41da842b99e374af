"""Sources to learn from, as the runtime finds them: labelled galaxies, real points, artefacts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from radioclf.images.cutout import Cutout
from radioclf.model.card import Card
from radioclf.model.preprocessing.views import Emission
from radioclf.sky.positions import Position
from radioclf.sky.survey import FIRST
from radioclf.source_table import SourceTable
from radioclf.sources.background import Sky
from radioclf.sources.finder import FINDERS
from radioclf.sources.measurements import measure, segments_of
from radioclf.sources.segmentation import Segmentation
from radioclf.sources.shape import shapes_1
from radioclf.status import Flag
from training.data.griese import CENTRE, Galaxy

Sigmas = NDArray[np.float32]

_NOT_SURELY_A_POINT = {Flag.ARTEFACT, Flag.MARGINAL, Flag.DOUBTFUL_ASSOCIATION, Flag.TRUNCATED}


@dataclass(frozen=True)
class Specimen:
    """The emission round a source's centre. `own` marks the pixels that are the source's.

    `host` is where the catalogue that labelled it put it, from that centre.
    """

    emission: Emission
    own: NDArray[np.bool_]
    size_arcsec: float
    position: Position
    host: complex = 0j

    @classmethod
    def of(cls, source: SourceTable, cutout: Cutout) -> Self:
        """Take a table's one source from a cutout on the same grid as its own."""
        segments = segments_of(source)
        position = (source["source_ra_deg"][0], source["source_dec_deg"][0])
        shown = cutout.window(segments.centre[0], position, float(segments.rms[0]))
        emission = Emission.of(shown)
        own = np.isin(np.rint(emission.xy + segments.centre), segments.aperture.xy)
        return cls(emission, own, _size_arcsec(source), shown.position)


def labelled(galaxy: Galaxy) -> Specimen:
    centre, pixels, size = CENTRE, np.empty(0, complex), 0.0
    if (source := galaxy.source(FINDERS[Card.finder])).size:
        centre, pixels = source["centre"][0], segments_of(source).aperture.xy
        size = _size_arcsec(source)
    emission = Emission.of(replace(galaxy.in_sigmas, centre=centre))
    own = np.isin(np.rint(emission.xy + centre), pixels)
    return Specimen(emission, own, size, galaxy.position, CENTRE - centre)


def searched(cutout: Cutout) -> Segmentation:
    """With the first finder, by which the training set is defined."""
    return Segmentation([Sky.of(cutout)], FINDERS[Card.finder])


def points(field: Segmentation) -> Iterator[Specimen]:
    """The plainly real sources that measure under a beam, away from the field's own galaxy."""
    cutout = field.skies[0].cutout
    for source in _listed(field):
        if (
            _size_arcsec(source) < FIRST.beam_arcsec
            and source["components"] == 1
            and not _NOT_SURELY_A_POINT & source["flags"][0].keys()
            and abs(source["centre"] - cutout.centre) * FIRST.pixel_arcsec > 60
        ):
            yield Specimen.of(source, cutout)


def artefacts(field: Segmentation) -> Iterator[Specimen]:
    """What is found in a field's negative, with the real sources upright beside it."""
    cutout, is_real = field.skies[0].cutout, _real_pixels(field)
    negative = searched(replace(cutout, pixels=-cutout.pixels))
    pixels = np.where(is_real, cutout.pixels, negative.skies[0].cutout.pixels)
    for source in _listed(negative):
        if not is_real[round(source["centre"][0].imag), round(source["centre"][0].real)]:
            yield Specimen.of(source, replace(cutout, pixels=pixels))


def noise_of(field: Segmentation) -> Sigmas:
    """Its negative, in sigmas: real stripes and sidelobes, and no source above the noise."""
    pixels = field.skies[0].cutout.pixels
    noise = -pixels / field.skies[0].rms.at(*np.indices(pixels.shape))
    return np.where(_real_pixels(field), np.rot90(noise).clip(-2, 2), noise)


def _listed(field: Segmentation) -> Iterator[SourceTable]:
    return (measure(field, np.array([number])) for number in np.flatnonzero(field.is_listed))


def _real_pixels(field: Segmentation) -> NDArray[np.bool_]:
    islands = field.islands
    is_real = islands.pixels.spread(field.components.reliability > field.finder.min_reliability)
    mask = np.zeros(field.skies[0].cutout.pixels.shape, bool)
    mask[islands.rows[is_real], islands.columns[is_real]] = True
    return ndimage.binary_dilation(mask, iterations=2)


def _size_arcsec(source: SourceTable) -> float:
    """By the frozen measure, so that a better one for catalogues does not move the training set."""
    return float(abs(shapes_1(segments_of(source)).axis[0]).round(1))
