"""Putting a source into real noise: dimmed, and perhaps shrunk as if it lay further off."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from radioclf.images.brightness import Brightness
from radioclf.images.cutout import Cutout
from radioclf.sky.beam import FWHM_PER_SIGMA
from radioclf.sky.positions import Position
from radioclf.sky.survey import FIRST
from training.data.griese import Galaxy
from training.data.specimens import Sigmas
from training.default.chance import Chance

_BEAM_SIGMA = FIRST.beam_arcsec / FIRST.pixel_arcsec / FWHM_PER_SIGMA
_SPECK_PIXELS = 4


@dataclass(frozen=True)
class RealNoise:
    """`fields` are in sigmas, as is every image here."""

    chance: Chance
    fields: Sequence[Sigmas]

    def under(self, image: Sigmas, size_arcsec: float, own_noise: float = 0) -> Cutout:
        """Make a cutout, with the image's `own_noise` made up to one sigma."""
        side = FIRST.cutout_pixels // (2 if size_arcsec < 110 else 1)
        share = np.sqrt(1 - _fitted(np.full_like(image, min(own_noise, 1) ** 2), side))
        return _cutout(_fitted(image, side) + share * self._patch(side))

    def raised(self) -> Cutout:
        """Centre a peak of the noise, in a patch where that is higher than it is measured to be."""
        sky = self._patch(200)
        chance = self.chance
        smoothed = ndimage.uniform_filter(sky, chance.one_of((1, 3, 5)))[75:125, 75:125]
        row, column = np.unravel_index(smoothed.argmax(), smoothed.shape)
        sky = sky[row:, column:][:151, :151]
        distance = np.hypot(*np.mgrid[-75:76, -75:76])
        gain = np.clip(chance.uniform(5, 8) / max(sky[distance < 3].max(), 1), 1.3, 2.4) - 1
        return _cutout(sky * (1 + gain / (1 + (distance / chance.uniform(6, 20)) ** 4)))

    def _patch(self, side: int) -> Sigmas:
        field = self.chance.one_of(self.fields)
        top, left = self.chance.integers(len(field) - side + 1, size=2)
        patch = np.rot90(field[top : top + side, left : left + side], self.chance.one_of(range(4)))
        return patch[:: self.chance.one_of((1, -1))]


def unclipped(galaxy: Galaxy) -> Sigmas:
    """Drop a clipped image's specks of noise, and give its islands the skirts that were cut off."""
    sigmas = galaxy.in_sigmas.pixels
    islands, _ = ndimage.label(sigmas, np.ones((3, 3)))
    island_pixels = np.bincount(islands.ravel())[islands]
    sigmas = np.where(island_pixels > _SPECK_PIXELS, sigmas, 0)
    skirts = 1.1 * ndimage.gaussian_filter(np.minimum(sigmas, 6), 1.1)
    return np.where(sigmas, sigmas, np.minimum(skirts, 2.6)).astype(np.float32)


def shrunk(image: Sigmas, scale: float) -> Sigmas:
    """Show it `scale` times as large in the same beam, at the same surface brightness."""
    width = max(_BEAM_SIGMA * (1 - scale**2) ** 0.5, 0.35)
    side = round(len(image) * scale)
    places = (np.arange(len(image)) - (len(image) - 1) / 2) * scale + (side - 1) / 2
    shares = np.exp(-0.5 * ((np.arange(side)[:, None] - places) / width) ** 2)
    shares = np.where(shares > 1e-4, shares / shares.sum(axis=1).max(), 0).astype(np.float32)
    return shares @ image @ shares.T


def peak_within(image: Sigmas, size_arcsec: float) -> float:
    """Find the brightest pixel that a central source of this size could have."""
    return float(_fitted(image, round(size_arcsec / FIRST.pixel_arcsec) + 7).max())


def _fitted(image: Sigmas, side: int) -> Sigmas:
    """Pad or crop it about its middle."""
    margin = (side - len(image)) // 2
    if margin < 0:
        return image[-margin:, -margin:][:side, :side]
    return np.pad(image, (margin, side - len(image) - margin))


def _cutout(sigmas: np.ndarray) -> Cutout:
    cutout = Cutout.of_array(sigmas.astype(np.float32), Position(180, 30), FIRST, "copy")
    return replace(cutout, brightness=Brightness(1e3 * FIRST.rms_jy))
