"""One view of the pixels that were measured, in the standard pose of `views`.

No neighbour is in it, so it shows the same emission as the row's flux and size.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from radioclf.images.cutout import Cutout
from radioclf.model.preprocessing.views import (
    CLIP_SIGMA,
    Emission,
    Emissions,
    Images,
    Lens,
    Poses,
    at_model_beam,
    draw,
    poses_of,
)

SIDE = 32
SHAPE = (SIDE, SIDE, 5)

_LENS = Lens(reach=math.inf, min_zoom=0.625, max_zoom=math.inf)
# An island's edge fades to nearly nothing, so that its height does not show how deep the image is.
_EDGE_SIGMA = 2.8
_DIFFUSE_SHARE = 1 / 8


def softened(emission: Emission, cutout: Cutout) -> Emission:
    """Turn sigmas into the view's brightness, at the model's beam."""
    sigmas = emission.excess + CLIP_SIGMA
    brightness = np.maximum(sigmas - _EDGE_SIGMA, sigmas * _DIFFUSE_SHARE)
    return at_model_beam(Emission(emission.xy, brightness), cutout)


def centred(emissions: Sequence[Emission]) -> Emissions:
    """Gather sources that are `softened`, each about its own middle."""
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
