"""Simulated images of any beam, pixel size and unit."""

from dataclasses import dataclass, field

import numpy as np
from astropy.io import fits
from astropy.wcs import WCS
from scipy import ndimage

from tests.helpers import HERE

FWHM = 2.354820045


@dataclass
class Telescope:
    """Draws Gaussians on the sphere with astropy, so that it shares no geometry with radioclf."""

    beam: tuple = (8, 8, 0)
    pixel: float = 2
    side: int = 200
    centre: tuple = HERE
    unit: str = "Jy/beam"
    mhz: float = 1300
    rms_mjy: float = 0.1
    projection: str = "SIN"
    turn_deg: float = 0
    cards: dict = field(default_factory=dict)

    @property
    def header(self):
        turn = np.radians(self.turn_deg)
        header = fits.Header()
        for axis, name, value in zip((1, 2), ("RA--", "DEC-"), self.centre, strict=True):
            header[f"CTYPE{axis}"] = f"{name}-{self.projection}"
            header[f"CRVAL{axis}"] = value
            header[f"CRPIX{axis}"] = self.side / 2
        steps = np.array([[-np.cos(turn), np.sin(turn)], [np.sin(turn), np.cos(turn)]])
        for (row, column), step in np.ndenumerate(steps * self.pixel / 3600):
            header[f"CD{row + 1}_{column + 1}"] = step
        header.update(BMAJ=self.beam[0] / 3600, BMIN=self.beam[1] / 3600, BPA=self.beam[2])
        header.update(BUNIT=self.unit, RESTFRQ=self.mhz * 1e6, TELESCOP="Some array")
        header.update(self.cards)
        return header

    def at(self, x, y):
        return WCS(self.header).pixel_to_world(x, y)

    def image(self, *sources, seed=0):
        """Each source is (SkyCoord, mJy), and may add (major, minor, angle) before the beam."""
        sky = self.at(*np.indices((self.side, self.side))[::-1])
        noise = np.random.default_rng(seed).normal(size=sky.shape)
        mjy = ndimage.gaussian_filter(noise, self.beam[1] / self.pixel / FWHM / 2**0.5, mode="wrap")
        mjy *= self.rms_mjy / mjy.std()
        for place, flux, *shape in sources:
            offsets = np.array([one.arcsec for one in place.spherical_offsets_to(sky)])
            blur = covariance(*self.beam) + (covariance(*shape) if shape else 0)
            exponent = np.einsum("iyx,ij,jyx->yx", offsets, np.linalg.inv(blur), offsets)
            mjy += self.peak(flux, *shape) * np.exp(-exponent / 2)
        return fits.PrimaryHDU((mjy * self.per_mjy).astype(np.float32), self.header)

    def peak(self, flux, *shape):
        beam = covariance(*self.beam)
        blur = beam + (covariance(*shape) if shape else 0)
        return flux * np.sqrt(np.linalg.det(beam) / np.linalg.det(blur))

    @property
    def per_mjy(self):
        area = 1.13309 * self.beam[0] * self.beam[1]
        kelvin = 1222 / (self.mhz / 1e3) ** 2 / self.beam[0] / self.beam[1]
        return {
            "mJy/beam": 1,
            "Jy/pixel": 1e-3 * self.pixel**2 / area,
            "K": kelvin,
            "mK": 1e3 * kelvin,
            "MJy/sr": 1e-9 / area * 206264.8**2,
            "Jy/arcsec2": 1e-3 / area,
        }.get(self.unit, 1e-3)


FIRST_LIKE = Telescope((5.4, 5.4, 0), 1.8, mhz=1400, cards={"TELESCOP": "VLA"})


def covariance(major, minor, pa_deg):
    along = np.array([np.sin(np.radians(pa_deg)), np.cos(np.radians(pa_deg))])
    return (minor**2 * np.eye(2) + (major**2 - minor**2) * np.outer(along, along)) / FWHM**2
