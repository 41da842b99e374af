"""Tile-compressed images, as fpack writes them."""

import io
import math
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from radioclf.images import dither
from radioclf.images.masks import patches
from radioclf.images.rice import DITHER_SEEDS, RiceHdu, row_type

if TYPE_CHECKING:
    from astropy.io.fits import Header

_WIDEST_ITEM_BYTES = 8
_BAND_ROWS = 64
_MOST_BAND_BYTES = 48 * 2**20


class TiledImage:
    """astropy would read every tile of a file to unpack any, so it is handed only those wanted."""

    def __init__(self, hdu: Any, stream: Any = None) -> None:
        self._hdu = hdu
        self._stream = stream
        *planes, self._height, self._width = hdu.shape
        *_, self._tall, self._wide = hdu.tile_shape
        self._plane = (0,) * len(planes)
        self._across = math.ceil(self._width / self._wide)
        self.bands: dict[int, NDArray[Any]] = {}

    def read(self, rows: slice, columns: slice) -> NDArray[Any]:
        """fpack's tiles are whole rows, which the windows beside this one will want too."""
        wanted = range(rows.start // _BAND_ROWS, (rows.stop - 1) // _BAND_ROWS + 1)
        room = _MOST_BAND_BYTES // (_BAND_ROWS * self._width * abs(self._hdu.header["BITPIX"]) // 8)
        if self._across > 1 or len(wanted) > room or self._height <= 8 * _BAND_ROWS:
            return self._unpacked(rows, columns)
        for number in wanted:
            band = self.bands.pop(number, None)
            top = number * _BAND_ROWS
            whole = slice(top, min(top + _BAND_ROWS, self._height)), slice(None)
            self.bands[number] = self._unpacked(*whole) if band is None else band
        self.bands = dict(list(self.bands.items())[-room:])
        window = np.concatenate([self.bands[number][:, columns] for number in wanted])
        return window[rows.start % _BAND_ROWS :][: rows.stop - rows.start]

    @np.errstate(over="ignore")  # A damaged file may have any scale.
    def without_dither(self, pixels: NDArray[Any], top: int = 0, left: int = 0) -> NDArray[Any]:
        """Blank the zeros that fpack scattered by up to half a step. No real patch is so quiet."""
        if self._is_read_whole or isinstance(self._hdu, RiceHdu):
            table = self._hdu.compressed_data
        else:
            _, table = self._table
        if table is None or "ZSCALE" not in (table.dtype.names or ()):
            return pixels
        height, width = pixels.shape[-2:]
        tile_rows = (top + np.arange(height)) // self._tall
        steps = np.reshape(table["ZSCALE"], (-1, self._across))[tile_rows]
        if self._across > 1:
            steps = steps[:, (left + np.arange(width)) // self._wide]
        blank = patches(abs(pixels) <= (0.501 * steps).astype(np.float32), dither.PATCH)
        return np.where(blank, np.float32(np.nan), pixels) if blank.any() else pixels

    @property
    def _is_read_whole(self) -> bool:
        return self._stream is None or self._height * self._width <= 2**20

    def _unpacked(self, rows: slice, columns: slice) -> NDArray[Any]:
        if isinstance(self._hdu, RiceHdu):
            return self._hdu.window(rows, columns)
        from astropy.io import fits

        if self._is_read_whole:
            return self._hdu.section[*self._plane, rows, columns]
        top = rows.start - rows.start % self._tall
        bottom = min(rows.stop + -rows.stop % self._tall, self._height)
        strip = fits.PrimaryHDU().header.tostring().encode() + self._strip(top, bottom)
        with fits.open(io.BytesIO(strip), do_not_scale_image_data=True) as hdus:
            return hdus[1].section[*self._plane, rows.start - top : rows.stop - top, columns]

    def _strip(self, top: int, bottom: int) -> bytes:
        """Make an HDU of some rows of tiles, which are copied still compressed."""
        header, table = self._table
        first = top // self._tall * self._across
        stop = math.ceil(bottom / self._tall) * self._across
        tiles = table[first:stop].copy()
        # An entry in a column of arrays is its length and its place in the heap.
        arrays = [
            tiles[name] for name in tiles.dtype.names or () if name.endswith("COMPRESSED_DATA")
        ]
        lengths, places = np.concatenate(arrays).astype(np.int64).T
        is_used = lengths > 0
        start = places[is_used].min()
        last = np.where(is_used, places, -1).argmax()
        end = places[last] + _WIDEST_ITEM_BYTES * lengths[last]
        for column in arrays:
            _, own_places = column.T
            own_places[:] = np.maximum(own_places - start, 0)
        heap_start = self._hdu.fileinfo()["datLoc"] + header.get("THEAP", table.nbytes)
        self._stream.seek(heap_start + start)
        heap = self._stream.read(end - start)
        header = header.copy()
        header.remove("THEAP", ignore_missing=True)
        header.update(NAXIS2=len(tiles), ZNAXIS2=bottom - top, PCOUNT=len(heap))
        header["ZDITHER0"] = (header.get("ZDITHER0", 0) + first - 1) % DITHER_SEEDS + 1
        padding = bytes(-(tiles.nbytes + len(heap)) % 2880)
        return b"".join([header.tostring().encode(), tiles.tobytes(), heap, padding])

    @cached_property
    def _table(self) -> tuple["Header", NDArray[Any]]:
        """The header of the table of tiles, and its rows as they are stored."""
        from astropy.io import fits

        self._stream.seek(self._hdu.fileinfo()["hdrLoc"])
        header = fits.Header.fromfile(self._stream)
        row = row_type(header)
        return header, np.frombuffer(self._stream.read(row.itemsize * header["NAXIS2"]), row)
