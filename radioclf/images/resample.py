"""Bringing an image to other pixels, or to a model's beam."""

import cmath
import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from radioclf.images.cutout import Cutout, north_up
from radioclf.sky.beam import FWHM_PER_SIGMA, Beam
from radioclf.sky.survey import Survey

# Beyond this, a point no longer looks like one at a model's pixels.
_WIDEST_UNSCALED_BEAM = 10.0


def to_round_beam(cutout: Cutout, model: Survey) -> Cutout:
    """Smooth to a model's beam. A wider one is made round, and gets as many pixels a beam."""
    width = max(cutout.survey.beam.major_arcsec, model.beam_arcsec)
    pixel_arcsec = round(model.pixel_arcsec * width / model.beam_arcsec, 6)
    survey = replace(cutout.survey, beam=Beam(width, width), pixel_arcsec=pixel_arcsec)
    return _brought_to(cutout, survey)


def to_least_beam(cutout: Cutout, model: Survey) -> Cutout:
    """Widen each axis that is finer than a model's beam, and take the model's pixels."""
    if cutout.survey.beam.major_arcsec > _WIDEST_UNSCALED_BEAM:
        return to_round_beam(cutout, model)
    return _brought_to(
        cutout, replace(cutout.survey, beam=model.beam, pixel_arcsec=model.pixel_arcsec)
    )


def regridded(cutout: Cutout, side: int | None = None) -> Cutout:
    """Interpolate onto the square pixels of its survey, with north up: `side` of them, or all."""
    from scipy import ndimage

    to_sky = north_up(cutout.survey.pixel_arcsec)
    # SciPy counts (row, column), where `to_sky` takes (column, row).
    matrix = np.flip(np.linalg.solve(cutout.to_sky, to_sky))
    centre = np.array([cutout.centre.imag, cutout.centre.real])
    to_far_edges = np.maximum(centre + 0.5, cutout.pixels.shape - centre - 0.5)
    reach = abs(np.linalg.inv(matrix)) @ to_far_edges
    shape = (side, side) if side else tuple(2 * np.ceil(reach).astype(int))
    middle = (np.array(shape) - 1) / 2
    where = matrix, centre - matrix @ middle, shape
    # Cubic splines keep the peaks, where linear interpolation would widen the beam.
    pixels = ndimage.affine_transform(np.nan_to_num(cutout.pixels), *where, order=3)
    pixels[ndimage.affine_transform(np.isnan(cutout.pixels), *where, order=0, cval=True)] = np.nan
    row, column = middle
    return replace(
        cutout,
        pixels=pixels,
        centre=complex(column, row),
        to_sky=to_sky,
        placement=None,
        is_resampled=True,
    )


def _brought_to(cutout: Cutout, survey: Survey) -> Cutout:
    if survey == cutout.survey:
        return cutout
    beam = cutout.beam
    major, minor = (max(width, survey.beam_arcsec) for width in beam.widths)
    wider = Beam(major, minor, beam.pa_deg)
    pixels = cutout.pixels if wider == beam else _smoothed(cutout, wider)
    brought = replace(cutout, pixels=pixels, beam=wider, survey=survey)
    return brought if survey.pixel_arcsec == cutout.survey.pixel_arcsec else regridded(brought)


def _smoothed(cutout: Cutout, wider: Beam) -> NDArray[np.float32]:
    """A point source keeps its peak in Jy/beam."""
    from scipy import fft

    pixels = cutout.pixels
    beam = cutout.beam
    sigmas = np.sqrt(np.square(wider.widths) - np.square(beam.widths)) / FWHM_PER_SIGMA
    turn = cmath.rect(1, math.radians(beam.pa_deg))
    east_north = np.array([[turn.imag, turn.real], [turn.real, -turn.imag]]) * sigmas
    # One sigma of the kernel along each of its axes, as a step (column, row).
    axes = np.linalg.solve(cutout.to_sky, east_north).T

    margin = math.ceil(5 * abs(axes).max())
    padded = np.pad(np.nan_to_num(pixels), margin, "symmetric")
    shape = [fft.next_fast_len(length, real=True) for length in padded.shape]
    fft_rows, fft_columns = shape
    down = fft.fftfreq(fft_rows)[:, None]
    across = fft.rfftfreq(fft_columns)
    spectrum = fft.rfft2(padded, shape)
    for column, row in axes:
        spectrum *= np.exp(-2 * (math.pi * (column * across + row * down)) ** 2)
    height, width = pixels.shape
    smooth = fft.irfft2(spectrum, shape)[margin : margin + height, margin : margin + width]
    smooth = smooth * np.float32(wider.area_arcsec2 / beam.area_arcsec2)
    smooth[np.isnan(pixels)] = np.nan
    return smooth
