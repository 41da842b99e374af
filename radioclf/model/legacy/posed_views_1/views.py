"""A near and a wide view, each in a standard pose.

A view is centred on the emission, turned so that its long axis is horizontal, mirrored so that
its skew is positive, and zoomed so that it fills the frame. The pose follows from the emission
alone, so the network sees the same picture however the sky was turned or mirrored, and much the
same picture wherever on the source the position lay.
"""

import cmath
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from radioclf.images.cutout import Cutout
from radioclf.model.legacy.posed_views_1.emission import Emission
from radioclf.model.legacy.posed_views_1.own_islands import Islands

SIDE = 40
CHANNELS = 4
# The training images have 255 levels, so they show nothing fainter than this.
DYNAMIC_RANGE = 255


@dataclass(frozen=True)
class Lens:
    """How far a view looks, in sky pixels, and how many of them a view pixel may span."""

    reach: float
    min_zoom: float
    max_zoom: float


LENSES = (Lens(reach=24, min_zoom=0.55, max_zoom=1.3), Lens(reach=75, min_zoom=1.2, max_zoom=5))

_GRID = np.arange(SIDE, dtype=np.float32) - (SIDE - 1) / 2
_TAPER = 1 / (1 + (np.hypot(*np.meshgrid(_GRID, _GRID)) / (0.4 * SIDE)) ** 8)


@dataclass(frozen=True)
class Pose:
    """Where a view is centred, the unit vector of its x axis, its handedness and its zoom."""

    centre: complex
    axis: complex
    mirrored: bool
    zoom: float

    def in_view(self, xy: Any) -> Any:
        """Offsets from the position, in sky pixels, as offsets from the view's middle."""
        turned = (xy - self.centre) * (1 / (self.axis * self.zoom))
        return turned.conjugate() if self.mirrored else turned


def shown_emission(cutout: Cutout) -> Emission:
    """All of it, but for unrelated islands if one is so bright that it would be classified."""
    emission = Emission.of(cutout)
    if not cutout.rms:  # Clipped already, as the training images are.
        return emission
    islands = Islands.detect(emission, cutout.rms)
    members = islands.source()
    own = islands.flux[members].sum()
    others = islands.flux[~members].max(initial=0)
    if not own or others < 3 * own:
        return emission
    return emission[~np.isin(emission.island, islands.number[~members])]


def posed_views(emission: Emission) -> NDArray[np.float32]:
    """The network's input for one source."""
    return np.stack([render(*subject) for subject in find_poses(emission)])


def find_poses(emission: Emission) -> list[tuple[Emission, Pose]]:
    """The emission that is bright enough to show, with its pose through each lens."""
    peak = (emission.excess * _window(emission.xy, 25) * _solidity(emission)).max(initial=0)
    visible = emission[emission.excess >= peak / DYNAMIC_RANGE]
    # Capped at the source's own peak, so that a brighter neighbour pulls by its area only.
    weight = np.minimum(visible.excess, peak) ** 0.7 * _solidity(visible)
    return [(visible, _pose(visible.xy, weight, lens)) for lens in LENSES]


def render(emission: Emission, pose: Pose) -> NDArray[np.float32]:
    """Draw one view. Its channels: brightness, stretched brightness, zoom, and the position."""
    xy = pose.in_view(emission.xy)
    inside = np.maximum(abs(xy.real), abs(xy.imag)) < SIDE / 2 + 2
    xy = xy[inside]
    excess = emission.excess[inside]
    # Each sky pixel is drawn as a Gaussian wide enough that neither grid shows through.
    down, across = _gaussians(xy, math.hypot(0.5 / pose.zoom, 0.4))
    down *= (excess / excess.max(initial=1e-30)).astype(np.float32)
    image = down @ across.T
    image /= max((image * _TAPER).max(), 1e-6)

    view = np.empty((SIDE, SIDE, CHANNELS), np.float32)
    view[..., 0] = np.minimum(image, 1.5, out=image)
    view[..., 1] = np.sqrt(np.sqrt(image + 1e-3)) - 1e-3**0.25
    view[..., 2] = math.log(pose.zoom) / 2
    # A catalogue's position is often the host galaxy, which tells a core from a hot spot.
    mark = pose.in_view(0j)
    marker = np.exp(np.square(_GRID - [[mark.imag], [mark.real]]) * (-0.5 * (pose.zoom / 4) ** 2))
    view[..., 3] = np.multiply.outer(*np.maximum(marker, 1e-11))
    return view


def _window(offset: NDArray[np.complex128], reach: float) -> NDArray[np.float64]:
    """Near 1 within `reach`, and falling off as the sixth power of the distance beyond it."""
    squared = (offset * offset.conj()).real / reach**2
    return 1 / (1 + squared * squared * squared)


def _solidity(emission: Emission) -> NDArray[np.float64]:
    """Near 0 for the pixels of a speck of noise and near 1 for a source's, with no sudden step."""
    return (1 - 1 / (1 + (np.bincount(emission.island) / 9) ** 6))[emission.island]


def _pose(xy: NDArray[np.complex128], weight: NDArray[np.float64], lens: Lens) -> Pose:
    if not len(xy):
        return Pose(0j, 1 + 0j, False, lens.min_zoom)
    centre = 0j
    for _ in range(3):
        share = weight * _window(xy - centre, lens.reach)
        total = float(share.sum())
        centre = complex(share @ xy) / total
    offset = xy - centre
    radius2 = (offset * offset.conj()).real
    outer_share = share * radius2
    axis = cmath.exp(0.5j * cmath.phase(share @ (offset * offset)))
    skew = complex(outer_share @ offset) / axis
    if skew.real < 0:
        axis = -axis
        skew = -skew
    # The fourth moment follows the outer lobes, which a bright core would outweigh in the second.
    extent = float(outer_share @ radius2 / total) ** 0.25
    zoom = min(max(3.3 * extent / SIDE, lens.min_zoom), lens.max_zoom)
    return Pose(centre, axis, skew.imag < 0, zoom)


def _gaussians(centres: NDArray[np.complex128], width: float) -> NDArray[np.float32]:
    """A Gaussian for each centre, sampled down the view and across it: (2, `SIDE`, centres)."""
    scale = 0.5**0.5 / width
    scaled = np.array([centres.imag, centres.real], np.float32) * scale
    exponent = _GRID[:, None] * scale - scaled[:, None]
    exponent *= exponent
    # The cap keeps products of tails clear of subnormal numbers, which are very slow.
    np.minimum(exponent, 25, out=exponent)
    return np.exp(np.negative(exponent, out=exponent), out=exponent)
