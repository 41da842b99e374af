"""Images that the caller already holds: HDUs and arrays."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from astropy.io import fits

from radioclf.errors import UsageError
from radioclf.images.hdus import Hdus
from radioclf.images.tiled import TiledImage
from radioclf.sky.beam import Beam
from radioclf.sky.positions import Position
from radioclf.sky.survey import FIRST

if TYPE_CHECKING:
    from astropy.wcs import WCS

InMemory: TypeAlias = (
    fits.PrimaryHDU | fits.ImageHDU | fits.CompImageHDU | fits.HDUList | np.ndarray
)


def as_hdus(
    image: InMemory, header: "fits.Header | WCS | None" = None, beam: Beam | None = None
) -> Hdus:
    """An array with no `header` gets FIRST's, at a position that means nothing."""
    if isinstance(image, np.ndarray):
        return Hdus([_hdu(image, header)], "memory", beam=beam)
    if header is not None or not isinstance(image, InMemory):
        raise UsageError("give a FITS file, an HDU, or an array with or without its header")
    hdus = image if isinstance(image, fits.HDUList) else [image]
    return Hdus([_as_stored(hdu) for hdu in hdus], "memory", beam=beam)


def first_header(centre: Position, shape: tuple[int, ...]) -> fits.Header:
    """That of an image with FIRST's pixels, beam and unit, with north up."""
    scale = FIRST.pixel_arcsec / 3600
    row, column = ((length + 1) / 2 for length in shape)
    header = fits.Header({"BUNIT": "JY/BEAM", "RADESYS": "ICRS"})
    header["BMAJ"] = header["BMIN"] = FIRST.beam_arcsec / 3600
    header.update(CTYPE1="RA---TAN", CRVAL1=centre.ra_deg, CRPIX1=column, CDELT1=-scale)
    header.update(CTYPE2="DEC--TAN", CRVAL2=centre.dec_deg, CRPIX2=row, CDELT2=scale)
    return header


def _as_stored(hdu: Any) -> Any:
    """astropy drops the cards of a scaling that it has applied, except for unsigned integers."""
    data = hdu.data if hdu.is_image else None
    if data is None or data.ndim < 2:
        return hdu
    if isinstance(hdu, fits.CompImageHDU):
        return _hdu(TiledImage(hdu).without_dither(data), hdu.header)
    return _hdu(data, hdu.header) if data.dtype.kind == "u" and data.itemsize > 1 else hdu


def _hdu(array: Any, header: "fits.Header | WCS | None") -> fits.PrimaryHDU:
    if array.ndim < 2 or array.dtype.kind not in "fiu":
        raise UsageError(
            f"an image has rows and columns of numbers, not {array.shape} {array.dtype}"
        )
    if isinstance(header, fits.Header):
        cards = header.copy()
    elif header:
        cards = header.to_header()
    else:
        cards = first_header(Position(0, 0), array.shape[-2:])
        del cards["BUNIT"]  # Its noise will tell.
    if unit := getattr(array, "unit", None):
        cards["BUNIT"] = unit.to_string()
        array = array.value
    # The array's values are already scaled, whatever its header says.
    for keyword in ("BSCALE", "BZERO", "BLANK"):
        cards.remove(keyword, ignore_missing=True)
    return fits.PrimaryHDU(np.ma.filled(array.astype(np.float32), np.nan), cards)
