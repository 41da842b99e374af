"""A picture as the review page holds it: in arcseconds to the west and south."""

import base64
import io
from typing import Any

import numpy as np
from PIL import Image

from radioclf.drawing.picture import Curves, Picture, bounds

CURVE_STEPS_PER_ARCSEC = 4

_QUALITY = 80
_CLIP_SIGMA = 5
# The sigma of the blur that takes a beam to three, in beams.
_BLUR_BEAMS = 1.2


def packed(picture: Picture) -> dict[str, Any]:
    has_data = ~np.isnan(picture.sigmas)
    rows = bounds(has_data.any(axis=1))
    columns = bounds(has_data.any(axis=0))
    shades = picture.shade(picture.sigmas[rows, columns])
    height, width = shades.shape
    step = picture.pixel_arcsec
    corner = picture.middle + picture.reach * (1 + 1j) - step * complex(columns.start, rows.start)
    # As lists, since a page may hold a million. partsOf in edits.js names the entries.
    parts = [
        [*_pair(one.place), *one.position, int(one.is_own), one.owner + 1, one.islands]
        for one in picture.parts
    ]
    return {
        "url": _data_url(shades),
        "box": [*_pair(corner), round(step * width, 2), round(step * height, 2)],
        "reach": round(picture.reach, 2),
        "frame": round(picture.frame, 1),
        "isWide": bool(picture.is_wide),
        "contours": _svg_path(picture.contours()),
        "nvss": _svg_path(picture.nvss),
        "outline": _svg_path(picture.outline),
        "ridge": _svg_path(picture.ridge),
        "parts": parts,
        "marks": {name: _pair(place) for name, place in picture.marks.items()},
        "smoothing": [
            round(float(picture.shade(_CLIP_SIGMA)), 3),
            round(_BLUR_BEAMS * picture.beam.major_arcsec, 2),
        ],
    }


def _data_url(shades: np.ndarray) -> str:
    """Pictures are stored grey, which is smaller, and the page colours them."""
    grey = (255 * np.fmax(shades, 0) + 0.5).astype(np.uint8)
    is_blank = np.isnan(shades)
    stream = io.BytesIO()
    # JPEG is many times quicker to write, but has no way to show what is blank.
    kind = "webp" if is_blank.any() else "jpeg"
    if is_blank.any():
        opacity = np.where(is_blank, 0, 255).astype(np.uint8)
        Image.fromarray(np.dstack([grey, opacity])).save(stream, kind, quality=_QUALITY, method=0)
    else:
        Image.fromarray(grey).save(stream, kind, quality=_QUALITY, optimize=True)
    return f"data:image/{kind};base64,{base64.b64encode(stream.getvalue()).decode()}"


def _pair(place: complex) -> list[float]:
    return [round(-float(place.real), 2), round(-float(place.imag), 2)]


def _svg_path(curves: Curves) -> str:
    if not curves:
        return ""
    xy = np.concatenate(curves).view(float).reshape(-1, 2)
    points = np.rint(-CURVE_STEPS_PER_ARCSEC * xy).astype(int)
    # Every step is relative, even that to the start of the next curve.
    points[1:] -= points[:-1].copy()
    # A curve of one point takes a step of no length.
    form = "".join("m%d %dl" + ("%+d%+d" * (len(curve) - 1) or "0 0") for curve in curves)
    return (form % tuple(points.ravel().tolist())).replace("+", " ")
