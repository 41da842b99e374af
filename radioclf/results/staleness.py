"""Noticing that an image no longer holds the source that a row of results describes."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from radioclf.errors import BadInput
from radioclf.images.cutout import Cutout
from radioclf.results.table import ResultTable
from radioclf.sky.positions import Position
from radioclf.sources.background import Sky
from radioclf.sources.peaks import interpolated
from radioclf.sources.ragged import Indices
from radioclf.sources.segmentation import Segmentation
from radioclf.sources.segments import AROUND

# In the same pixels, a peak differs only by the background, which depends on the sky taken in.
_TOLERANCE_SIGMA = 0.5
# Another copy of the sky may be on another grid.
_REGRIDDED_TOLERANCE = 0.2
_FAINTEST_SIGMA = 3.0
_SAME_MJY = 0.01


class PixelCheck:
    """Looks for each row's peak in its pixels, so it holds whichever release found the source."""

    def __init__(self, rows: ResultTable) -> None:
        self._has_source = rows.has_source
        self._positions = rows.coordinates
        self._peaks = rows.result("peak_mjy")
        self._noise = rows.result("rms_mjy")
        self._reach = rows.places.offset + rows.places.size

    def has_same_peak(
        self, segmentation: Segmentation, rows: Indices, image: Indices, number: Indices
    ) -> NDArray[np.bool_]:
        """Take a quick look at the sources that were found, which spares nearly all a `check`."""
        if not (number >= 0).any():
            return np.zeros(len(rows), bool)
        survey = segmentation.survey
        xy = np.round(segmentation.sources.peak_xy[number] / survey.pixel_arcsec)[:, None] + AROUND
        patches = segmentation.islands.read(image, xy.imag.astype(int), xy.real.astype(int))
        unit = np.array([sky.cutout.mjy_per_unit or np.nan for sky in segmentation.skies])
        beam_pixels = survey.beam.minor_arcsec / survey.pixel_arcsec
        with np.errstate(invalid="ignore", divide="ignore"):
            peaks = interpolated(patches.reshape(-1, 3, 3), beam_pixels)
        return abs(peaks * unit[image] - self._peaks[rows]) < _SAME_MJY

    def check(self, row: int, sky: Sky, is_same_file: bool) -> None:
        """Raise `BadInput` unless the sky round a row's position shows the row's source."""
        if not self._has_source[row]:
            return
        position = Position(*self._positions[row].tolist())
        pixel = sky.cutout.pixel_of(position)
        cutout = sky.cutout.window(pixel, position, sky.rms_at(pixel))
        is_exact = is_same_file and not cutout.is_resampled
        # Most images have no background to speak of, which spares measuring it.
        if self._shows(row, cutout, is_exact) or self._shows(row, Sky.of(cutout).cutout, is_exact):
            return
        raise BadInput(
            f"{cutout.source} does not show the source that was classified at "
            f"{cutout.position}: give the original with --images, or classify again"
        )

    def _shows(self, row: int, cutout: Cutout, is_exact: bool) -> bool:
        widest = cutout.survey.cutout_pixels / 2
        reach = np.fmin(self._reach[row] / cutout.survey.pixel_arcsec + 2, widest)
        near = np.nan_to_num(cutout.pixels[cutout.square(cutout.centre, reach)])
        peak = self._peaks[row] / (cutout.mjy_per_unit or np.nan)
        if np.isnan(peak) or reach == widest:  # Unknown, or perhaps out of view.
            return near.max() > _FAINTEST_SIGMA * cutout.rms
        noise = np.fmax(self._noise[row] / (cutout.mjy_per_unit or 1), cutout.rms)
        tolerance = _TOLERANCE_SIGMA * noise + (0 if is_exact else _REGRIDDED_TOLERANCE * peak)
        patches = sliding_window_view(np.pad(near, 1), (3, 3))[near > peak / 3]
        patches = patches[patches[:, 1, 1] == patches.max(axis=(1, 2))]
        fitted = interpolated(patches, cutout.survey.beam.minor_arcsec / cutout.survey.pixel_arcsec)
        # Earlier releases gave the brightest pixel itself.
        return bool((abs(np.append(fitted, patches[:, 1, 1]) - peak) <= tolerance).any())
