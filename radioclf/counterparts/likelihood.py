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
from radioclf.system.threads import batched

COVERED_ARCSEC = 300.0

_SOURCES_AT_ONCE = 20_000
# So many give the local density. More are weighed where those do not reach the source's ends.
_NEIGHBOURS = 32
_MOST_NEIGHBOURS = 1024
_REACH_ERRORS = 3
# An object that cannot have this chance, however bright hosts prove to be, is dropped.
_NEGLIGIBLE_CHANCE = 1e-4
_OPTICAL_ARCSEC = 0.3
_CLOSE_ARCSEC = 15.0
# Student's degrees of freedom, for the offsets from a small source and from an extended one.
_SMALL_TAILS = 8.0
_HEAVY_TAILS = 2.0
# The share of hosts that owe nothing to the core, and their scatter as shares of the size.
_ELSEWHERE = 0.2
_ALONG = 0.2
_ACROSS = 0.04
_STRETCH_WITHOUT_CORE = 1.4
# What is assumed before there are matches to learn from, and how many sources that is worth.
_USUAL_SHARE = 0.7
_SHARE_WEIGHT = 3
_MAGNITUDE_WEIGHT = 20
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

    def take(self, which: Indices | slice) -> "RadioSources":
        return RadioSources._make(column[which] for column in self)


class Objects(NamedTuple):
    """One may have no position. The `redshifts` only choose among the repeats of an object."""

    coordinates: Coordinates
    magnitudes: Real | None = None
    redshifts: Real | None = None


class Matches(NamedTuple):
    """For each source: its two likeliest objects or -1, their chances, and that of no host."""

    objects: Indices
    chances: Real
    no_host: Real
    is_covered: NDArray[np.bool_]


class _Pairs(NamedTuple):
    """Objects that may be a source's host, each with the density of hosts at its place."""

    source: Indices
    candidate: Indices
    likelihood: Real


class _Surroundings(NamedTuple):
    """For each source: objects in a square arcsecond, and how many spare ones lie close."""

    density: Real
    close: Indices
    is_covered: NDArray[np.bool_]


def match(sources: RadioSources, objects: Objects, cone_arcsec: float = np.inf) -> Matches:
    """The catalogue may hold only what lies within `cone_arcsec` of the cores.

    The sources are best in order of Dec.
    """
    count = len(sources.core)
    bands = _bands(objects)
    background = np.bincount(bands) / len(bands)
    found_pairs = []
    found_surroundings = []
    for start in range(0, count, _SOURCES_AT_ONCE):
        some = sources.take(slice(start, start + _SOURCES_AT_ONCE))
        pairs, around = _Strip(objects, some.core, cone_arcsec).candidates(some)
        rarity = 1 / background[bands[pairs.candidate]]
        best_case = rarity * pairs.likelihood / around.density[pairs.source]
        pairs = _Pairs._make(column[best_case > _NEGLIGIBLE_CHANCE] for column in pairs)
        found_pairs.append(pairs._replace(source=pairs.source + start))
        found_surroundings.append(around)
    pairs = _Pairs._make(map(np.concatenate, zip(*found_pairs, strict=True)))
    around = _Surroundings._make(map(np.concatenate, zip(*found_surroundings, strict=True)))

    # A catalogue that was cut out round the sources is denser there than its neighbours tell.
    covered = max(around.is_covered.sum(), 1)
    least_density = around.close[around.is_covered].sum() / covered / (np.pi * _CLOSE_ARCSEC**2)
    ratios = pairs.likelihood / np.maximum(around.density, least_density)[pairs.source]
    chances = _chances(pairs.source, ratios, bands[pairs.candidate], background, around.is_covered)

    order = np.lexsort((-chances, pairs.source))
    source = pairs.source[order]
    place = np.arange(len(order)) - source.searchsorted(source)
    top = place < 2
    likeliest = np.full((count, 2), -1)
    their_chances = np.zeros((count, 2))
    likeliest[source[top], place[top]] = pairs.candidate[order[top]]
    their_chances[source[top], place[top]] = chances[order[top]]
    no_host = 1 - np.bincount(pairs.source, chances, count).astype(float)
    return Matches(likeliest, their_chances, no_host, around.is_covered)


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
    tails = tails[:, None]
    squared = (offsets.real / along[:, None]) ** 2 + (offsets.imag / across[:, None]) ** 2
    return (1 + squared / tails) ** (-tails / 2 - 1) / (2 * np.pi * along * across)[:, None]


class _Strip:
    """The objects in the range of Dec of some cores, each once however often it is listed."""

    def __init__(self, objects: Objects, cores: Coordinates, cone_arcsec: float) -> None:
        self._coordinates = objects.coordinates
        self._widest = min(cone_arcsec, COVERED_ARCSEC)
        dec = objects.coordinates[:, 1]
        margin = COVERED_ARCSEC / 3600
        is_inside = (dec >= cores[:, 1].min() - margin) & (dec <= cores[:, 1].max() + margin)
        self._index(np.flatnonzero(is_inside))
        repeats = self._tree.query_pairs(_OPTICAL_ARCSEC * ARCSEC, output_type="ndarray")
        if len(repeats):
            self._index(np.setdiff1d(self._members, _poorer(objects, *self._members[repeats.T])))

    def _index(self, members: Indices) -> None:
        self._members = members
        vectors = unit_vectors(self._coordinates[members])
        self._tree = KDTree(vectors, balanced_tree=False, compact_nodes=False)

    def candidates(self, sources: RadioSources) -> tuple[_Pairs, _Surroundings]:
        arcsec, pairs = self._nearest(sources, np.arange(len(sources.core)), _NEIGHBOURS)
        is_near = arcsec < self._widest
        radius = np.clip(arcsec[:, -1], 1, self._widest)
        around = _Surroundings(
            # Neither the host nor the object that sets the radius is a sample of the field.
            density=np.maximum(is_near.sum(axis=1) - 2, 1) / (np.pi * radius**2),
            close=(arcsec[:, 1:] < _CLOSE_ARCSEC).sum(axis=1),
            is_covered=is_near[:, 0],
        )
        reach = np.minimum(sources.size / 2 + _REACH_ERRORS * sources.error, self._widest)
        is_crowded = arcsec[:, -1] < reach
        parts = [_Pairs._make(column[~is_crowded[pairs.source]] for column in pairs)]
        for some in batched(np.flatnonzero(is_crowded).tolist(), _SOURCES_AT_ONCE // _NEIGHBOURS):
            _, more = self._nearest(sources, np.array(some), _MOST_NEIGHBOURS)
            parts.append(more)
        return _Pairs._make(map(np.concatenate, zip(*parts, strict=True))), around

    def _nearest(self, sources: RadioSources, which: Indices, count: int) -> tuple[Real, _Pairs]:
        """Give the arcseconds to so many objects round some sources, and pair those in range."""
        some = sources.take(which)
        chords, near = self._tree.query(unit_vectors(some.core), count)
        # Where there are too few, the tree gives one past its last.
        near = np.append(self._members, 0)[near]
        offsets = tangent.offsets_of(
            self._coordinates[near.ravel()], some.core.repeat(count, axis=0)
        )
        likelihood = host_density(some, offsets.reshape(near.shape))
        arcsec = chords / ARCSEC
        is_near = arcsec < self._widest
        source, _ = np.nonzero(is_near)
        return arcsec, _Pairs(which[source], near[is_near], likelihood[is_near])


def _poorer(objects: Objects, earlier: Indices, later: Indices) -> Indices:
    """Of each pair of rows on one object, choose the one that tells less, or else the later."""

    def facts(rows: Indices) -> NDArray[np.intp]:
        known = np.zeros(len(rows), np.intp)
        if objects.redshifts is not None:
            known[objects.redshifts[rows] > 0] += 2
        if objects.magnitudes is not None:
            known[np.isfinite(objects.magnitudes[rows])] += 1
        return known

    return np.where(facts(later) > facts(earlier), earlier, later)


def _bands(objects: Objects) -> NDArray[np.int8]:
    """Number bands of magnitude that are finest among the brightest, with 0 for none."""
    bands = np.zeros(len(objects.coordinates), np.int8)
    if objects.magnitudes is not None:
        is_known = np.isfinite(objects.magnitudes)
        known = objects.magnitudes[is_known]
        bands[is_known] = 1 + np.digitize(known, np.quantile(known, _BRIGHT_TO_FAINT))
    return bands


def _chances(
    source: Indices, ratios: Real, bands: NDArray, background: Real, is_covered: NDArray
) -> Real:
    """Expectation maximisation: which objects are hosts, and what hosts are like."""
    share = _USUAL_SHARE
    excess = np.ones(len(background))
    for _ in range(_ROUNDS):
        chances = ratios * (share * excess)[bands]
        chances /= (np.bincount(source, chances, len(is_covered)) + 1 - share)[source]
        hosts = np.bincount(bands, chances, len(background))
        share = (hosts.sum() + _SHARE_WEIGHT * _USUAL_SHARE) / (is_covered.sum() + _SHARE_WEIGHT)
        expected = background.clip(1e-9) * (hosts.sum() + _MAGNITUDE_WEIGHT)
        excess = (hosts + _MAGNITUDE_WEIGHT * background) / expected
    return chances
