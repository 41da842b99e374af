"""Turning astropy's images, and arrays, into the bytes of the FITS file that would hold them."""

import io
from copy import copy
from typing import Any

import numpy as np
from astropy.io import fits

from radioclf.errors import UsageError
from radioclf.images.grid import is_wcs_keyword
from radioclf.images.pixels import UNPACKERS, reading_fits
from radioclf.images.tiled import TiledImage
from radioclf.sky.beam import Beam
from radioclf.sky.positions import Position
from radioclf.sky.survey import FIRST

_SCALING = ("BSCALE", "BZERO", "BLANK")


def grid_cards(centre: Position, shape: tuple[int, ...], pixel_arcsec: float) -> fits.Header:
    """The coordinates of an image with north up and east to the left."""
    scale = pixel_arcsec / 3600
    row, column = ((length + 1) / 2 for length in shape[-2:])
    header = fits.Header({"RADESYS": "ICRS"})
    header.update(CTYPE1="RA---TAN", CRVAL1=centre.ra_deg, CRPIX1=column, CDELT1=-scale)
    header.update(CTYPE2="DEC--TAN", CRVAL2=centre.dec_deg, CRPIX2=row, CDELT2=scale)
    return header


def beam_cards(beam: Beam) -> dict[str, float]:
    return {"BMAJ": beam.major_arcsec / 3600, "BMIN": beam.minor_arcsec / 3600, "BPA": beam.pa_deg}


def first_header(centre: Position, shape: tuple[int, ...]) -> fits.Header:
    """That of an image with FIRST's pixels, beam and unit, with north up."""
    header = fits.Header({"BUNIT": "JY/BEAM"})
    header["BMAJ"] = header["BMIN"] = FIRST.beam_arcsec / 3600
    header.update(grid_cards(centre, shape, FIRST.pixel_arcsec))
    return header


def hdus_of(image: Any) -> list[Any]:
    """Copy an HDU, an HDU list, or those in a file's bytes. Raises `BadInput` if it is damaged."""
    with reading_fits():
        if isinstance(image, bytes):
            stream = io.BytesIO(image)
            if unpack := UNPACKERS.get(image[:2]):
                stream = io.BytesIO(unpack(stream).read())
            image = fits.open(stream, do_not_scale_image_data=True)
        return list(map(_copied, image if isinstance(image, fits.HDUList) else [image]))


def hdu_of(image: Any, header: Any = None) -> fits.ImageHDU:
    """Copy an array, or the array, mask, unit, header and WCS of a `CCDData` or `Cutout2D`."""
    array = image if isinstance(image, np.ndarray) else image.data
    if not isinstance(array, np.ndarray) or array.ndim < 2 or array.dtype.kind not in "fiu":
        found = f"{np.shape(array)} {getattr(array, 'dtype', type(array).__name__)}"
        raise UsageError(f"an image has rows and columns of numbers, not {found}")
    cards = _header(getattr(image, "meta", None) or {})
    for given in (getattr(image, "wcs", None), header):
        if given is not None:
            cards = _overlaid(cards, _header(given))
    if unit := str(getattr(image, "unit", None) or getattr(array, "unit", "")):
        cards["BUNIT"] = unit
    pixels = np.array(array, ">f4")
    for owner in (image, array):
        if (mask := getattr(owner, "mask", None)) is not None:
            pixels[np.broadcast_to(np.asarray(mask, bool), pixels.shape)] = np.nan
    # The array's values are already scaled, whatever its header says.
    return _image_hdu(pixels, cards, is_scaled=True)


def file_of(hdus: list[Any]) -> bytes:
    if not hdus:
        return b""
    first, *others = hdus
    if first.is_image:
        hdus = [_image_hdu(first.data, first.header, kind=fits.PrimaryHDU), *others]
    else:
        hdus = [fits.PrimaryHDU(), *hdus]
    with reading_fits():
        fits.HDUList(hdus).writeto(stream := io.BytesIO(), output_verify="ignore")
    return stream.getvalue()


def _copied(hdu: Any) -> Any:
    # astropy rewrites an HDU's header when it loads scaled data, so a stand-in does the loading.
    # The public setter would make it trip over a BLANK card among floats, which real files have.
    hdu = copy(hdu)
    hdu._header = hdu.header.copy()
    if not hdu.is_image:
        return hdu.copy() if hdu.name == "BEAMS" else fits.BinTableHDU()
    if (data := hdu.data) is None:
        return _image_hdu(None, hdu.header)
    if isinstance(hdu, fits.CompImageHDU) and data.ndim >= 2 and data.dtype.kind == "f":
        data = TiledImage(hdu).without_dither(data)
    # astropy drops the cards of a scaling that it has applied, except for unsigned integers.
    is_shifted = data.dtype == np.int8 or (data.dtype.kind == "u" and data.itemsize > 1)
    # It would also swap the bytes of the caller's own array while it wrote them.
    stored = ">f4" if is_shifted else data.dtype.newbyteorder(">")
    return _image_hdu(np.asarray(data, stored), hdu.header, is_scaled=is_shifted)


def _image_hdu(
    data: np.ndarray | None, header: fits.Header, is_scaled: bool = False, kind: Any = fits.ImageHDU
) -> Any:
    hdu = kind(data, header.copy())
    for keyword in _SCALING:
        hdu.header.remove(keyword, ignore_missing=True)
        if keyword in header and not is_scaled:
            hdu.header[keyword] = header[keyword]
    return hdu


def _header(given: Any) -> fits.Header:
    """From a header, a WCS, or a mapping, of which only what a card can hold is taken."""
    if isinstance(given, fits.Header):
        return given.copy()
    if hasattr(given, "to_header"):
        return given.deepcopy().to_header(relax=True)
    if not hasattr(given, "items"):
        raise UsageError(f"a header is a FITS header or a WCS, not a {type(given).__name__}")
    header = fits.Header()
    for keyword, value in given.items():
        if isinstance(keyword, str) and len(keyword) <= 8 and np.isscalar(value):
            try:
                header[keyword] = value
            except ValueError:
                continue
    return header


def _overlaid(under: fits.Header, over: fits.Header) -> fits.Header:
    """Coordinates are replaced whole, since a CD matrix that stayed would overrule a PC one."""
    stale = set(over)
    if "CTYPE1" in over:
        stale.update(filter(is_wcs_keyword, under))
    over.extend([card for card in under.cards if card.keyword not in stale], strip=False)
    return over
