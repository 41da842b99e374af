"""Reading a window of an image's pixels, with NaN where it has no data.

Files are read and never mapped: touching a mapped page that has been lost kills the process.
"""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from radioclf.errors import BadInput, ReadFailed, Unclassifiable
from radioclf.images.masks import patches

_CUT_SHORT = "the FITS file is cut short"
_WORTH_SKIPPING_BYTES = 8192
_ZERO_PATCH, _DITHERED_PATCH = 3, 7
_BAND_ROWS, _MOST_BAND_BYTES = 128, 48 * 2**20


@contextmanager
def reading_fits() -> Iterator[None]:
    """Turn the many errors that a damaged file draws from astropy into `BadInput`."""
    try:
        yield
    except Unclassifiable:
        raise
    except Exception as error:
        reason = getattr(error, "strerror", None) or str(error).strip().split("\n")[0]
        # The system's own errors have a number. EINVAL is a seek to where a bad header points.
        if getattr(error, "errno", None) not in (None, errno.EINVAL):
            raise ReadFailed(f"the file cannot be read: {reason}") from error
        if "No SIMPLE card" in reason:
            raise BadInput("not a FITS file") from error
        if "buffer is too small" in reason or "end-of-stream" in reason:
            raise BadInput(_CUT_SHORT) from error
        raise BadInput(f"unreadable FITS: {reason}") from error


class Pixels:
    """The one plane of an HDU that was opened without scaling, from `stream` if it has one."""

    def __init__(self, hdu: Any, stream: Any = None) -> None:
        self._hdu, self._stream = hdu, stream
        self._plane = (0,) * (len(hdu.shape) - 2)
        self._is_tiled = hasattr(hdu, "tile_shape")
        header = hdu.header
        self._scale, self._zero = header.get("BSCALE", 1), header.get("BZERO", 0)
        self._bitpix = header["BITPIX"]
        self._blank = header.get("BLANK") if self._bitpix > 0 else None
        self._bands: dict[int, NDArray[Any]] = {}

    @property
    def bytes_kept(self) -> int:
        """Of a tile-compressed image's rows, which are dear to unpack again."""
        return sum(band.nbytes for band in self._bands.values())

    def read(self, rows: slice, columns: slice) -> NDArray[np.float32]:
        """Infinities and patches of zeros are blank. A lone zero is only rounded noise."""
        with reading_fits():
            stored = self.stored(rows, columns)
            pixels = stored.astype(np.float32, order="C")
            if (self._scale, self._zero) != (1, 0):
                pixels = (stored * float(self._scale) + self._zero).astype(np.float32)
            if self._is_tiled:
                pixels = self.without_dither(pixels, rows.start, columns.start)
        if self._blank is not None and stored.dtype.kind in "iu":
            pixels[stored == self._blank] = np.nan
        if not np.isfinite(np.vdot(pixels, pixels)):  # The quickest way through them all.
            pixels[np.isinf(pixels)] = np.nan
        # Every patch leaves zeros side by side in one of these rows.
        if len(zeros := np.flatnonzero(pixels[::_ZERO_PATCH] == 0)) and 1 in np.diff(zeros):
            pixels[patches(np.pad(pixels == 0, 1), _ZERO_PATCH)[1:-1, 1:-1]] = np.nan
        return pixels

    def stored(self, rows: slice, columns: slice) -> NDArray[Any]:
        if self._is_tiled:
            return self._from_tiles(rows, columns)
        if self._stream is None:
            return self._hdu.data[*self._plane, rows, columns]
        return self._from_stream(rows, columns)

    def without_dither(self, pixels: NDArray[Any], top: int = 0, left: int = 0) -> NDArray[Any]:
        """Blank the zeros that fpack scattered by up to half a step. No real patch is so quiet."""
        if self._tile_steps is None:
            return pixels
        (height, width), (tall, wide) = pixels.shape[-2:], self._hdu.tile_shape[-2:]
        steps = self._tile_steps[(top + np.arange(height)) // tall]
        if steps.shape[1] > 1:
            steps = steps[:, (left + np.arange(width)) // wide]
        quiet = abs(pixels) <= (0.501 * steps).astype(np.float32)
        blank = patches(quiet, _DITHERED_PATCH)
        return np.where(blank, np.float32(np.nan), pixels) if blank.any() else pixels

    def _from_tiles(self, rows: slice, columns: slice) -> NDArray[Any]:
        """fpack's tiles are whole rows, which the windows beside this one will want too."""
        self._load_tile_table()
        section, width = self._hdu.section, self._hdu.shape[-1]
        wanted = range(rows.start // _BAND_ROWS, (rows.stop - 1) // _BAND_ROWS + 1)
        room = _MOST_BAND_BYTES // (_BAND_ROWS * width * abs(self._bitpix) // 8)
        if self._hdu.tile_shape[-1] < width or len(wanted) > room:
            return section[*self._plane, rows, columns]
        for number in wanted:
            band, top = self._bands.pop(number, None), number * _BAND_ROWS
            rest = (*self._plane, slice(top, min(top + _BAND_ROWS, self._hdu.shape[-2])))
            self._bands[number] = section[rest] if band is None else band
        self._bands = dict(list(self._bands.items())[-room:])
        window = np.concatenate([self._bands[number][:, columns] for number in wanted])
        return window[rows.start % _BAND_ROWS :][: rows.stop - rows.start]

    def _from_stream(self, rows: slice, columns: slice) -> NDArray[Any]:
        """astropy's own `section` takes many times as long."""
        kind = "f" if self._bitpix < 0 else "u" if self._bitpix == 8 else "i"
        dtype = np.dtype(f">{kind}{abs(self._bitpix) // 8}")
        width, height = self._hdu.shape[-1], rows.stop - rows.start
        line, wanted = width * dtype.itemsize, columns.stop - columns.start
        start = self._hdu.fileinfo()["datLoc"] + rows.start * line
        if line - wanted * dtype.itemsize < _WORTH_SKIPPING_BYTES:
            band = np.empty((height, width), dtype)
            self._fill(band, start)
            return band[:, columns]
        window = np.empty((height, wanted), dtype)
        for number, row in enumerate(window):
            self._fill(row, start + number * line + columns.start * dtype.itemsize)
        return window

    def _fill(self, array: NDArray[Any], start: int) -> None:
        self._stream.seek(start)
        if self._stream.readinto(array) < array.nbytes:
            raise BadInput(_CUT_SHORT)

    def _load_tile_table(self) -> None:
        """Unless the table seems to end before the tiles, astropy reads all of them with it."""
        table = self._hdu._bintable
        size, table._data_size = table._data_size, table._theap
        try:
            table.data  # noqa: B018
        finally:
            table._data_size = size

    @cached_property
    def _tile_steps(self) -> NDArray[np.float64] | None:
        """The step to which each tile's values were rounded, by its row and column."""
        table = self._hdu._bintable
        if table is None or "ZSCALE" not in table.columns.names:
            return None
        across = -(-self._hdu.shape[-1] // self._hdu.tile_shape[-1])
        return np.array(table.data["ZSCALE"]).reshape(-1, across)
