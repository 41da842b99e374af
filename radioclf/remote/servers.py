"""How to ask each cutout server, and how to tell a good reply: failures come with status 200."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from radioclf.errors import BadInput, BadReply, NoCoverage, Refused
from radioclf.images.cutout import Cutout
from radioclf.images.fits_file import FitsFile
from radioclf.images.origin import named_as
from radioclf.images.vlass import with_tile_stated
from radioclf.sky.positions import Position
from radioclf.sky.survey import CADC, FIRST, FIRST_SERVER, LOFAR, SKYVIEW, Survey

if TYPE_CHECKING:
    from radioclf.remote.http import Session

NAMES = frozenset({SKYVIEW, FIRST_SERVER, CADC, LOFAR})

NEAR_PIXELS = 100
"""Missing sky within 3' of a position may change its source."""

_MAX_MISS_PIXELS = 2
# Fewer zeros than a patch of three by three are only rounded noise.
_LEAST_ZEROS = 9
_NO_MOSAIC = b"No suitable mosaic"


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


class Missed(BadReply):
    """A good image, of other sky."""


def ask_skyview(
    session: "Session", url: str, position: Position, survey: Survey, side: int
) -> bytes:
    query = {
        # SkyView would take a number in exponent form for a name.
        "Position": f"{position.ra_deg:.6f},{position.dec_deg:.6f}",
        "Survey": survey.skyview_name,
        "Coordinates": "J2000",
        "Projection": "Tan",
        "Pixels": str(side),
        "Size": f"{side * survey.pixel_arcsec / 3600:g}",
        "Sampler": "NN",
        "Return": "FITS",
        # Outside the survey, this asks for a blank image in place of an undefined file.
        "NullImages": "1",
    }
    try:
        return session.get(url, params=query).content
    except Refused as refusal:
        if refusal.status == 404:  # SkyView gives this now and then for a good request.
            raise BadReply(str(refusal)) from refusal
        raise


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


def ask_lofar(session: "Session", url: str, position: Position, survey: Survey, side: int) -> bytes:
    from astropy.coordinates import SkyCoord

    # The server would take decimal degrees for a name.
    place = SkyCoord(*position, unit="deg").to_string("hmsdms", sep=":", precision=3)
    query = {"pos": place, "size": f"{(side + 10) * survey.pixel_arcsec / 60:g}"}
    try:
        body = session.get(url, params=query).content
    except Refused as refusal:
        body = refusal.page
        if _NO_MOSAIC not in body:
            raise
    if not body.startswith(b"SIMPLE  =") and _NO_MOSAIC in body:
        raise SurveyEndsHere(f"{LOFAR} has no mosaic at this position")
    return body


def ask_cadc(session: "Session", url: str, position: Position, survey: Survey, side: int) -> bytes:
    """Take the latest epoch that shows all the sky nearby, or else the one that shows most."""
    from radioclf.remote.cadc import cutout_of, quick_look_images

    if not (names := quick_look_images(session, url, position)):
        raise SurveyEndsHere(f"{CADC} has no {survey.name} image at this position")
    radius_deg = side * survey.pixel_arcsec / 2 / 3600
    best = b""
    most_filled = -1.0
    refusal = None
    for name in names:
        # A fault that may pass ends the attempt, or a rerun could get another epoch's answer.
        try:
            body = cutout_of(session, url, name, position, radius_deg)
            filled = read_reply(body, position, CADC, survey, side).cutout.filled(NEAR_PIXELS)
        except Refused as error:
            refusal = refusal or error
            continue
        except (NoCoverage, Missed):
            continue
        if filled > most_filled:
            best = with_tile_stated(body, name)
            most_filled = filled
        if filled == 1:
            break
    if not best:
        raise refusal or NoCoverage("every epoch is blank at this position")
    return best


def read_reply(body: bytes, position: Position, server: str, survey: Survey, side: int) -> Image:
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
                raise Missed("the image is not the one asked for")
            cutout = image.cutout(position, side)
            if survey != FIRST:  # Nothing in a header of LoTSS names it.
                cutout = replace(cutout, survey=named_as(cutout.survey, survey))
            if "SV_ERROR" in image.header:
                raise BadReply(f"SkyView reports an error ({image.header['SV_ERROR']})")
            is_partial = cutout.filled(NEAR_PIXELS) < 1
            is_doubtful = is_partial and image.zeros_near(pixel, NEAR_PIXELS) >= _LEAST_ZEROS
            return Image(body, cutout, is_doubtful)
    except BadInput as error:
        raise BadReply(str(error)) from error
