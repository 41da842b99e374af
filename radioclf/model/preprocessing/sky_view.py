"""Views of all the sky round a source's core, at two fixed scales.

They owe nothing to the finder but their centre, so they show a lobe that it lost, and the sky
between parts that it should not have joined.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from radioclf.images.cutout import Cutout
from radioclf.images.masks import square_sums
from radioclf.model.preprocessing.views import (
    CLIP_SIGMA,
    Emission,
    Emissions,
    Images,
    Lens,
    Poses,
    at_model_beam,
    draw,
    model_pixel_arcsec,
    poses_of,
)

SIDE = 32
ZOOMS = (1.25, 4.0)
"""How many of the sky's pixels a pixel of each view spans."""
SHAPE = (SIDE, SIDE, len(ZOOMS))
REACH_PIXELS = 64
"""The sky is cut to a circle, so that no direction shows more of it than another."""
HALF_WEIGHT_SIGMA = 6.0
"""A pixel so far above the clip has half the say in the long axis that the brightest can have."""

_AXIS_PIXELS = 25
_CORE_PIXELS = 4
# Pixels under the clip are shown where their mean, in a square of over two beams, stands out.
_SQUARE_PIXELS = 7
_SQUARE_SIGMA = 1.1
# Capped, so that a bright point does not bring the noise round it with it.
_MOST_SIGMA = 4
_EDGE_SIGMA = 2
_FAINT_SHARE = 1 / 3


def sky_round(cutout: Cutout, core: complex, rms: float, reach: float = REACH_PIXELS) -> Emission:
    """List what stands out within `reach` of the model's pixels, from the cutout's centre."""
    survey = cutout.survey
    reach *= model_pixel_arcsec(survey) / survey.pixel_arcsec
    half = max(round(_SQUARE_PIXELS // 2 * survey.oversampling), 1)
    rows, columns = cutout.square(core, reach + half)
    sigmas = cutout.pixels[rows, columns] / np.float32(rms)
    np.copyto(sigmas, 0, where=np.isnan(sigmas))
    side = 2 * half + 1
    means = square_sums(np.minimum(sigmas, _MOST_SIGMA), side, axes=(1, 0)) / np.float32(side**2)
    cells = np.flatnonzero((means > _SQUARE_SIGMA) & (sigmas > 0) | (sigmas > CLIP_SIGMA))
    down, across = np.divmod(cells, sigmas.shape[1])
    places = across + 1j * down + complex(columns.start, rows.start)
    sky = Emission(places - cutout.centre, sigmas.take(cells) - CLIP_SIGMA)
    return sky.where(abs(places - core) < reach)


def about_core(sky: Emission, core: complex, cutout: Cutout) -> Emission:
    """Turn sigmas into the views' brightness, at the model's beam."""
    sigmas = sky.excess + CLIP_SIGMA
    brightness = np.maximum(sigmas - _EDGE_SIGMA, sigmas * _FAINT_SHARE)
    return at_model_beam(Emission(sky.xy - (core - cutout.centre), brightness), cutout)


def in_sigmas(brightness: NDArray) -> NDArray:
    """Undo that."""
    return np.minimum(brightness + _EDGE_SIGMA, brightness / _FAINT_SHARE)


def nearness(xy: NDArray) -> NDArray:
    """The weight of each offset from the centre, in the moments that set the pose."""
    squares = xy.real**2 + xy.imag**2
    return np.exp(-0.5 * squares / _AXIS_PIXELS**2) / (squares + _CORE_PIXELS**2)


def find_poses(batch: Emissions) -> Poses:
    say = batch.excess / (batch.excess + HALF_WEIGHT_SIGMA)
    return poses_of(batch, say * nearness(batch.xy), Lens(REACH_PIXELS, 1, 1), SIDE)


def render(batch: Emissions, poses: Poses) -> Images:
    """The scales are fixed, so the poses' own zoom is not used."""
    views = [draw(batch, poses._replace(zoom=np.full(batch.size, zoom)), SIDE) for zoom in ZOOMS]
    return np.stack(views, axis=-1)


def within_reach(batch: Emissions) -> Emissions:
    is_kept = abs(batch.xy) < REACH_PIXELS
    return Emissions(batch.xy[is_kept], batch.excess[is_kept], batch.source[is_kept], batch.size)


def sky_views(skies: Sequence[Emission]) -> Images:
    batch = within_reach(Emissions.joined(skies))
    return render(batch, find_poses(batch))
