"""Which islands ``posed-views-1`` takes for the source's own. Stored models depend on it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from radioclf.model.legacy.posed_views_1.emission import CLIP_SIGMA, Emission
from radioclf.sky.beam import FWHM_PER_SIGMA

DETECTION_SIGMA = 5.0
SEARCH_ARCSEC = 30.0

_PIXEL_ARCSEC = 1.8
_RMS_MJY = 0.15
_DIFFUSE_PIXELS = 20
_MAX_ISLANDS = 200
_BEAM_SIGMA_PIXELS = 3 / FWHM_PER_SIGMA
_BEAM_PIXELS = 2 * np.pi * _BEAM_SIGMA_PIXELS**2


@dataclass(frozen=True)
class Islands:
    """The significant islands of a cutout. Each array has one entry an island.

    Brightness is in units of the noise. Lengths are arcseconds along the cutout's axes.
    """

    number: NDArray[np.intp]
    peak: NDArray[np.float64]
    flux: NDArray[np.float64]
    centre: NDArray[np.complex128]
    radius: NDArray[np.float64]
    distance: NDArray[np.float64]

    @classmethod
    def detect(cls, emission: Emission, rms: float) -> Self:
        island = emission.island
        xy = emission.xy * _PIXEL_ARCSEC
        brightness = emission.excess / rms + CLIP_SIGMA
        area = np.bincount(island)
        flux = np.bincount(island, brightness)
        peak = np.zeros(len(area))
        distance = np.full(len(area), np.inf)
        np.maximum.at(peak, island, brightness)
        np.minimum.at(distance, island, abs(xy))
        real = np.flatnonzero((peak >= DETECTION_SIGMA) & (area > 2) | (area >= _DIFFUSE_PIXELS))
        real = real[distance[real].argsort()[:_MAX_ISLANDS]]
        moment = np.zeros(len(area), complex)
        np.add.at(moment, island, brightness * xy)
        return cls(
            number=real,
            peak=peak[real],
            flux=flux[real] / _BEAM_PIXELS,
            centre=np.divide(moment[real], flux[real]),
            radius=np.sqrt(area[real] / np.pi) * _PIXEL_ARCSEC,
            distance=distance[real],
        )

    def __len__(self) -> int:
        return len(self.number)

    @property
    def resolved(self) -> NDArray[np.bool_]:
        return self.flux > 1.4 * self.peak

    def source(self) -> NDArray[np.bool_]:
        """Which islands belong to the source at the position. None do if the sky there is empty."""
        members = np.zeros(len(self), bool)
        members[:1] = self.distance[:1] <= SEARCH_ARCSEC
        if len(self) < 2:
            return members
        separation = abs(self.centre[:, None] - self.centre)
        contrast = self.flux[:, None] / self.flux
        contrast = np.maximum(contrast, contrast.T)
        members |= self._flanking(separation, contrast, has_core=bool(members[0]))
        linked = self._linked(separation, contrast)
        while ((grown := members | linked[members].any(axis=0)) != members).any():
            members = grown
        return members

    def _linked(self, separation: NDArray, contrast: NDArray) -> NDArray[np.bool_]:
        """Pairs that all but touch, or are too close and alike for chance at their brightness."""
        gap = separation - self.radius[:, None] - self.radius
        resolved = self.resolved
        touching = gap < np.where(resolved[:, None] | resolved, 25, 12)
        mjy = (self.flux[:, None] + self.flux) * _RMS_MJY
        twins = (separation < np.minimum(10 * np.sqrt(mjy), 120)) & (contrast < 4)
        # Beyond this contrast, the fainter is likely to be a sidelobe of the brighter.
        return touching & (self.peak[:, None] < 100 * self.peak) | twins

    def _flanking(
        self, separation: NDArray, contrast: NDArray, has_core: bool
    ) -> NDArray[np.bool_]:
        """The brightest pair that lies like two lobes, on opposite sides of the position."""
        arm = abs(self.centre)
        lobe = (arm < 150) & (self.flux > self.flux[0] / 10)
        resolved = self.resolved
        pairs = (
            (lobe[:, None] & lobe)
            & (resolved[:, None] & resolved if has_core else resolved[:, None] | resolved)
            & (separation > 0.95 * (arm[:, None] + arm))
            & (np.maximum(arm[:, None], arm) < 3 * np.minimum(arm[:, None], arm))
            & (contrast < 10)
        )
        members = np.zeros(len(self), bool)
        if pairs.any():
            best = np.where(pairs, self.flux[:, None] + self.flux, 0).argmax()
            members[list(divmod(best, len(self)))] = True
        return members
