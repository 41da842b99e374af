"""Simulated FIRST-like sky, for the demo, the benchmarks and tests. No model sees its sources."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from astropy.io import fits
from numpy.typing import NDArray
from scipy import ndimage

from radioclf.images.grid import Grid
from radioclf.images.in_memory import first_header
from radioclf.sky.beam import FWHM_PER_SIGMA
from radioclf.sky.positions import Position
from radioclf.sky.survey import FIRST

Blob = tuple[complex, float, float]
"""A Gaussian: its offset and FWHM in units of the source's size, and its relative flux."""

_ALONG = np.linspace(-0.5, 0.5, 41)


def _fri() -> list[Blob]:
    """Twin jets that widen and fade away from a bright core."""
    jets = [(complex(x), 0.02 + 0.22 * abs(x), np.exp(-3 * abs(x))) for x in _ALONG]
    return [(0j, 0.0, 1.5), *jets]


def _frii() -> list[Blob]:
    """A faint core between two lobes that end in hot spots."""
    lobe = [(0.5, 0.02, 1.0), (0.42, 0.12, 0.9), (0.31, 0.16, 0.5)]
    return [(0j, 0.0, 0.06), *((complex(s * x), w, f) for s in (1, -0.95) for x, w, f in lobe)]


def _bent() -> list[Blob]:
    """Jets swept back into a C."""
    arc = 0.42j * (1 - np.exp(2.9j * _ALONG))
    return [(xy, 0.04 + 0.2 * abs(x), 1 - abs(x)) for xy, x in zip(arc, _ALONG, strict=True)]


SHAPES: dict[str, Callable[[], list[Blob]]] = {
    "Compact": lambda: [(0j, 0.0, 1.0)],
    "FRI": _fri,
    "FRII": _frii,
    "Bent": _bent,
}


@dataclass(frozen=True)
class SimulatedSource:
    label: str
    position: Position
    peak_mjy: float = 15.0
    size_arcsec: float = 60.0
    angle_deg: float = 30.0


def simulate_field(
    centre: Position,
    sources: Iterable[SimulatedSource] = (),
    side: int = FIRST.cutout_pixels,
    seed: int = 0,
) -> fits.PrimaryHDU:
    """A square image with FIRST's pixels, beam and noise level, marked as simulated."""
    header = first_header(centre, (side, side))
    header.update(OBJECT="SIMULATED FIELD", ORIGIN="radioclf simulator")
    header["COMMENT"] = "Simulated by radioclf. This is not the real sky."
    white = np.random.default_rng(seed).standard_normal((side, side), np.float32)
    # An interferometer's noise is correlated over about a beam.
    pixels = ndimage.gaussian_filter(
        white, FIRST.beam_arcsec / FIRST.pixel_arcsec / FWHM_PER_SIGMA / 2**0.5
    )
    pixels *= FIRST.rms_jy / pixels.std()
    grid = Grid(header)
    for source in sources:
        pixel, _ = grid.locate(source.position)
        _draw(pixels, source, pixel)
    return fits.PrimaryHDU(pixels, header)


def _draw(pixels: NDArray[np.float32], source: SimulatedSource, centre: complex) -> None:
    size = source.size_arcsec / FIRST.pixel_arcsec
    rows, columns = (
        np.flatnonzero(abs(np.arange(len(pixels)) - middle) < size + 10)
        for middle in (centre.imag, centre.real)
    )
    if not len(rows) or not len(columns):
        return
    offsets, widths, fluxes = map(np.array, zip(*SHAPES[source.label](), strict=True))
    xy = centre + offsets * size * np.exp(1j * np.radians(source.angle_deg))
    sigma = np.hypot(widths * size, FIRST.beam_arcsec / FIRST.pixel_arcsec) / FWHM_PER_SIGMA
    down = np.exp(-0.5 * ((rows[:, None] - xy.imag) / sigma) ** 2)
    across = np.exp(-0.5 * ((columns[:, None] - xy.real) / sigma) ** 2)
    image = (down * fluxes / sigma**2) @ across.T
    pixels[np.ix_(rows, columns)] += image * (source.peak_mjy / 1e3 / image.max())
