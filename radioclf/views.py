"""The preprocessing of the shipped models: a near and a wide view, each in a standard pose.

A view is centred on the emission, turned so that its long axis is horizontal, mirrored so that
its skew is positive, and zoomed so that it fills the frame. The pose follows from the emission
alone, so the network sees the same picture however the sky was turned or mirrored, and much the
same picture wherever on the source the position lay.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from radioclf.emission import Emission

SIDE = 40
CHANNELS = 3
# The training images have 255 levels, so they show nothing fainter than this.
DYNAMIC_RANGE = 255


@dataclass(frozen=True)
class Lens:
    """How far a view looks, in sky pixels, and how many of them a view pixel may span."""

    reach: float
    min_zoom: float
    max_zoom: float


LENSES = (Lens(reach=16, min_zoom=0.55, max_zoom=1.3), Lens(reach=50, min_zoom=1.2, max_zoom=5))
SHAPE = (len(LENSES), SIDE, SIDE, CHANNELS)

_GRID = np.arange(SIDE, dtype=np.float32) - (SIDE - 1) / 2
_TAPER = 1 / (1 + (np.hypot(*np.meshgrid(_GRID, _GRID)) / (0.4 * SIDE)) ** 8)


@dataclass(frozen=True)
class Pose:
    """Where a view is centred, the unit vector of its x axis, its handedness and its zoom."""

    centre: complex
    axis: complex
    mirrored: bool
    zoom: float


def posed_views(emission: Emission) -> NDArray[np.float32]:
    """The network's input for one source, of shape `SHAPE`."""
    return np.stack([render(*subject) for subject in find_poses(emission)])


def find_poses(emission: Emission) -> list[tuple[Emission, Pose]]:
    """The emission that is bright enough to show, with its pose through each lens."""
    peak = _own_peak(emission)
    visible = emission[emission.excess >= peak / DYNAMIC_RANGE]
    # Capped at the source's own peak, so that a brighter neighbour pulls by its area only.
    weight = np.minimum(visible.excess, peak) ** 0.7 * _solidity(visible)
    return [(visible, _pose(visible.xy, weight, lens)) for lens in LENSES]


def render(emission: Emission, pose: Pose) -> NDArray[np.float32]:
    """Draw one view. Its channels are brightness, stretched brightness and the zoom."""
    xy = (emission.xy - pose.centre) / (pose.axis * pose.zoom)
    inside = np.maximum(abs(xy.real), abs(xy.imag)) < SIDE / 2 + 2
    xy, excess = xy[inside], emission.excess[inside]
    # Each sky pixel is drawn as a Gaussian wide enough that neither grid shows through.
    width = np.hypot(0.5 / pose.zoom, 0.4)
    across = _gaussians(xy.real, width)
    down = _gaussians(-xy.imag if pose.mirrored else xy.imag, width)
    image = (down * (excess / excess.max(initial=1e-30)).astype(np.float32)) @ across.T
    image /= max((image * _TAPER).max(), 1e-6)

    view = np.empty((SIDE, SIDE, CHANNELS), np.float32)
    view[..., 0] = np.minimum(image, 1.5, out=image)
    view[..., 1] = np.sqrt(np.sqrt(image + 1e-3)) - 1e-3**0.25
    view[..., 2] = np.log(pose.zoom) / 2
    return view


def _own_peak(emission: Emission) -> float:
    """The brightest emission, discounted steeply with its distance from the position."""
    nearness = 1 / (1 + (abs(emission.xy) / 25) ** 6)
    return float((emission.excess * nearness * _solidity(emission)).max(initial=0))


def _solidity(emission: Emission) -> NDArray[np.float64]:
    """Near 0 for the pixels of a speck of noise and near 1 for a source's, with no sudden step."""
    return (1 - 1 / (1 + (np.bincount(emission.island) / 9) ** 6))[emission.island]


def _pose(xy: NDArray[np.complex128], weight: NDArray[np.float64], lens: Lens) -> Pose:
    if not len(xy):
        return Pose(0j, 1 + 0j, False, lens.min_zoom)
    centre = 0j
    for _ in range(3):
        share = weight / (1 + (abs(xy - centre) / (1.5 * lens.reach)) ** 6)
        share /= share.sum()
        centre = complex((share * xy).sum())
    offset = xy - centre
    axis = np.exp(0.5j * np.angle((share * offset * offset).sum()))
    radius2 = np.square(abs(offset))
    skew = (share * radius2 * offset).sum() / axis
    if skew.real < 0:
        axis, skew = -axis, -skew
    # The fourth moment follows the outer lobes, which a bright core would outweigh in the second.
    extent = (share * radius2 * radius2).sum() ** 0.25
    zoom = min(max(3.3 * extent / SIDE, lens.min_zoom), lens.max_zoom)
    return Pose(centre, complex(axis), bool(skew.imag < 0), float(zoom))


def _gaussians(centres: NDArray[np.float64], width: float) -> NDArray[np.float32]:
    """One column for each centre: a Gaussian sampled along the view's side."""
    scale = np.float32(np.sqrt(0.5) / width)
    exponent = np.square(_GRID[:, None] * scale - centres.astype(np.float32) * scale)
    # The floor keeps products of tails clear of subnormal numbers, which are very slow.
    return np.exp(-np.minimum(exponent, 25, out=exponent), out=exponent)
