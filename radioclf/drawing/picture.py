"""A square of sky round a source, with north up, from which the page and every figure draw."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from radioclf.drawing.parts import PartInView
from radioclf.images.cutout import Cutout
from radioclf.sky.beam import Beam
from radioclf.sources.outline import traced

Curves = list[NDArray[np.complex128]]
"""Each in arcseconds from the row's position, as ``east + i north``."""

MARKS = ("core", "host", "host2")
# The stretch is linear up to about so many sigmas, and spans at least the second.
LINEAR_SIGMA = 4
LEAST_PEAK_SIGMA = 10
CONTOUR_SIGMAS = 3 * 2.0 ** np.arange(16)

_MOST_PIXELS_TO_EDGE = 200
# These are for FIRST's beam, and grow with a wider one.
_MARGIN_ARCSEC = 12
_LEAST_FRAME_ARCSEC = 40
_EMPTY_SKY_ARCSEC = 45
_WIDE_ARCSEC = 150
_NEIGHBOUR_ARCSEC = 120


class Subject(NamedTuple):
    """What is known of the source in a picture. Its `size_arcsec` is NaN if there is none."""

    size_arcsec: float
    offset_arcsec: float
    peak_mjy: float
    outline: Curves
    ridge: Curves
    marks: Mapping[str, complex]
    parts: Sequence[PartInView] = ()


@dataclass(frozen=True)
class Picture:
    """East is left.

    Attributes
    ----------
    sigmas
        Brightness over the noise, from the top row down, and NaN where there are no data.
    middle
        Where the middle pixel is, in arcseconds from the row's position.
    frame
        How far from the position a view must reach to hold the source, in arcseconds.
    peak
        The source's own, over the noise: a brighter neighbour should not dim it.
    marks
        Where those of the `MARKS` are that the row has.
    is_wide
        Whether it shows the sky beyond the frame.
    nvss
        The contours of NVSS, if the row was measured there.
    """

    sigmas: NDArray[np.floating]
    middle: complex
    frame: float
    peak: float
    outline: Curves
    ridge: Curves
    beam: Beam
    pixel_arcsec: float
    parts: list[PartInView]
    marks: Mapping[str, complex]
    is_wide: bool
    nvss: Curves = field(default_factory=list)

    @classmethod
    def of(
        cls, cutout: Cutout, pixel: complex, rms: float, subject: Subject, is_wide: bool
    ) -> Self:
        """One that is not wide still shows the neighbours that its source might be joined to."""
        survey = cutout.survey
        scale = survey.beam_ratio
        frame = _frame(subject, scale)
        if is_wide:
            widest = max(survey.cutout_pixels * survey.pixel_arcsec / 2, frame)
            reach = min(max(2 * frame, _WIDE_ARCSEC * scale), widest)
        else:
            apart = (abs(one.place) for one in subject.parts if one.owner >= 0)
            farthest = max((one for one in apart if one < _NEIGHBOUR_ARCSEC * scale), default=0)
            reach = max(frame, farthest + _MARGIN_ARCSEC * scale)
        step = max(survey.pixel_arcsec, reach / _MOST_PIXELS_TO_EDGE)
        whole = complex(round(pixel.real), round(pixel.imag))
        sigmas = north_up(cutout, whole, math.ceil(reach / step), step) / np.float32(rms)
        peak = subject.peak_mjy / ((cutout.mjy_per_unit or np.nan) * rms)
        return cls(
            sigmas=sigmas,
            middle=cutout.east_north(whole - pixel),
            frame=frame,
            peak=float(np.nan_to_num(np.fmin(peak, np.fmax.reduce(sigmas, axis=None)))),
            outline=subject.outline,
            ridge=subject.ridge,
            beam=cutout.beam,
            pixel_arcsec=step,
            parts=[one for one in subject.parts if _is_within(one.place, reach)],
            marks=subject.marks,
            is_wide=reach > frame,
        )

    @property
    def reach(self) -> float:
        """From the middle to an edge, in arcseconds."""
        return len(self.sigmas) * self.pixel_arcsec / 2

    def shade(self, sigmas: ArrayLike) -> NDArray[np.float64]:
        """From 0 to 1: linear through the noise and logarithmic above it, so that faint tails
        show beside a core."""
        low = math.asinh(-1 / LINEAR_SIGMA)
        high = math.asinh(max(self.peak, LEAST_PEAK_SIGMA) / LINEAR_SIGMA)
        return ((np.arcsinh(np.divide(sigmas, LINEAR_SIGMA)) - low) / (high - low)).clip(0, 1)

    def contours(self) -> Curves:
        """At 3, 6, 12... times the noise."""
        steps = _steps(len(self.sigmas) // 2, self.pixel_arcsec)
        by_row = np.fmax.reduce(self.sigmas, axis=1)
        by_column = np.fmax.reduce(self.sigmas, axis=0)
        levels = CONTOUR_SIGMAS[np.fmax.reduce(by_row) > CONTOUR_SIGMAS]
        curves = []
        # All but the lowest lie in a small part of the picture.
        for some in filter(len, (levels[:1], levels[1:])):
            rows = bounds(by_row > some[0], margin=1)
            columns = bounds(by_column > some[0], margin=1)
            x = steps[columns] + self.middle.real
            y = steps[rows] + self.middle.imag
            curves += traced(x, y, self.sigmas[rows, columns], some)
        return curves


def _frame(subject: Subject, scale: float) -> float:
    if subject.outline:
        extent = 1.1 * max(abs(curve).max() for curve in subject.outline)
    elif np.isnan(subject.size_arcsec):
        extent = _EMPTY_SKY_ARCSEC * scale
    else:
        # The centre is weighted by flux, so a tail can lie almost a whole size from it.
        extent = np.nan_to_num(subject.offset_arcsec) + 0.8 * subject.size_arcsec
    return float(max(extent + _MARGIN_ARCSEC * scale, _LEAST_FRAME_ARCSEC * scale))


def _is_within(place: complex, reach: float) -> bool:
    return max(abs(place.real), abs(place.imag)) < reach


def bounds(is_wanted: NDArray[np.bool_], margin: int = 0) -> slice:
    """From the first that is wanted to the last. All, if there is none."""
    start = max(is_wanted.argmax() - margin, 0)
    return slice(start, len(is_wanted) - is_wanted[::-1].argmax() + margin)


def north_up(cutout: Cutout, middle: complex, half: int, step: float) -> NDArray[np.floating]:
    """Cut a square about a whole pixel, so that an image that is not turned is not blurred."""
    to_pixels = np.linalg.inv(cutout.to_sky) * step
    if abs(to_pixels - np.diag([-1, 1])).max() * half < 0.3:
        side = 2 * half + 1
        top = int(middle.imag) - half
        left = int(middle.real) - half
        inside = cutout.pixels[max(top, 0) : max(top + side, 0), max(left, 0) : max(left + side, 0)]
        square = np.full((side, side), np.nan, np.float32)
        square[max(-top, 0) :, max(-left, 0) :][: len(inside), : inside.shape[1]] = inside
        return square[::-1]
    from scipy import ndimage

    columns, rows = np.tensordot(to_pixels, np.meshgrid(_steps(half, 1), _steps(half, 1)), 1)
    where = rows + middle.imag, columns + middle.real
    return ndimage.map_coordinates(cutout.pixels, where, order=1, cval=np.nan)


def _steps(count: int, step: float) -> NDArray[np.float64]:
    return step * np.arange(count, -count - 1, -1, dtype=float)
