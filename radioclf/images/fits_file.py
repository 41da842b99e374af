"""Opening a FITS file, packed or not, for the sky images in it."""

import bz2
import gzip
import io
import math
import os
from functools import cached_property
from pathlib import Path
from typing import IO, Any, Self

from radioclf.errors import BadInput
from radioclf.images.cards import Header
from radioclf.images.cutout import Cutout
from radioclf.images.hdus import Hdus
from radioclf.images.image import SkyImage
from radioclf.images.memory_image import MemoryImage
from radioclf.images.pixels import UNPACKERS, reading_fits
from radioclf.images.plain import plain_hdu
from radioclf.images.rice import rice_hdus
from radioclf.sky.beam import Beam

MAX_UNPACKED_BYTES = 2**29

# A gzip file ends with the size of what it holds.
_GZIP_SIZE_BYTES = 4


class FitsFile(Hdus):
    """An open FITS file. Its pixels are read as they are needed, unless it is packed."""

    def __init__(
        self, source: Path | MemoryImage | bytes, name: str = "", beam: Beam | None = None
    ) -> None:
        file_name = name
        if isinstance(source, MemoryImage):
            name = source.name
            file_name = source.file_name
            beam = source.beam_for(beam)
        with reading_fits():
            self._stream, size = _open(source)
            self.is_packed = isinstance(self._stream, gzip.GzipFile | bz2.BZ2File)
            try:
                plain = size and plain_hdu(self._stream, size)
                rice = None if plain or self.is_packed else rice_hdus(self._stream, size)
                self._file = None if plain or rice else _by_astropy(self._stream, self.is_packed)
            except Exception:
                self._stream.close()
                raise
        if self._file is not None:
            stream = None if self.is_packed else self._stream
            super().__init__(self._file, name, stream, beam, file_name)
        else:
            stream = _Unpacked(self._stream, size) if self.is_packed else self._stream
            hdus: list[Any] = [plain] if plain else [*(rice or ())]
            super().__init__(hdus, name, stream, beam, file_name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
        self._stream.close()

    def image(self, index: int) -> SkyImage:
        if self.is_packed:
            with reading_fits():
                _check_unpacked_size(self._hdus[index].header)
        return super().image(index)


def central_cutout(source: Path, name: str = "") -> Cutout:
    """The sky at the centre of a file's first image."""
    with FitsFile(source, name) as file:
        return file.central_cutout()


class _Reader:
    """A file that astropy does not know for one. It would leave it to NumPy, which hides errors."""

    def __init__(self, path: Path) -> None:
        file = path.open("rb", buffering=512)
        self.read = file.read
        self.readinto = file.readinto  # type: ignore[attr-defined]
        self.close = file.close
        self.seek = file.seek
        self.tell = file.tell


class _Unpacked:
    """A packed stream, unpacked once when its pixels are first wanted: a seek would start again."""

    def __init__(self, packed: IO[bytes], size: int) -> None:
        self._packed = packed
        self._size = size

    def seek(self, offset: int) -> None:
        self._whole.seek(offset)

    def readinto(self, buffer: Any) -> int:
        return self._whole.readinto(buffer)

    @cached_property
    def _whole(self) -> io.BytesIO:
        self._packed.seek(0)
        # Only a read past the end makes gzip compare its checksum.
        return io.BytesIO(self._packed.read(self._size + 1))


def _open(source: Path | MemoryImage | bytes) -> tuple[Any, int]:
    """A stream, since astropy would download a name like a URL, and its unpacked size or 0."""
    if isinstance(source, bytes):  # A server's reply, whose limit in size must hold unpacked.
        return io.BytesIO(source), len(source)
    if isinstance(source, MemoryImage) and source.problem:
        raise BadInput(source.problem)
    stream = _Reader(source) if isinstance(source, Path) else io.BytesIO(source.content)
    try:
        unpack = UNPACKERS.get(stream.read(2))
        if not unpack:
            return stream, stream.seek(0, os.SEEK_END)
        stream.seek(max(stream.seek(0, os.SEEK_END) - _GZIP_SIZE_BYTES, 0))
        size = int.from_bytes(stream.read(), "little") if unpack is gzip.open else 0
    except OSError:
        stream.close()
        raise
    stream.close()
    return unpack(source if isinstance(source, Path) else io.BytesIO(source.content)), size


def _by_astropy(stream: Any, is_packed: bool) -> Any:
    stream.seek(0)
    # Each catalogue is tried as FITS, and a text file should not wait for astropy's import.
    if not b"SIMPLE".startswith(stream.read(6)):
        raise BadInput("not a FITS file")
    from astropy.io import fits

    stream.seek(0)
    if is_packed:
        # Merely opening the file would make astropy unpack all of it.
        _check_unpacked_size(fits.Header.fromfile(stream))
    stream.seek(0)
    return fits.open(stream, memmap=False, do_not_scale_image_data=True)


def _check_unpacked_size(header: Header) -> None:
    pixels = math.prod(header[f"NAXIS{axis + 1}"] for axis in range(header["NAXIS"]))
    if pixels * abs(header["BITPIX"]) // 8 > MAX_UNPACKED_BYTES:
        raise BadInput(
            "a packed image must be read whole, and this one is over "
            f"{MAX_UNPACKED_BYTES >> 20} MiB: unpack it, or compress it with fpack"
        )
