"""Reading a window of an image's pixels, with NaN where it has no data.

Files are read and never mapped: touching a mapped page that has been lost kills the process.
"""

import bz2
import errno
import gzip
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from radioclf.errors import BadInput, ReadFailed, Unclassifiable
from radioclf.images.dither import dithered_blanks
from radioclf.images.masks import patches
from radioclf.images.tiled import TiledImage

UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open}
"""By a packed file's first two bytes."""

_CUT_SHORT = "the FITS file is cut short"
_WORTH_SKIPPING_BYTES = 8192
_BAND_BYTES = 2**19
_ZERO_PATCH = 3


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


class PixelReader:
    """The one plane of an HDU that was opened without scaling, from `stream` if it has one."""

    def __init__(self, hdu: Any, stream: Any = None) -> None:
        self._hdu = hdu
        self._stream = stream
        self._plane = (0,) * (len(hdu.shape) - 2)
        self._tiles = None
        if hasattr(hdu, "tile_shape"):
            self._tiles = TiledImage(hdu, stream)
        self._is_from_stream = stream is not None and not self._tiles
        header = hdu.header
        self._scale = header.get("BSCALE", 1)
        self._zero = header.get("BZERO", 0)
        self._bitpix = header["BITPIX"]
        self._blank = header.get("BLANK") if self._bitpix > 0 else None

    @property
    def bytes_kept(self) -> int:
        """Of a tile-compressed image's rows, which are dear to unpack again."""
        return sum(band.nbytes for band in self._tiles.bands.values()) if self._tiles else 0

    def read(self, rows: slice, columns: slice) -> NDArray[np.float32]:
        """Infinities and patches of zeros are blank. A lone zero is only rounded noise."""
        with reading_fits():
            stored = self.stored(rows, columns)
            pixels = stored.astype(np.float32, order="C", copy=not self._is_from_stream)
            if (self._scale, self._zero) != (1, 0):
                pixels = (stored * float(self._scale) + self._zero).astype(np.float32)
            if self._tiles:
                pixels = self._tiles.without_dither(pixels, rows.start, columns.start)
        if self._blank is not None and stored.dtype.kind in "iu":
            pixels[stored == self._blank] = np.nan
        if not np.isfinite(np.vdot(pixels, pixels)):  # The quickest way through them all.
            pixels[np.isinf(pixels)] = np.nan
        # Every patch leaves zeros side by side in one of these rows.
        zeros = np.flatnonzero(pixels[::_ZERO_PATCH] == 0)
        if len(zeros) and 1 in np.diff(zeros):
            pixels[patches(np.pad(pixels == 0, 1), _ZERO_PATCH)[1:-1, 1:-1]] = np.nan
        if (is_blank := dithered_blanks(pixels)) is not None:
            pixels[is_blank] = np.nan
        return pixels

    def stored(self, rows: slice, columns: slice) -> NDArray[Any]:
        if self._is_from_stream:
            return self._from_stream(rows, columns)
        if self._tiles:
            return self._tiles.read(rows, columns)
        return self._hdu.data[*self._plane, rows, columns]

    def _from_stream(self, rows: slice, columns: slice) -> NDArray[Any]:
        """astropy's own `section` takes many times as long."""
        kind = "f" if self._bitpix < 0 else "u" if self._bitpix == 8 else "i"
        dtype = np.dtype(f">{kind}{abs(self._bitpix) // 8}")
        width = self._hdu.shape[-1]
        height = rows.stop - rows.start
        line = width * dtype.itemsize
        wanted = columns.stop - columns.start
        start = self._hdu.fileinfo()["datLoc"] + rows.start * line
        window = np.empty((height, wanted), dtype.newbyteorder("="))
        if line - wanted * dtype.itemsize < _WORTH_SKIPPING_BYTES:
            # A band at a time, which stays in the processor's cache until its bytes are swapped.
            band = np.empty((min(_BAND_BYTES // line + 1, height), width), dtype)
            for top in range(0, height, max(len(band), 1)):
                self._fill(band[: height - top], start + top * line)
                window[top : top + len(band)] = band[: height - top, columns]
            return window
        for number, row in enumerate(window):
            self._fill(row, start + number * line + columns.start * dtype.itemsize)
        return window if dtype.isnative else window.byteswap(inplace=True)

    def _fill(self, array: NDArray[Any], start: int) -> None:
        self._stream.seek(start)
        if self._stream.readinto(array) < array.nbytes:
            raise BadInput(_CUT_SHORT)
