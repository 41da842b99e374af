"""Simulated sources that the labelled catalogues left out. Each is an image of unit peak."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from radioclf.sky.beam import FWHM_PER_SIGMA
from radioclf.sky.survey import FIRST
from training.default.chance import Chance

Image = NDArray[np.float32]

_BEAM_SIGMA = FIRST.beam_arcsec / FIRST.pixel_arcsec / FWHM_PER_SIGMA


def blob(chance: Chance, arcsec: float) -> Image:
    """A Gaussian of this FWHM before the beam, which is up to a fifth longer in the south."""
    xy = _grid(1.5 * arcsec + 12) + complex(*chance.uniform(-1, 1, 2))
    along, across = _turned(chance, xy)
    beams = FIRST.beam_arcsec + abs(chance.normal(0, (0.6, 0.2)))
    major, minor = np.hypot(beams, (arcsec, arcsec * chance.uniform(0.25, 1) ** 1.5))
    return (0.5 ** np.minimum(4 * ((along / major) ** 2 + (across / minor) ** 2), 40)).astype("f")


def close_pair(chance: Chance, arcsec: float) -> Image:
    """Two points so far apart."""
    xy = _grid(arcsec + 12)
    step = arcsec / 2 * chance.direction()
    first, second = (0.5 ** (2 * abs(xy + s * step) / FIRST.beam_arcsec) ** 2 for s in (1, -1))
    return _unit(first + chance.uniform(0.2, 1) * second)


def ring(chance: Chance) -> Image:
    radius = chance.log_uniform(9, 70)
    distance = _tilted(chance, _grid(1.6 * radius + 10), 0.6)
    width = max(radius * chance.uniform(0.04, 0.22), 1)
    return _dressed(chance, np.exp(-0.5 * ((distance - radius) / width) ** 2), core=0.25)


def disc(chance: Chance) -> Image:
    """From a sharp edge to an exponential one, as a star-forming galaxy has."""
    radius = chance.log_uniform(11, 60)
    distance = _tilted(chance, _grid(2.2 * radius + 10), 0.5)
    profile = 0.5 ** np.minimum((distance / radius) ** chance.log_uniform(1.6, 14), 40)
    return _dressed(chance, profile * np.clip(6 - 2.7 * distance / radius, 0, 1), core=0.2)


def cross(chance: Chance) -> Image:
    """Two pairs of jets, lobes or wings."""
    reach = chance.log_uniform(16, 75)
    xy = _grid(1.3 * reach + 10) * chance.direction()
    image = np.zeros(xy.shape)
    second = np.exp(1j * np.radians(chance.uniform(50, 130)))
    for turn, gain in ((1, 1), (second, chance.log_uniform(0.2, 1.2))):
        length = reach * chance.uniform(0.65, 1)
        out = abs((xy * turn).real) / length
        width = length * (chance.uniform(0.01, 0.12) + chance.uniform(0, 0.1) * out)
        arms = np.exp(chance.uniform(-1.5, 1.5) * (out.clip(0, 1) - 0.5)) / (1 + out**20)
        image += gain * arms * np.exp(-0.5 * ((xy * turn).imag / np.maximum(width, 1.2)) ** 2)
        if chance.happens(0.35):
            spots = np.hypot((out - 0.95) * length, (xy * turn).imag)
            image += gain * chance.uniform(1, 5) * np.exp(-0.5 * (spots / 2) ** 2)
    return _dressed(chance, image, core=0.3)


def radio_galaxy(chance: Chance, length: float, is_frii: bool, bend_deg: float) -> Image:
    """Jets that fade outwards, or lobes that end in hot spots, `length` arcseconds each way."""
    along = np.linspace(0.03, 1, 16)
    curving, roughness, widening = chance.uniform((0, 0, 0.03), (1.2, 1, 0.22))
    if is_frii:
        profile = (along - chance.uniform(0.7, 1)) / chance.uniform(0.1, 0.4)
        core = chance.log_uniform(0.02, 1.5) * chance.happens(0.5)
        hot_spot = chance.log_uniform(0.05, 4) * chance.happens(0.85)
    else:
        profile = (along - chance.uniform(0, 0.25)) / chance.uniform(0.2, 0.6)
        core = chance.log_uniform(0.02, 3)
        hot_spot = 0
    places = [np.zeros(1)]
    widths = [np.zeros(1)]
    fluxes = [np.full(1, core)]
    for side in (1, -1):
        reach = length * chance.uniform(0.7, 1.2) * along
        gain = chance.log_uniform(0.6, 1.6)
        wander = chance.normal(0, 0.02 * roughness, len(along)).cumsum()
        turn = np.radians(bend_deg / 2) * along**curving + wander
        arm = reach * (side * np.cos(turn) + 1j * np.sin(turn))
        flux = np.exp(chance.normal(0, 0.4 * roughness, len(along)) - profile**2 / 2)
        places += [arm, arm[-1:]]
        widths += [widening * (0.7 * length * np.sqrt(1.15 - along) if is_frii else reach)]
        widths += [chance.uniform(0, 1.5, 1)]
        fluxes += [gain * flux / flux.sum(), gain * hot_spot * 2 ** chance.uniform(-1, 1, 1)]
    xy = np.concatenate(places) * chance.direction()
    flux = np.concatenate(fluxes)
    width = np.hypot(np.concatenate(widths), FIRST.beam_arcsec / FWHM_PER_SIGMA)
    steps = _grid(1.5 * length + 10)[0].real[:, None]
    down, across = (np.exp(-0.5 * ((steps - at) / width) ** 2) + 1e-20 for at in (xy.imag, xy.real))
    return _unit((down * flux / width**2) @ across.T)


def winged(chance: Chance) -> Image:
    """A double, with a fainter pair of wings across it."""
    length = chance.log_uniform(18, 60)
    turn = np.exp(1j * np.radians(chance.uniform(50, 130)))
    xy = _grid(1.6 * length + 10) * chance.direction() / length
    lobes = abs(xy.real) + 1j * xy.imag
    wings = xy * turn / chance.uniform(0.7, 1.2)
    width = chance.uniform(0.12, 0.25)
    image = np.exp(-(((lobes.real - 0.6) / 0.4) ** 2) - (lobes.imag / width) ** 2)
    image += chance.log_uniform(0.3, 8) * np.exp(-((abs(lobes - 0.9) * length / 3) ** 2))
    image += chance.uniform(0.2, 0.7) * np.exp(-(wings.real**4) - (wings.imag / width) ** 2)
    return _dressed(chance, image, core=0.3)


def stripes(chance: Chance) -> Image:
    """Up to three ridges through the middle, such as the VLA's arms leave."""
    xy = _grid(90) / FIRST.pixel_arcsec
    image = np.zeros(xy.shape)
    for _ in range(chance.integers(1, 4)):
        along, across = _turned(chance, xy)
        ripple = 1 + chance.uniform(0, 0.6) * np.cos(along / chance.uniform(1.2, 5))
        reach = (across / chance.uniform(1, 1.6)) ** 2 + (along / chance.uniform(10, 30)) ** 2
        image += chance.uniform(0.4, 1) * ripple * np.exp(-0.5 * np.minimum(reach, 40))
    return _unit(image)


def _grid(arcsec: float) -> NDArray[np.complex128]:
    """Offsets in arcseconds, out to so far either way."""
    steps = np.arange(-(half := int(arcsec / FIRST.pixel_arcsec)), half + 1) * FIRST.pixel_arcsec
    return np.add.outer(1j * steps, steps)


def _turned(chance: Chance, xy: NDArray[np.complex128]) -> tuple[NDArray, NDArray]:
    turned = xy * chance.direction()
    return turned.real, turned.imag


def _tilted(chance: Chance, xy: NDArray[np.complex128], flattest: float) -> NDArray:
    """Distances from the centre, in a plane that is seen at a slant."""
    along, across = _turned(chance, xy)
    return np.hypot(along, across / min(chance.uniform(flattest, 1.1), 1))


def _dressed(chance: Chance, image: NDArray, core: float) -> Image:
    """Mottled, given a point at its centre with the chance `core`, and seen through the beam."""
    knots = chance.normal(0, chance.uniform(0, 0.4), (7, 7))
    spread = np.exp(-0.5 * (np.linspace(0, 6, len(image))[:, None] - np.arange(7)) ** 2 / 0.3)
    image = _unit(image * np.exp(spread @ knots @ spread.T))
    if chance.happens(core):
        image[len(image) // 2, len(image) // 2] += chance.log_uniform(3, 20)
    return _unit(ndimage.gaussian_filter(image, _BEAM_SIGMA, truncate=3))


def _unit(image: NDArray) -> Image:
    return (image / image.max()).astype(np.float32)
