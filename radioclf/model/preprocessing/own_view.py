"""``own-view-1``: one view of the pixels that were measured, in the standard pose of `views`.

No neighbour is in it, so a label always describes the same emission as the row's flux and size.
"""

import cmath
import math
from collections.abc import Sequence

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from numpy.typing import ArrayLike

from radioclf.images.cutout import Cutout
from radioclf.model.preprocessing.views import (
    CLIP_SIGMA,
    Emission,
    Emissions,
    Images,
    Lens,
    Poses,
    draw,
    poses_of,
)
from radioclf.sky.beam import FWHM_PER_SIGMA

SIDE = 32
SHAPE = (SIDE, SIDE, 5)

_BEAM_ARCSEC = 5.4
_BEAM_PIXELS = 3
_LENS = Lens(reach=math.inf, min_zoom=0.625, max_zoom=math.inf)
# An island's edge fades to nearly nothing, so that its height does not show how deep the image is.
_EDGE_SIGMA = 2.8
_DIFFUSE_SHARE = 1 / 8
_NODES, _WEIGHTS = hermegauss(5)


def at_model_beam(emission: Emission, cutout: Cutout) -> Emission:
    """Soften the edge, and smooth to FIRST's beam or a wider round one, at three pixels a beam."""
    survey = cutout.survey
    sigmas = emission.excess + CLIP_SIGMA
    brightness = np.maximum(sigmas - _EDGE_SIGMA, sigmas * _DIFFUSE_SHARE)
    width = max(survey.beam.major_arcsec, _BEAM_ARCSEC)
    pixel = width / _BEAM_PIXELS
    if survey.beam.minor_arcsec == width and math.isclose(survey.pixel_arcsec, pixel):
        return Emission(emission.xy, brightness)
    # Each pixel becomes a cloud of points, which also hides a grid that is coarser than the view's.
    major, minor, pa_deg = survey.beam
    grid = max(survey.pixel_arcsec**2 - pixel**2, 0) / 4
    along, across = np.sqrt((width**2 - np.square([major, minor])) / FWHM_PER_SIGMA**2 + grid)
    turn = cmath.rect(1, math.radians(90 - pa_deg))
    cloud = np.add.outer(along * _NODES, 1j * across * _NODES) * turn
    gain = (_BEAM_PIXELS * survey.pixel_arcsec) ** 2 / (major * minor) / _WEIGHTS.sum() ** 2
    return Emission(
        np.add.outer(cutout.east_north(emission.xy), cloud).ravel() / pixel,
        np.multiply.outer(brightness * gain, np.outer(_WEIGHTS, _WEIGHTS)).ravel(),
    )


def centred(emissions: Sequence[Emission]) -> Emissions:
    """Gather sources that are `at_model_beam`, each about its own middle."""
    batch = Emissions.joined(emissions)
    weight = np.sqrt(batch.excess)
    middle = batch.total(weight * batch.xy) / (batch.total(weight) + 1e-30)
    return batch._replace(xy=batch.xy - middle.astype(np.complex64)[batch.source])


def find_poses(batch: Emissions) -> Poses:
    return poses_of(batch, batch.excess**0.7, _LENS, SIDE)


def render(batch: Emissions, poses: Poses, reliability: ArrayLike) -> Images:
    """The channels: brightness beside the peak, that stretched, in sigmas, zoom, and doubt."""
    sigmas = draw(batch, poses, SIDE)
    relative = sigmas / np.maximum(sigmas.max(axis=(1, 2), keepdims=True), 1e-6)
    views = np.empty((batch.size, *SHAPE), np.float32)
    views[..., 0] = relative
    views[..., 1] = np.sqrt(np.sqrt(relative + 1e-3)) - 1e-3**0.25
    views[..., 2] = sigmas / (sigmas + 6)
    views[..., 3] = np.log(poses.zoom)[:, None, None] / 2
    views[..., 4] = np.sqrt(np.subtract(1, reliability))[:, None, None]
    return views


def own_views(emissions: Sequence[Emission], reliability: ArrayLike) -> Images:
    batch = centred(emissions)
    return render(batch, find_poses(batch), reliability)
