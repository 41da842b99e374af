"""Drawing sources in a standard pose.

A view is centred on the source, turned so that its long axis is level, mirrored so that its skew
is positive, and zoomed so that it fills the frame. The pose follows from the emission alone, so
the network sees the same picture however the sky was turned or mirrored.

Over 99% of a cutout is noise, so only a list of the other pixels is kept, and the lists of a whole
batch are drawn at once.
"""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial.hermite_e import hermegauss
from numpy.typing import NDArray

from radioclf.images.cutout import Cutout
from radioclf.sky.beam import FWHM_PER_SIGMA
from radioclf.sky.survey import Survey

CLIP_SIGMA = 3.0
REACH_PIXELS = 110
"""How far from a source's centre its emission is looked for, if it has no mask."""

_BEAM_ARCSEC = 5.4
_BEAM_PIXELS = 3
_NODES, _WEIGHTS = hermegauss(5)


class Lens(NamedTuple):
    """How far a view looks, in sky pixels, and how many of them a view pixel may span."""

    reach: float
    min_zoom: float
    max_zoom: float


Images = NDArray[np.float32]


class Emission(NamedTuple):
    """Pixels above the clip: their offsets from the source, as ``x + iy``, and sigmas above it."""

    xy: NDArray
    excess: NDArray

    @classmethod
    def of(cls, cutout: Cutout, reach: float = 300) -> Self:
        rows, columns = cutout.square(cutout.centre, reach)
        centre = cutout.centre - complex(columns.start, rows.start)
        return cls.above_noise(cutout.pixels[rows, columns], centre, cutout.local_rms or cutout.rms)

    @classmethod
    def above_noise(cls, pixels: Images, centre: complex, rms: float = 1) -> Self:
        rows, columns = np.divmod(np.flatnonzero(pixels > CLIP_SIGMA * rms), pixels.shape[1])
        return cls(
            columns + 1j * rows - centre, pixels[rows, columns] / np.float32(rms) - CLIP_SIGMA
        )

    def where(self, keep: NDArray) -> Self:
        return type(self)(self.xy[keep], self.excess[keep])


def model_pixel_arcsec(survey: Survey) -> float:
    return max(survey.beam.major_arcsec, _BEAM_ARCSEC) / _BEAM_PIXELS


def at_model_beam(emission: Emission, cutout: Cutout) -> Emission:
    """Smooth to FIRST's beam or a wider round one, at three pixels a beam."""
    survey = cutout.survey
    width = max(survey.beam.major_arcsec, _BEAM_ARCSEC)
    pixel = model_pixel_arcsec(survey)
    if survey.beam.minor_arcsec == width and math.isclose(survey.pixel_arcsec, pixel):
        return emission
    # Each pixel becomes a cloud of points, which also hides a grid that is coarser than the view's.
    major, minor, pa_deg = survey.beam
    grid = max(survey.pixel_arcsec**2 - pixel**2, 0) / 4
    along, across = np.sqrt((width**2 - np.square([major, minor])) / FWHM_PER_SIGMA**2 + grid)
    turn = cmath.rect(1, math.radians(90 - pa_deg))
    cloud = np.add.outer(along * _NODES, 1j * across * _NODES) * turn
    gain = (_BEAM_PIXELS * survey.pixel_arcsec) ** 2 / (major * minor) / _WEIGHTS.sum() ** 2
    return Emission(
        np.add.outer(cutout.east_north(emission.xy), cloud).ravel() / pixel,
        np.multiply.outer(emission.excess * gain, np.outer(_WEIGHTS, _WEIGHTS)).ravel(),
    )


class Emissions(NamedTuple):
    """The emission of `size` sources, one after another. `source` is each pixel's."""

    xy: NDArray[np.complex64]
    excess: NDArray[np.float32]
    source: NDArray[np.intp]
    size: int

    @classmethod
    def joined(cls, emissions: Sequence[Emission]) -> Self:
        xy = np.concatenate([one.xy for one in emissions], dtype=np.complex64)
        excess = np.concatenate([one.excess for one in emissions], dtype=np.float32)
        source = np.repeat(np.arange(len(emissions)), [len(one.xy) for one in emissions])
        return cls(xy, excess, source, len(emissions))

    def total(self, values: NDArray) -> NDArray:
        """From a value for each pixel to its sum for each source."""
        sums = np.zeros(self.size, np.result_type(values, np.float64))
        np.add.at(sums, self.source, values.astype(sums.dtype))
        return sums


class Poses(NamedTuple):
    """For each source: the unit vector of its view's x axis, its handedness and its zoom."""

    axis: NDArray[np.complex128]
    mirrored: NDArray[np.bool_]
    zoom: NDArray[np.float64]


def poses_of(batch: Emissions, weight: NDArray, lens: Lens, side: int) -> Poses:
    xy = batch.xy
    radius2 = xy.real**2 + xy.imag**2
    axis = np.exp(0.5j * np.angle(batch.total(weight * xy * xy)))
    skew = batch.total(weight * radius2 * xy) / axis
    sign = np.where(skew.real < 0, -1, 1)
    # The fourth moment follows the outer lobes, which a bright core would outweigh in the second.
    extent = (batch.total(weight * radius2**2) / (batch.total(weight) + 1e-30)) ** 0.25
    zoom = np.clip(3.3 * extent / side, lens.min_zoom, lens.max_zoom)
    return Poses(axis * sign, skew.imag * sign < 0, zoom)


def draw(batch: Emissions, poses: Poses, side: int) -> Images:
    """One view of each source, in sigmas.

    Pixels are dropped on a grid twice as fine as a view's, and blurred until no grid shows through.
    """
    cells = 2 * side + 2
    turned = batch.xy * (2 / (poses.axis * poses.zoom)).astype(np.complex64)[batch.source]
    x = turned.real
    y = np.where(poses.mirrored[batch.source], -turned.imag, turned.imag)
    inside = np.maximum(abs(x), abs(y)) < (cells - 1) / 2 - 0.01
    (right, column), (up, row) = (np.modf(along[inside] + (cells - 1) / 2) for along in (x, y))
    cell = (batch.source[inside] * cells + row.astype(np.intp)) * cells + column.astype(np.intp)
    excess = (batch.excess / (poses.zoom**2).astype(np.float32)[batch.source])[inside]
    fine = np.zeros(batch.size * cells**2, np.float32)
    for rows, share in ((0, excess * (1 - up)), (cells, excess * up)):
        np.add.at(fine, cell + rows, share * (1 - right))
        np.add.at(fine, cell + rows + 1, share * right)
    blur = _blur(np.hypot(0.5 / poses.zoom, 0.35).astype(np.float32)[:, None], side, cells)
    return blur @ fine.reshape(-1, cells, cells) @ blur.swapaxes(1, 2)


def _blur(width: NDArray[np.float32], side: int, cells: int) -> Images:
    """For each source, the matrix of Gaussians that takes the fine grid to a view's."""
    steps = (np.arange(cells + 2 * side - 2, dtype=np.float32) - (cells + 2 * side - 3) / 2) / 2
    exponent = 0.5 * (steps / width) ** 2
    # Cut off, since products of the tails would be subnormal numbers, which are very slow.
    gaussian = np.where(exponent < 12, np.exp(-np.minimum(exponent, 12)), 0)
    kernel = gaussian / (width * (2 * np.pi) ** 0.5)
    return sliding_window_view(kernel, cells, axis=1)[:, ::-2].copy()
