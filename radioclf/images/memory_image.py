"""An image that the caller holds, kept as the bytes of a FITS file and read as any file is."""

import hashlib
import io
import os
import re
from copy import copy
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any, Self

import numpy as np

from radioclf.errors import BadInput, UsageError
from radioclf.images.beam import stated_beam
from radioclf.images.brightness import UNITS_BY_MJY, mjy_by_noise
from radioclf.images.cards import Cards
from radioclf.images.noise import noise_rms
from radioclf.settings import BeamLike, as_beam, as_survey
from radioclf.sky.beam import Beam
from radioclf.sky.positions import Position
from radioclf.sky.survey import FIRST

NAME = "memory"

# Outside FIRST, so that an array which is put here is not taken for FIRST by its noise.
_NOWHERE = Position(80, 10)
_BYTES = bytes | bytearray | memoryview


class MemoryImage:
    """A copy of an image, with what its header does not tell. It serves wherever a path does.

    Parameters
    ----------
    image
        An HDU, an HDU list, a FITS file's bytes, an open file, a `CCDData`, a `Cutout2D`, or an
        array of the shape (rows, columns).
    header
        An array's FITS header or WCS.
    survey
        ``first``, ``vlass``, ``lotss`` or ``nvss``.
    beam, unit
        As in ``(6.4, 5.4, 0)`` and ``Jy/beam``.
    pixel_arcsec, centre
        For an image with no coordinates, which must have north up and east to the left. The pixel
        size is the `survey`'s by default, and the centre is an RA and a Dec in degrees.
    """

    def __init__(
        self,
        image: Any,
        header: Any = None,
        *,
        survey: str | None = None,
        beam: BeamLike = None,
        unit: str | None = None,
        pixel_arcsec: float | None = None,
        centre: tuple[float, float] | None = None,
    ) -> None:
        if is_pair(image) and header is None:
            image, header = image
        if isinstance(image, tuple | MemoryImage) or not is_in_memory(image):
            raise UsageError(f"a {type(image).__name__} is not an image in memory")
        if header is not None and not _is_array(image):
            raise UsageError("only an array takes a header. Give a position as position=")
        if pixel_arcsec is not None and not (
            isinstance(pixel_arcsec, Real) and 0 < pixel_arcsec <= 3600
        ):
            raise UsageError("the pixel size must be a number of arcseconds, up to 3600")
        self.name = NAME
        self.origin = _origin(image)
        """The file that it was read from, if that is known."""
        self.survey = as_survey(survey) if survey else None
        self.beam = as_beam(beam)
        self.is_placed = True
        self.has_scale = True
        self.content = b""
        self.problem = ""
        """Why it has no `content`. That becomes its row's status, as a damaged file's does."""
        self._unit = unit
        self._pixel_arcsec = pixel_arcsec or (self.survey and self.survey.pixel_arcsec)
        self._centre = _position(centre) if centre is not None else None
        try:
            self.content = self._as_file(image, header)
        except BadInput as problem:
            self.problem = str(problem)

    def named(self, name: str) -> Self:
        twin = copy(self)
        twin.name = name
        return twin

    @property
    def file_name(self) -> str:
        """A file's name may tell its epoch, or that it is a map of noise."""
        return self.origin.name if self.origin else NAME

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @property
    def size_and_time(self) -> tuple[int, int]:
        """What stands for a file's, and changes with the content."""
        return len(self.content), int(self.digest[:15], 16)

    def beam_for(self, given: Beam | None) -> Beam | None:
        """Its own comes before one that is `given` for all images. Neither counts with no scale."""
        return (self.beam or given) if self.has_scale else None

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<MemoryImage: {self.name}, {len(self.content):,} bytes>"

    def _as_file(self, image: Any, header: Any) -> bytes:
        if _is_open_file(image):
            image = _read(image)
        if isinstance(image, _BYTES):
            image = bytes(image)
            if not (self.survey or self.beam or self._unit or self._pixel_arcsec):
                return image
        from radioclf.images import in_memory  # Bytes should not wait for astropy.

        is_array = _is_array(image)
        hdus = [in_memory.hdu_of(image, header)] if is_array else in_memory.hdus_of(image)
        for hdu in hdus:
            if hdu.is_image and len(hdu.shape) >= 2:
                # A FITS header with no coordinates is refused, as it is in a file.
                is_bare = is_array and not hasattr(header, "cards")
                if "CTYPE1" not in hdu.header and (is_bare or self._pixel_arcsec):
                    self._add_grid(hdu)
                if self.has_scale:
                    self._add_stated(hdu)
        return in_memory.file_of(hdus)

    def _add_grid(self, hdu: Any) -> None:
        from radioclf.images.in_memory import grid_cards

        self.has_scale = bool(self._pixel_arcsec)
        self.is_placed = self.has_scale and self._centre is not None
        if self.has_scale:
            self.beam = self.beam or stated_beam(Cards(hdu.header), lambda: None)
        else:
            hdu.header.clear()
        centre = self._centre if self._centre and self.is_placed else _NOWHERE
        pixel_arcsec = self._pixel_arcsec or FIRST.pixel_arcsec
        hdu.header.update(grid_cards(centre, hdu.data.shape, pixel_arcsec))

    def _add_stated(self, hdu: Any) -> None:
        from radioclf.images.in_memory import beam_cards

        header = hdu.header
        if self.beam:
            header.update(beam_cards(self.beam))
        if self._unit:
            header["BUNIT"] = str(self._unit)
        if self.survey:
            header["SURVEY"] = self.survey.name
            if not header.get("BUNIT") and "BSCALE" not in header:
                rms = noise_rms(hdu.data.astype(np.float32))
                header["BUNIT"] = UNITS_BY_MJY.get(mjy_by_noise(rms, self.survey.rms_jy) or 0, "")


def is_in_memory(given: Any) -> bool:
    """Whether it is one image, and no path, position or list."""
    return (
        isinstance(given, MemoryImage | _BYTES)
        or hasattr(type(given), "writeto")
        or _is_open_file(given)
        or _is_array(given)
        or is_pair(given)
    )


def is_memory_name(name: str) -> bool:
    return bool(re.fullmatch(f"{NAME}(_[0-9a-f]+)?", name))


def is_pair(given: Any) -> bool:
    """Whether it is an array with its header or WCS."""
    if not isinstance(given, tuple) or len(given) != 2:
        return False
    array, header = given
    return _is_array(array) and (hasattr(header, "cards") or hasattr(header, "to_header"))


def _is_array(given: Any) -> bool:
    """Or holds one, as `CCDData` and `Cutout2D` do. An array of text is a list of paths."""
    if isinstance(given, np.ndarray):
        return given.dtype.kind not in "UO"
    return hasattr(given, "wcs") and hasattr(given, "data")


def _is_open_file(given: Any) -> bool:
    return hasattr(given, "read") and hasattr(given, "close")


def _read(file: Any) -> bytes:
    """All of it, leaving it where it was. A pipe can only be read to its end."""
    if isinstance(file, io.TextIOBase):
        raise UsageError('open a FITS file in binary mode, with "rb"')
    try:
        if not (hasattr(file, "seekable") and file.seekable()):
            return file.read()
        place = file.tell()
        try:
            file.seek(0)
            return file.read()
        finally:
            file.seek(place)
    except (OSError, ValueError, EOFError) as error:
        raise BadInput(f"the file cannot be read: {error}") from error


def _origin(image: Any) -> Path | None:
    if hasattr(type(image), "filename") and hasattr(type(image), "writeto"):
        name = image.filename()
    elif hasattr(type(image), "fileinfo"):
        name = getattr((image.fileinfo() or {}).get("file"), "name", None)
    else:
        name = getattr(image, "name", None) if _is_open_file(image) else None
    return Path(name).absolute() if isinstance(name, str | os.PathLike) and name else None


def _position(centre: tuple[float, float]) -> Position:
    try:
        return Position.parse(*centre)
    except (ValueError, TypeError) as error:
        raise UsageError(f"the centre must be an RA and a Dec: {error}") from error
