"""Ways to put a source in other surroundings, or to show it as it might also have been."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from radioclf.model.preprocessing.views import CLIP_SIGMA, REACH_PIXELS, Emission
from radioclf.sky.beam import FWHM_PER_SIGMA
from radioclf.sky.survey import FIRST
from training.data.specimens import Sigmas, Specimen
from training.default.chance import Chance
from training.default.shapes import Image

_SIDE = 2 * REACH_PIXELS + 1
_MIDDLE = REACH_PIXELS * (1 + 1j)
_NEAR = slice(REACH_PIXELS - 50, REACH_PIXELS + 51)
_XY = np.add.outer(1j * np.arange(-50, 51), np.arange(-50, 51)).astype(np.complex64)
_BEAM_SIGMA = FIRST.beam_arcsec / FIRST.pixel_arcsec / FWHM_PER_SIGMA


@dataclass(frozen=True)
class Backgrounds:
    chance: Chance
    noises: Sequence[Sigmas]

    def in_noise(self, image: Image) -> Emission:
        """`image` is in sigmas, and has an odd side."""
        return Emission.above_noise(_planted(image, self._noise()), _MIDDLE)

    def on_stripes(self, image: Image) -> Emission:
        """With up to three ridges through it, such as the VLA's arms leave."""
        chance, sky = self.chance, self._noise()
        for _ in range(chance.integers(1, 4)):
            turned = _XY * np.complex64(chance.direction())
            ripple = 1 + chance.uniform(0, 0.6) * np.cos(turned.real / chance.uniform(1.2, 5))
            reach = (turned.imag / chance.uniform(1, 1.6)) ** 2
            reach += (turned.real / chance.uniform(10, 50)) ** 2
            ridge = ripple * np.exp(-0.5 * np.minimum(reach, 40))
            sky[_NEAR, _NEAR] += min(chance.uniform(1, 3.2), image.max() / 4) * ridge
        return Emission.above_noise(_planted(image, sky), _MIDDLE)

    def raised_noise(self) -> Emission:
        """A peak of real noise or a stripe, in a patch where the noise is higher than measured."""
        sky = self._noise()
        smoothed = ndimage.uniform_filter(sky[_NEAR, _NEAR], self.chance.one_of((1, 3, 5)))
        place = _XY.flat[np.where(abs(_XY) < 30, smoothed, 0).argmax()]
        distance = abs(_XY - place)
        peak = sky[_NEAR, _NEAR][distance < 3].max()
        gain = np.clip(self.chance.uniform(5, 8) / max(peak, 1), 1.3, 2.4) - 1
        sky[_NEAR, _NEAR] *= 1 + gain / (1 + (distance / self.chance.uniform(6, 20)) ** 4)
        return Emission.above_noise(sky, _MIDDLE + place)

    def warped(self, emission: Emission) -> Emission:
        """Stretched along a random direction, with the brightness tilted across the source."""
        chance = self.chance
        stretch = chance.normal(0, 0.06) * chance.direction()
        scale = chance.log_uniform(0.88, 1.18)
        xy = (emission.xy + stretch * emission.xy.conj()) * scale
        tilt = np.tanh((xy * chance.direction()).real / 15) * chance.normal(0, 0.25)
        excess = 5 * (emission.excess / 5) ** chance.log_uniform(0.85, 1.18) * np.exp(tilt)
        # The catalogues differ in depth, so brightness must not give a class away.
        return Emission(xy, excess * scale**2 * chance.log_uniform(0.7, 2.2))

    def beside(self, emission: Emission, other: Specimen, nearest: float) -> Emission:
        """With an unrelated source, at least `nearest` pixels from the centre."""
        xy, excess = other.emission.where(other.own)
        own_peak = emission.excess[abs(emission.xy) < 40].max(initial=1)
        # Uniform over the area, as unrelated sources are, but for more of the telling close ones.
        distance = self.chance.uniform(nearest**1.5, max(nearest, REACH_PIXELS) ** 1.5) ** (2 / 3)
        place = (distance + other.size_arcsec / FIRST.pixel_arcsec / 2) * self.chance.direction()
        gain = min(self.chance.log_uniform(0.05, 30) * own_peak / excess.max(initial=1), 2)
        excess = gain * (excess + CLIP_SIGMA) - CLIP_SIGMA
        added = Emission(xy * self.chance.direction() + place, excess).where(excess > 0)
        return Emission(*map(np.concatenate, zip(emission, added, strict=True)))

    def _noise(self) -> Sigmas:
        noise = self.chance.one_of(self.noises)
        top, left = self.chance.integers(len(noise) - _SIDE, size=2)
        return noise[top : top + _SIDE, left : left + _SIDE].copy()


def redrawn(emission: Emission, scale: float = 1, turn: complex = 1) -> Image:
    """An image of unit peak, as if the source were `scale` times as large in the same beam."""
    xy = emission.xy * (scale * turn)
    half = int(np.clip(abs(xy).max(initial=0) + 4, 4, REACH_PIXELS))
    width = np.float32(max(_BEAM_SIGMA * (1 - min(scale, 1) ** 2) ** 0.5, 0.5))
    steps = np.arange(-half, half + 1, dtype=np.float32)[:, None]
    down, across = (
        np.exp(-np.minimum(0.5 * ((steps - along) / width) ** 2, 20))
        for along in (xy.imag, xy.real)
    )
    image = (down * (emission.excess + CLIP_SIGMA)) @ across.T
    return image / max(image.max(), 1e-6)


def _planted(image: Image, sky: Sigmas) -> Sigmas:
    margin = (len(sky) - len(image)) // 2
    inner, own = (slice(max(side, 0), min(-side, 0) or None) for side in (margin, -margin))
    sky[inner, inner] += image[own, own]
    return sky
