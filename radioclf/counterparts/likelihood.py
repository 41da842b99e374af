"""Which object of a catalogue is each source's host, by the likelihood ratio.

The ratio is that of Sutherland & Saunders (1992). As in Williams et al. (2019), the magnitudes of
hosts and the share of sources that have one are learnt from the matches themselves. An extended
source's host may lie anywhere along its axis, with heavy tails, as its core may be mistaken.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from radioclf.sky import tangent
from radioclf.sky.matching import ARCSEC, Coordinates, unit_vectors
from radioclf.sources.cores import FROM_ARCSEC
from radioclf.sources.ragged import Complex, Indices, Real

COVERED_ARCSEC = 300.0

_NEIGHBOURS, _CANDIDATES, _SOURCES_AT_ONCE = 32, 6, 20_000
_OPTICAL_ARCSEC, _CLOSE_ARCSEC = 0.3, 15.0
# Student's degrees of freedom, for the offsets from a small source and from an extended one.
_SMALL_TAILS, _HEAVY_TAILS = 8.0, 2.0
# The share of hosts that owe nothing to the core, and their scatter as shares of the size.
_ELSEWHERE, _ALONG, _ACROSS = 0.2, 0.2, 0.04
_STRETCH_WITHOUT_CORE = 1.4
# What is assumed before there are matches to learn from, and how many sources that is worth.
_USUAL_SHARE, _SHARE_WEIGHT, _MAGNITUDE_WEIGHT = 0.7, 3, 20
_BRIGHT_TO_FAINT = (0.002, 0.005, 0.01, 0.02, 0.04, 0.08, 0.15, 0.3, 0.5, 0.75)
_ROUNDS = 30


class RadioSources(NamedTuple):
    """`error` is the core's 68% radius, and `size` the largest one, both in arcseconds."""

    core: Coordinates
    error: Real
    has_core: NDArray[np.bool_]
    centre: Coordinates
    size: Real
    pa_deg: Real


class Matches(NamedTuple):
    """For each source: its two likeliest objects, their chances, and that of having no host."""

    objects: Indices
    chances: Real
    no_host: Real
    is_covered: NDArray[np.bool_]


def match(
    sources: RadioSources,
    objects: Coordinates,
    magnitudes: Real | None,
    cone_arcsec: float = np.inf,
) -> Matches:
    """The catalogue may hold only what lies within `cone_arcsec` of the cores.

    An object may have no position. The sources are best in order of Dec.
    """
    parts = []
    for start in range(0, len(sources.core), _SOURCES_AT_ONCE):
        some = RadioSources._make(column[start : start + _SOURCES_AT_ONCE] for column in sources)
        parts.append(_candidates(some, objects, cone_arcsec))
    candidates, likelihood, density, close, is_covered = map(
        np.concatenate, zip(*parts, strict=True)
    )
    del parts
    # A catalogue that was cut out round the sources is denser there than its neighbours tell.
    least = close[is_covered].sum() / max(is_covered.sum(), 1) / (np.pi * _CLOSE_ARCSEC**2)
    ratios = likelihood / np.maximum(density, least)[:, None]
    bands = np.zeros(len(objects), np.int8) if magnitudes is None else _bands(magnitudes)
    chances = _chances(ratios, bands[candidates], np.bincount(bands) / len(bands), is_covered)
    best = np.argsort(-chances, axis=1)[:, :2]
    rows = np.arange(len(best))[:, None]
    return Matches(candidates[rows, best], chances[rows, best], 1 - chances.sum(axis=1), is_covered)


def host_density(sources: RadioSources, offsets: Complex) -> Real:
    """Give the chance, for each square arcsecond, of a host at offsets from each source's core."""
    is_large = sources.size >= FROM_ARCSEC
    tails = np.where(is_large, _HEAVY_TAILS, _SMALL_TAILS)
    sigma = np.hypot(sources.error, _OPTICAL_ARCSEC) / np.sqrt(tails * (0.32 ** (-2 / tails) - 1))
    turn = np.exp(-1j * np.radians(90 - sources.pa_deg))[:, None]
    stretch = np.where(is_large & ~sources.has_core, _STRETCH_WITHOUT_CORE, 1)
    near = _student(offsets * turn, sigma * stretch, sigma / stretch, tails)
    from_centre = (offsets - tangent.offsets_of(sources.centre, sources.core)[:, None]) * turn
    along, across = (np.hypot(share * sources.size, sigma) for share in (_ALONG, _ACROSS))
    return (1 - _ELSEWHERE) * near + _ELSEWHERE * _student(from_centre, along, across, tails)


def _student(offsets: Complex, along: Real, across: Real, tails: Real) -> Real:
    along, across, tails = along[:, None], across[:, None], tails[:, None]
    squared = (offsets.real / along) ** 2 + (offsets.imag / across) ** 2
    return (1 + squared / tails) ** (-tails / 2 - 1) / (2 * np.pi * along * across)


def _candidates(
    sources: RadioSources, objects: Coordinates, cone_arcsec: float
) -> tuple[NDArray, ...]:
    """Find the best placed objects, the local density, and how many spare ones lie close."""
    south, north = (
        np.quantile(sources.core[:, 1], (0, 1)) + np.array([-1, 1]) * COVERED_ARCSEC / 3600
    )
    in_band = np.flatnonzero((objects[:, 1] >= south) & (objects[:, 1] <= north))
    tree = KDTree(unit_vectors(objects[in_band]), balanced_tree=False, compact_nodes=False)
    chords, near = tree.query(unit_vectors(sources.core), _NEIGHBOURS)
    # Where there are too few, the tree gives one past its last.
    arcsec, near = chords / ARCSEC, np.append(in_band, 0).astype(np.int32)[near]
    is_near = arcsec < min(cone_arcsec, COVERED_ARCSEC)
    radius = np.minimum(arcsec[:, -1], min(cone_arcsec, COVERED_ARCSEC)).clip(1)
    density = np.maximum(is_near.sum(axis=1) - 2, 1) / (np.pi * radius**2)
    offsets = tangent.offsets_of(objects[near.ravel()], sources.core.repeat(_NEIGHBOURS, axis=0))
    likelihood = np.where(is_near, host_density(sources, offsets.reshape(near.shape)), 0)
    best = np.argpartition(-likelihood, _CANDIDATES, axis=1)[:, :_CANDIDATES]
    kept = (np.take_along_axis(values, best, axis=1) for values in (near, likelihood.astype("f")))
    return *kept, density, (arcsec[:, 1:] < _CLOSE_ARCSEC).sum(axis=1), is_near[:, 0]


def _bands(magnitudes: Real) -> NDArray[np.int8]:
    """Number bands of magnitude that are finest among the brightest, with 0 for none."""
    known = np.isfinite(magnitudes)
    limits = np.quantile(magnitudes[known], _BRIGHT_TO_FAINT, overwrite_input=True)
    return known * sum((magnitudes >= limit for limit in limits), np.int8(1))


def _chances(ratios: Real, bands: NDArray, background: Real, is_covered: NDArray) -> Real:
    """Learn by turns which objects are hosts, and what hosts are like."""
    share, excess = _USUAL_SHARE, np.ones(len(background))
    for _ in range(_ROUNDS):
        chances = ratios * (share * excess)[bands]
        chances /= chances.sum(axis=1, keepdims=True) + 1 - share
        hosts = np.bincount(bands.ravel(), chances.ravel(), len(background))
        share = (hosts.sum() + _SHARE_WEIGHT * _USUAL_SHARE) / (is_covered.sum() + _SHARE_WEIGHT)
        expected = background.clip(1e-9) * (hosts.sum() + _MAGNITUDE_WEIGHT)
        excess = (hosts + _MAGNITUDE_WEIGHT * background) / expected
    return chances
