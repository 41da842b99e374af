"""How to ask each cutout server, and how to tell a good reply: failures come with status 200."""

import re
from typing import TYPE_CHECKING, NamedTuple

from radioclf.errors import BadInput, BadReply, NoCoverage
from radioclf.images.cutout import Cutout
from radioclf.images.fits_file import FitsFile
from radioclf.sky.positions import Position
from radioclf.sky.survey import FIRST_SERVER, SKYVIEW, Survey

if TYPE_CHECKING:
    from radioclf.remote.http import Session

NAMES = frozenset({SKYVIEW, FIRST_SERVER})

NEAR_PIXELS = 100
"""Missing sky within 3' of a position may change its source."""

_MAX_MISS_PIXELS = 2


class Image(NamedTuple):
    """A server's FITS file, and the cutout in it.

    SkyView leaves zeros both where the survey ends and for a tile that it could not read, so they
    make an image `is_doubtful`. NaN comes from a tile that was read.
    """

    body: bytes
    cutout: Cutout
    is_doubtful: bool


class SurveyEndsHere(NoCoverage):
    """The cutout server's own word, which unlike a blank image cannot be a passing fault."""


def ask_skyview(
    session: "Session", url: str, position: Position, survey: Survey, side: int
) -> bytes:
    query = {
        # SkyView would take a number in exponent form for a name.
        "Position": f"{position.ra_deg:.6f},{position.dec_deg:.6f}",
        "Survey": "VLA FIRST (1.4 GHz)",
        "Coordinates": "J2000",
        "Projection": "Tan",
        "Pixels": str(side),
        "Size": f"{side * survey.pixel_arcsec / 3600:g}",
        "Sampler": "NN",
        "Return": "FITS",
        # Outside the survey, this asks for a blank image in place of an undefined file.
        "NullImages": "1",
    }
    return session.get(url, params=query).content


def ask_first_server(
    session: "Session", url: str, position: Position, survey: Survey, side: int
) -> bytes:
    form = {
        "RA": f"{position.ra_deg / 15:.8f} {position.dec_deg:+.7f}",
        "Equinox": "J2000",
        # A little more than we use, since the server rounds the size to whole pixels.
        "ImageSize": f"{(side + 10) * survey.pixel_arcsec / 60:g}",
        "ImageType": "FITS File",
        "MaxImSize": 1024,
    }
    body = session.post(url, data=form).content
    if not body.startswith(b"SIMPLE  =") and b"No FIRST data is available" in body:
        raise SurveyEndsHere(f"the {FIRST_SERVER} has no data at this position")
    return body


def read_reply(body: bytes, position: Position, server: str, side: int) -> Image:
    """The image in a reply. Raises `NoCoverage` for a valid but blank image, else `BadReply`."""
    if not body.startswith(b"SIMPLE  ="):
        reason = re.search(rb"Reason: ([ -;=?-~]{1,100})", body)
        raise BadReply(
            f"an error page ({reason[1].decode()})" if reason else "the reply is not a FITS file"
        )
    try:
        with FitsFile(body, server) as file:
            image = file.first_image()
            pixel, _ = image.grid.locate(position)
            if server == SKYVIEW:
                whole = image.width == image.height == side
                right = whole and abs(pixel - image.middle) <= _MAX_MISS_PIXELS
            else:
                right = image.contains(pixel)
            if not right:
                raise BadReply("the image is not the one asked for")
            cutout = image.cutout(position, side)
            if "SV_ERROR" in image.header:
                raise BadReply(f"SkyView reports an error ({image.header['SV_ERROR']})")
            is_partial = cutout.filled(NEAR_PIXELS) < 1
            return Image(body, cutout, is_partial and image.zeros_near(pixel, NEAR_PIXELS) >= 9)
    except BadInput as error:
        raise BadReply(str(error)) from error
