"""A short way into the commonest tile-compressed file: floats, in Rice-coded tiles of whole rows.

astropy takes longer over its header, and over each tile, than the unpacking itself does. Any other
kind of compression, or of file, is left to astropy.
"""

import gzip
import math
from functools import cache, cached_property, lru_cache
from itertools import accumulate
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from radioclf.images.plain import PlainHdu, header_at, in_blocks

DITHER_SEEDS = 10_000

_STORED = {"P": ">2i4", "Q": ">2i8", "D": ">f8", "E": ">f4", "K": ">i8", "J": ">i4", "I": ">i2"}
_NEEDED = {"COMPRESSED_DATA", "ZSCALE", "ZZERO"}
_RAW = "GZIP_COMPRESSED_DATA"
_EXPECTED = {"XTENSION": "BINTABLE", "ZIMAGE": True, "ZCMPTYPE": "RICE_1", "ZBITPIX": -32}
_QUANTISINGS = ("NO_DITHER", "SUBTRACTIVE_DITHER_1", "SUBTRACTIVE_DITHER_2")
_CODING = {"BLOCKSIZE": 32, "BYTEPIX": 4}
_EXACT_ZERO = -2147483646


class RiceHdu:
    """With as much of an astropy HDU's interface as radioclf uses."""

    is_image = True

    def __init__(self, table: dict[str, Any], start: int, stream: IO[bytes]) -> None:
        self._table = table
        self._start = start
        self._stream = stream
        axes = {f"NAXIS{n}": table[f"ZNAXIS{n}"] for n in range(1, table["ZNAXIS"] + 1)}
        self.header = table | axes | {"NAXIS": len(axes), "BITPIX": table["ZBITPIX"]}
        self.shape = tuple(axes.values())[::-1]
        self.tile_shape = (table.get("ZTILE2", 1), table["ZNAXIS1"])

    @cached_property
    def compressed_data(self) -> NDArray[Any]:
        row = row_type(self._table)
        self._stream.seek(self._start)
        return np.frombuffer(self._stream.read(row.itemsize * self._table["NAXIS2"]), row)

    def window(self, rows: slice, columns: slice) -> NDArray[np.float32]:
        tall, width = self.tile_shape
        first = rows.start // tall
        tiles = self.compressed_data[first : math.ceil(rows.stop / tall)]
        parts = []
        for number, tile in enumerate(tiles, first):
            height = min(tall, self.shape[-2] - number * tall)
            parts.append(self._unpacked(number, tile, height * width).reshape(height, width))
        whole = parts[0] if len(parts) == 1 else np.concatenate(parts)
        return whole[rows.start - first * tall : rows.stop - first * tall, columns]

    @np.errstate(over="ignore", invalid="ignore")  # A damaged file may have any scale.
    def _unpacked(self, number: int, tile: np.void, size: int) -> NDArray[np.float32]:
        from imagecodecs import rcomp_decode

        table = self._table
        if not (coded := self._from_heap(tile["COMPRESSED_DATA"])):
            # A tile with no noise to set its steps by is kept as it was.
            raw = gzip.decompress(self._from_heap(tile[_RAW]))
            return np.frombuffer(raw, ">f4").astype(np.float32)
        steps = rcomp_decode(coded, (size,), np.int32, nblock=_CODING["BLOCKSIZE"])
        values = steps.astype(float)
        if table["ZQUANTIZ"] != "NO_DITHER":
            values -= _dither((number + table["ZDITHER0"] - 1) % DITHER_SEEDS, size)
        values *= tile["ZSCALE"]
        values += tile["ZZERO"]
        pixels = values.astype(np.float32)
        if table["ZQUANTIZ"] == "SUBTRACTIVE_DITHER_2":
            pixels[steps == _EXACT_ZERO] = 0
        if "ZBLANK" in table:
            pixels[steps == table["ZBLANK"]] = np.nan
        return pixels

    def _from_heap(self, entry: NDArray[Any]) -> bytes:
        length, place = entry.tolist()
        self._stream.seek(self._start + self.compressed_data.nbytes + place)
        return self._stream.read(length)


def rice_hdus(stream: IO[bytes], size: int) -> list[PlainHdu | RiceHdu] | None:
    """The empty HDU and the image of a file of `size` bytes, if they are all that it holds."""
    primary, table_start = header_at(stream, 0)
    if primary.get("SIMPLE") is not True or primary.get("NAXIS") != 0:
        return None
    table, start = header_at(stream, table_start)
    table.setdefault("ZQUANTIZ", "NO_DITHER")
    try:
        if not _is_usual(table):
            return None
        is_all = size == start + in_blocks(table["NAXIS1"] * table["NAXIS2"] + table["PCOUNT"])
    except (LookupError, TypeError, ValueError, ZeroDivisionError):
        return None
    return [PlainHdu(primary, (), table_start), RiceHdu(table, start, stream)] if is_all else None


def row_type(table: Any) -> np.dtype:
    """From the header of a table of tiles. An array is stored as its length and its place."""
    numbers = range(1, table["TFIELDS"] + 1)
    return np.dtype(
        [(table[f"TTYPE{n}"], _STORED[table[f"TFORM{n}"].lstrip("1")[0]]) for n in numbers]
    )


def _is_usual(table: dict[str, Any]) -> bool:
    if not _EXPECTED.items() <= table.items() or table["ZQUANTIZ"] not in _QUANTISINGS:
        return False
    width, height, *planes = (table[f"ZNAXIS{n}"] for n in range(1, table["ZNAXIS"] + 1))
    coding = {table.get(f"ZNAME{n}"): table.get(f"ZVAL{n}") for n in range(1, 4)}
    row = row_type(table)
    return (
        set(planes) <= {1}
        and table["ZTILE1"] == width > 0
        and table["NAXIS2"] == math.ceil(height / table.get("ZTILE2", 1))
        and table["NAXIS1"] == row.itemsize
        and _NEEDED <= set(row.names or ()) <= {*_NEEDED, _RAW}
        and all(coding.get(name, usual) == usual for name, usual in _CODING.items())
        and (table["ZQUANTIZ"] == "NO_DITHER" or table["ZDITHER0"] > 0)
        and "THEAP" not in table
    )


@lru_cache(4)
def _dither(seed: int, size: int) -> NDArray[np.float64]:
    """What was added to each pixel of a tile, as the FITS standard lays down."""
    offsets = _offsets()
    parts: list[NDArray[np.float64]] = []
    while sum(map(len, parts)) < size:
        parts.append(offsets[int((offsets[seed] + 0.5) * 500) :])
        seed = (seed + 1) % DITHER_SEEDS
    return (parts[0] if len(parts) == 1 else np.concatenate(parts))[:size]


@cache
def _offsets() -> NDArray[np.float64]:
    """The standard's random numbers, from the generator of Park and Miller, less a half."""
    modulus = 2**31 - 1
    seeds = accumulate(range(DITHER_SEEDS), lambda seed, _: 16807 * seed % modulus, initial=1)
    return (np.fromiter(seeds, float)[1:] / modulus).astype(np.float32).astype(float) - 0.5
