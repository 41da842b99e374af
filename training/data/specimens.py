"""Sources to learn from, as the runtime finds them: labelled galaxies, real points, artefacts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from radioclf.images.cutout import Cutout
from radioclf.model.preprocessing.views import Emission
from radioclf.sky.first import BEAM_ARCSEC, PIXEL_ARCSEC
from radioclf.sky.positions import Position
from radioclf.sources.association import LIKELY
from radioclf.sources.background import Sky
from radioclf.sources.fields import Fields
from radioclf.sources.source import Source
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
    def of(cls, source: Source, cutout: Cutout) -> Self:
        """`cutout` is centred on the source, on the pixels of the source's field."""
        emission = Emission.of(cutout)
        pixels = np.rint(emission.xy + source.centre)
        own = np.isin(pixels, source.aperture)
        return cls(emission, own, source.measurements.las_arcsec or 0, source.position)


def labelled(galaxy: Galaxy) -> Specimen:
    centre, pixels, size, _ = galaxy.found
    emission = Emission.of(replace(galaxy.in_sigmas, centre=centre))
    own = np.isin(np.rint(emission.xy + centre), pixels)
    return Specimen(emission, own, size, galaxy.position, CENTRE - centre)


def points(field: Fields) -> Iterator[Specimen]:
    """The plainly real sources that measure under a beam, away from the field's own galaxy."""
    for source in field.listed():
        measured = source.measurements
        if (
            (measured.las_arcsec or 0) < BEAM_ARCSEC
            and measured.components == 1
            and not _NOT_SURELY_A_POINT & source.cautions.keys()
            and abs(source.centre - source.field.centre) * PIXEL_ARCSEC > 60
        ):
            yield Specimen.of(source, source.cutout())


def artefacts(field: Fields) -> Iterator[Specimen]:
    """What is found in a field's negative, with the real sources upright beside it."""
    cutout, is_real = field.skies[0].cutout, _real_pixels(field)
    negative = Sky.of(replace(cutout, pixels=-cutout.pixels))
    upright = replace(cutout, pixels=np.where(is_real, cutout.pixels, negative.cutout.pixels))
    for source in Fields([negative]).listed():
        if not is_real[round(source.centre.imag), round(source.centre.real)]:
            yield Specimen.of(source, replace(source, field=upright).cutout())


def noise_of(field: Fields) -> Sigmas:
    """Its negative, in sigmas: real stripes and sidelobes, and no source above the noise."""
    pixels = field.skies[0].cutout.pixels
    noise = -pixels / field.skies[0].rms.at(*np.indices(pixels.shape))
    return np.where(_real_pixels(field), np.rot90(noise).clip(-2, 2), noise)


def _real_pixels(field: Fields) -> NDArray[np.bool_]:
    islands = field.groups.islands
    is_real = islands.pixels.spread(field.groups.parts.reality > LIKELY)
    mask = np.zeros(field.skies[0].cutout.pixels.shape, bool)
    mask[islands.rows[is_real], islands.columns[is_real]] = True
    return ndimage.binary_dilation(mask, iterations=2)
