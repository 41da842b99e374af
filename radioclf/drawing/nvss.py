"""NVSS's contours over a finer picture, which show the emission that it resolves out."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from radioclf.drawing.picture import CONTOUR_SIGMAS, Curves, Picture
from radioclf.errors import Unclassifiable
from radioclf.images.cutout import Cutout
from radioclf.images.fits_file import FitsFile
from radioclf.remote import servers
from radioclf.remote.images import RemoteImages
from radioclf.results.cells import texts
from radioclf.results.table import ResultTable
from radioclf.settings import Network
from radioclf.sky import tangent
from radioclf.sky.positions import Position
from radioclf.sky.survey import NVSS
from radioclf.sources.outline import traced

_STEP_ARCSEC = 6


class NvssCutouts:
    """Those that the rows were measured in, as far as they are still on disk or in the cache."""

    def __init__(self, rows: ResultTable, network: Network) -> None:
        self._cached = RemoteImages(replace(network, offline=True), NVSS)
        self._centres = rows.centres
        self._images = np.full(len(rows), "", object)
        for names in rows.layout.comparisons:
            images = texts(rows.table, names.get("compared_image", ""))
            is_nvss = (texts(rows.table, names["compared_survey"]) == NVSS.name) & (images != "")
            self._images[is_nvss] = images[is_nvss]
        self._files = {name: rows.file_named(name) for name in set(self._images) - {""}}

    def of(self, row: int) -> Cutout | None:
        centre = Position(*self._centres[row].tolist())
        try:
            if self._images[row] in servers.NAMES:
                return self._cached.cutout(centre)
            if path := self._files.get(self._images[row]):
                with FitsFile(path) as file:
                    return file.first_image().cutout(centre)
        except Unclassifiable:
            pass
        return None


def with_nvss(picture: Picture, position: Position, nvss: Cutout | None) -> Picture:
    """The `position` is that from which the picture measures."""
    if nvss is None or not nvss.rms:
        return picture
    return replace(picture, nvss=_contours(nvss, position, picture.reach))


def _contours(nvss: Cutout, position: Position, reach: float) -> Curves:
    steps = np.linspace(-reach, reach, round(2 * reach / _STEP_ARCSEC) + 1)
    offsets = np.add.outer(1j * steps, steps)
    pixels = nvss.pixels_of(tangent.coordinates_of(offsets.ravel(), position))
    sigmas = ndimage.map_coordinates(
        np.nan_to_num(nvss.pixels) / nvss.rms, (pixels.imag, pixels.real), mode="nearest"
    )
    levels = CONTOUR_SIGMAS[sigmas.max() > CONTOUR_SIGMAS]
    return traced(steps, steps, sigmas.reshape(offsets.shape), levels) if len(levels) else []
