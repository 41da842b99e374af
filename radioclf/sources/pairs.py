"""The pairs of parts that might be one source, and what is known about each."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from radioclf.sources.background import EDGE_SIGMA
from radioclf.sources.components import Components
from radioclf.sources.hulls import DIRECTIONS, opposite
from radioclf.sources.neighbours import side_by_side, within
from radioclf.sources.odds import Features
from radioclf.sources.ragged import Complex, Indices, Real
from radioclf.sources.segments import DYNAMIC_RANGE

MAX_SEPARATION_ARCSEC = 420.0

# FIRST has about 90 sources a square degree above 1 mJy, and S**_COUNT_SLOPE times fewer above S.
_DENSITY = 90 / 3600**2
_COUNT_SLOPE = 0.7
# A neighbour that chance would bring this often is not worth asking about.
_MOST_EXPECTED = 0.5
_NEIGHBOURS = 10
_BESIDE_ARCSEC = 15.0
# How unlike the two arms of a radio galaxy tend to be: in radians, and in ratios' logarithms.
_ARM_ANGLE = 0.3
_ARM_LENGTH = 0.6
_ARM_FLUX = 1.3


@dataclass(frozen=True)
class Pairs:
    """Indices of `parts`, with the one of more flux as `first`."""

    parts: Components
    first: Indices
    second: Indices

    @classmethod
    def among(
        cls, parts: Components, some: Indices | None = None, reach: float = MAX_SEPARATION_ARCSEC
    ) -> Self:
        """Each part, or each of `some`, with the few others that are least likely to be chance."""
        some = np.arange(len(parts)) if some is None else some
        one, other = _within_reach(parts, some, reach)
        is_brighter = parts.flux[one] >= parts.flux[other]
        first = np.where(is_brighter, one, other)
        second = np.where(is_brighter, other, one)
        expected = _expected(np.abs(parts.centre[first] - parts.centre[second]), parts.flux[second])
        order = expected.argsort(kind="stable")[: np.count_nonzero(expected < _MOST_EXPECTED)]
        first = first[order]
        second = second[order]
        kept = (_ranks(np.column_stack([first, second])) < _NEIGHBOURS).all(axis=1)
        return cls(parts, first[kept], second[kept])

    def __len__(self) -> int:
        return len(self.first)

    @property
    def chance(self) -> Real:
        """How many times likelier each is to be chance than the pairs that the rule knows."""
        apart = abs(self.parts.centre[self.first] - self.parts.centre[self.second])
        # A crowd has more chance pairs, and still more chance triples. Giants are rare.
        crowding = self.parts.crowding[self.first] ** 1.5
        return crowding * np.maximum(apart / MAX_SEPARATION_ARCSEC, 1) ** 6

    def may_be_stripes(self) -> NDArray[np.bool_]:
        """A bright source's stripes reach far, so a much fainter part must lie right beside it."""
        is_faint = self.parts.flux[self.first] > DYNAMIC_RANGE * self.parts.flux[self.second]
        return is_faint & (self._gap > _BESIDE_ARCSEC)

    def features(self) -> Features:
        first = self.parts[self.first]
        second = self.parts[self.second]
        step = second.middle - first.middle
        toward = np.exp(1j * np.angle(step))
        beyond_first, beyond_second, between = self._triples()
        return {
            "separation": np.log(abs(step) + 3),
            "gap": np.arcsinh(self._gap / 8),
            "relative_gap": np.arcsinh(4 * self._gap / (first.length + second.length)),
            "contrast": np.log(first.flux / second.flux),
            "peak_contrast": np.log(first.peak / second.peak),
            "core_between": between,
            "both_resolved": np.log(np.minimum(first.flux / first.peak, second.flux / second.peak)),
            "first_mirrored": _mirrored(first, second),
            "second_mirrored": _mirrored(second, first),
            **_described("first", first, toward, beyond_first),
            **_described("second", second, -toward, beyond_second),
        }

    @cached_property
    def _gap(self) -> Real:
        """Between their hulls, and negative where those overlap."""
        return (-opposite(self.parts.hull[self.second]) - self.parts.hull[self.first]).max(axis=1)

    def _triples(self) -> tuple[Real, Real, Real]:
        """Score how well a third part completes a core and two lobes.

        For each pair: with `first` as the core, with `second` as the core, and with the third.
        """
        ends = np.column_stack([self.first, self.second])
        slots = _ranks(ends)
        partners = np.full((len(self.parts), slots.max(initial=0) + 1), -1)
        partners[ends, slots] = ends[:, ::-1]
        fit = _fit_as_core(self.parts, partners)
        first_as_core, second_as_core = fit.max(axis=2)[ends, slots].T

        # A core is a partner of both lobes: look for `second` beside each partner of `first`.
        cores = partners[self.first]
        is_first, is_second = (partners[cores] == end[:, None, None] for end in ends.T)
        flanked = fit[cores, is_first.argmax(axis=2), is_second.argmax(axis=2)]
        has_both = is_second.any(axis=2) & (cores >= 0)
        return first_as_core, second_as_core, np.where(has_both, flanked, 0).max(axis=1)


def _fit_as_core(parts: Components, partners: Indices) -> Real:
    """Score from 0 to 1 how opposite and alike every two of each part's `partners` are.

    `partners` has a row for each part, filled up with -1. The result is by part and two slots.
    """
    core, one, other = np.nonzero((partners[:, :, None] >= 0) & (partners[:, None] >= 0))
    arms = parts.centre[partners] - parts.centre[:, None]
    with np.errstate(invalid="ignore", divide="ignore"):
        angle, length, flux = (
            values[core, one] - values[core, other]
            for values in (np.angle(arms), np.log(abs(arms)), np.log(parts.flux)[partners])
        )
        misfit = (
            ((np.pi - abs(angle)) / _ARM_ANGLE) ** 2
            + (length / _ARM_LENGTH) ** 2
            + (flux / _ARM_FLUX) ** 2
        )
    fit = np.zeros((*partners.shape, partners.shape[1]))
    fit[core, one, other] = np.fmax(np.exp(-misfit / 2), 0)
    return fit


def _mirrored(parts: Components, others: Components) -> Real:
    """Score from 0 to 1 how well each is a core with one lobe, and the other the missing lobe."""
    outwards = np.exp(1j * np.angle(parts.middle - parts.centre))
    inner_end = np.abs(np.angle(outwards[:, None] / DIRECTIONS)).argmin(axis=1)
    reach = parts.hull[np.arange(len(parts)), inner_end] - (parts.centre * outwards.conj()).real
    ratio = (others.centre - parts.centre - reach * outwards) / ((reach + 1e-6) * outwards)
    misfit = (np.angle(ratio) / (2 * _ARM_ANGLE)) ** 2 + (np.log(abs(ratio)) / _ARM_LENGTH) ** 2
    lopsidedness = np.minimum(6 * abs(parts.middle - parts.centre) / parts.length, 1)
    return np.exp(-misfit / 2) * lopsidedness


def _described(role: str, parts: Components, toward: Complex, beyond: Real) -> Features:
    features = {
        "flux": np.log(parts.flux),
        "significance": np.log(parts.peak_sigma),
        # 0 for a point, which has this share of its flux within an island's edge.
        "resolved": np.log(
            parts.flux / parts.peak / (1 - 0.9 * np.minimum(EDGE_SIGMA / parts.peak_sigma, 1))
        ),
        "width": np.log(parts.spread - abs(parts.stretch) + 1),
        "length": np.log(parts.length),
        "islands": np.log(parts.islands),
        # Near 1 for a double, which is whole, and less for a lobe.
        "hollow": 2 * np.sqrt(parts.spread) / parts.length,
        "points_at_other": (parts.stretch * toward.conj() ** 2).real / parts.spread,
        "elongation": abs(parts.stretch) / parts.spread,
        # A hot spot lies on the side away from the other lobe.
        "peak_behind": ((parts.middle - parts.peak_xy) * toward.conj()).real / parts.length,
        "lobe_beyond": beyond,
        # So does the flux of a lobe that has been joined to its core.
        "flux_behind": ((parts.middle - parts.centre) * toward.conj()).real / parts.length,
    }
    return {f"{role}_{name}": values for name, values in features.items()}


def _expected(separation: Real, mjy: Real) -> Real:
    """How many unrelated sources so bright lie so near, on average."""
    return np.pi * separation**2 * _DENSITY * mjy**-_COUNT_SLOPE


def _within_reach(parts: Components, some: Indices, reach: float) -> Indices:
    """Find the near pairs, as (2, pairs). In a crowd, chance brings a neighbour much nearer."""
    xy = side_by_side(parts.centre, parts.image)
    pairs = [np.empty((2, 0), np.intp)]
    for crowding in np.unique(parts.crowding[some]):
        alike = some[parts.crowding[some] == crowding]
        ends = alike[np.array(within(xy[alike], xy[alike], reach / crowding**0.5))]
        pairs.append(ends[:, ends[0] < ends[1]])
    return np.hstack(pairs)


def _ranks(values: NDArray[np.intp]) -> NDArray[np.intp]:
    """How often each value has occurred before, row by row."""
    order = values.argsort(axis=None, kind="stable")
    ordered = values.ravel()[order]
    ranks = np.empty(values.size, np.intp)
    ranks[order] = np.arange(values.size) - ordered.searchsorted(ordered)
    return ranks.reshape(values.shape)
