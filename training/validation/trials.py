"""Trials of the whole runtime on raw FITS, each by the model that never saw the field's galaxy."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from astropy.io import fits
from astropy.stats import sigma_clipped_stats
from numpy.typing import NDArray
from scipy import ndimage

from radioclf import Classifier, Result
from radioclf.images.grid import Grid
from radioclf.images.local import LocalImages
from radioclf.sky.beam import FWHM_PER_SIGMA
from radioclf.sky.survey import FIRST
from radioclf.sources.lookup import Lookup
from radioclf.target import Target
from training.data.fields import SkyField

ODDITIES: dict[str, Callable[[NDArray[np.complex128]], NDArray[np.bool_]]] = {
    "ring": lambda xy: abs(abs(xy) - 0.9) < 0.1,
    "disc": lambda xy: abs(xy) < 1,
    "x": lambda xy: (abs(xy) < 1) & (np.minimum(abs(xy.real), abs(xy.imag)) < 0.1),
}

_EMPTY_ARCSEC = 70
_PLACES_PER_FIELD = 5


class Trial:
    """Alters one field, saves it as FITS in `scratch`, and classifies that."""

    def __init__(self, field: SkyField, classifier: Classifier, scratch: Path, seed: int) -> None:
        self._classifier = classifier
        self._pixels, header = field.read()
        self._path = scratch / "trial.fits"
        self._random = np.random.default_rng(seed)
        keys = ("CTYPE*", "CRVAL*", "CRPIX*", "CDELT*", "SURVEY*", "BUNIT*")
        self._header = fits.Header([card for key in keys for card in header[key].cards])
        rows, columns = np.indices(self._pixels.shape)
        self._xy: NDArray[np.complex128] = np.add(columns, 1j * rows)
        self._middle = self._xy.mean()
        self.plain = classifier.classify_image(field.path)

    def turned_and_mirrored(self) -> Iterator[Result]:
        pixels = self._pixels
        versions = [np.rot90(side, turns) for side in (pixels, pixels.T) for turns in range(4)]
        return map(self._classify, versions[1:])

    def rotated(self, times: int = 5) -> Iterator[Result]:
        pixels = np.nan_to_num(self._pixels)
        for angle in self._random.uniform(0, 360, times):
            yield self._classify(ndimage.rotate(pixels, angle, reshape=False, cval=np.nan))

    def off_centre(self, arcsec: float, times: int = 4) -> Iterator[Result]:
        for turn in self._random.random(times):
            step = arcsec / FIRST.pixel_arcsec * np.exp(2j * np.pi * turn)
            yield self._classify(self._pixels, self._middle + step)

    def on_each_lobe(self) -> Iterator[Result]:
        """At the brightest pixel 5" to 100" out, then at the brightest on the opposite side."""
        offset = (self._xy - self._middle) * FIRST.pixel_arcsec
        pixels = np.where((abs(offset) > 5) & (abs(offset) < 100), np.nan_to_num(self._pixels), 0)
        first = pixels.argmax()
        opposite = abs(np.angle(offset / -offset.flat[first])) < np.pi / 4
        for index in (first, np.where(opposite, pixels, 0).argmax()):
            yield self._classify(self._pixels, self._xy.flat[index])

    def on_empty_sky(self, point_mjy: float = 0) -> Iterator[Result]:
        """At places far from anything of 5 sigma, with a simulated point source if one is asked."""
        for place in self._empty_places(_PLACES_PER_FIELD):
            beam = 0.5 ** (2 * abs(self._xy - place) * FIRST.pixel_arcsec / FIRST.beam_arcsec) ** 2
            yield self._classify(self._pixels + point_mjy / 1e3 * beam, place)

    def with_oddity(self, shape: str) -> Iterator[Result]:
        """One of `ODDITIES`, 30" to 90" across. These are not the shapes that training draws."""
        for place in self._empty_places(1):
            radius, turn = self._random.uniform((15, 0), (45, 2 * np.pi))
            xy = (self._xy - place) * FIRST.pixel_arcsec / radius * np.exp(1j * turn)
            sigma = FIRST.beam_arcsec / FIRST.pixel_arcsec / FWHM_PER_SIGMA
            image = ndimage.gaussian_filter(ODDITIES[shape](xy).astype(float), sigma)
            peak_jy = 2e-3 * 10 ** self._random.random()
            yield self._classify(self._pixels + image * peak_jy / image.max(), place)

    def _empty_places(self, count: int) -> NDArray[np.complex128]:
        quiet = self._pixels < 5 * sigma_clipped_stats(self._pixels[np.isfinite(self._pixels)])[2]
        clear = ndimage.distance_transform_edt(quiet) * FIRST.pixel_arcsec >= _EMPTY_ARCSEC
        places = self._random.permutation(self._xy[35:-35, 35:-35][clear[35:-35, 35:-35]])[:count]
        return places + self._random.uniform(-0.5, 0.5, (len(places), 2)) @ (1, 1j)

    def _classify(self, pixels: NDArray, place: complex | None = None) -> Result:
        fits.writeto(self._path, pixels.astype(np.float32), self._header, overwrite=True)
        if place is None:
            return self._classifier.classify_image(self._path)
        position = Grid(self._header).to_position(place)
        pipeline = replace(self._classifier.pipeline, lookup=Lookup(LocalImages([self._path])))
        return Result.of_row(pipeline.run([Target(position)]), 0, pipeline.model.card.classes)
