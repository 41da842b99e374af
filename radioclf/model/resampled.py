"""An image at a model's beam and pixels, and what the catalogue's sources look like in it."""

from contextlib import suppress

import numpy as np

from radioclf.errors import Unclassifiable
from radioclf.images.cutout import Cutout
from radioclf.images.projections import transformed
from radioclf.sources.background import Sky
from radioclf.sources.islands import Islands
from radioclf.sources.ragged import Complex, Indices


class Resampled:
    """Nothing is associated here: a source is whatever stands above the noise where it lies.

    `islands` is None if the image is too small to show its noise.
    """

    def __init__(self, original: Cutout, cutout: Cutout) -> None:
        self._original = original
        self.cutout = cutout
        self.islands: Islands | None = None
        self._island_at = np.full(cutout.pixels.shape, -1)
        with suppress(Unclassifiable):
            self.islands = islands = Islands.find([Sky.of(cutout)])
            self._island_at[islands.rows, islands.columns] = islands.pixels.owner

    def moved(self, pixels: Complex) -> Complex:
        """From places in the original to the same places here."""
        matrix = np.linalg.solve(self.cutout.to_sky, self._original.to_sky)
        return self.cutout.centre + transformed(pixels - self._original.centre, matrix)

    def islands_under(self, pixels: Complex) -> Indices:
        """List the islands that hold any of some pixels of the original."""
        places = np.round(self.moved(pixels))
        height, width = self.cutout.pixels.shape
        rows = places.imag.astype(np.intp).clip(0, height - 1)
        columns = places.real.astype(np.intp).clip(0, width - 1)
        return np.setdiff1d(self._island_at[rows, columns], -1)
