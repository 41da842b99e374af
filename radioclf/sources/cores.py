"""Where each source's host galaxy should lie.

The candidates are the source's peaks, the sharpest faint peak between its ends, its centre, the
centre of its outline, the midpoints of its ridge line and of its ends, and its flux centroid. A
fitted rule gives each its chance of lying within `NEAR_ARCSEC` of the host. All that it sees is
relative to the source, so it cannot know where an image is centred.
"""

from typing import NamedTuple

import numpy as np

from radioclf.source_table import SourceTable
from radioclf.sources.hulls import DIRECTIONS
from radioclf.sources.odds import Features, OddsRule
from radioclf.sources.peaks import interpolated
from radioclf.sources.ragged import Complex, Indices, Ragged, Real
from radioclf.sources.ridges import NODES
from radioclf.sources.segments import Segments

RULE = "cores-1"
NEAR_ARCSEC = 3.0
FROM_ARCSEC = 6.0
"""A smaller source is all core."""
ERROR_PER_SCALE = 1.46
"""Within a scale s, the share of hosts nearer than r is r^2 / (r^2 + s^2): 68% at so many s."""

_PEAK_KINDS = ("peak", "faint_peak")
_MIDDLE_KINDS = ("centre", "middle", "ridge", "ends", "flux")
_MOST_PEAKS = 10
_RING = np.exp(2j * np.pi * np.arange(8) / 8)
# A faint core is looked for so many steps from the middle, and compared with what lies a beam away.
_FAINT_REACH = 6
_BEAM_STEPS = 3
_STEPS = np.arange(-_FAINT_REACH - _BEAM_STEPS, _FAINT_REACH + _BEAM_STEPS + 1)
_SEARCHED = np.add.outer(_STEPS, 1j * _STEPS).ravel()
_ASTROMETRY_ARCSEC = 0.4
_LEAST_ERROR_ARCSEC = 1.3
# A core is seen if it stands so far above the ring round it, and is more likely the host than not.
_CORE_SIGMA = 4.0
_CORE_SHARE = 0.3
# Too few galaxies have such a core off their middle for the rule to learn that it is the host.
_INNER_SHARE = 0.25
_PLAINLY_LONE = 0.7
_LONE_CHANCE = 0.7


class Candidates(NamedTuple):
    """One source's after another's. `base` is the brightness one beam away from each."""

    each: Ragged
    xy: Complex
    is_core: np.ndarray
    base: Real
    features: Features


class Cores(NamedTuple):
    """The pixel, its 68% radius in arcseconds, and the core's own brightness: NaN if not seen."""

    xy: Complex
    error_arcsec: Real
    brightness: Real


def find_cores(sources: SourceTable, segments: Segments) -> Cores:
    """A source that is too small to show more has its core at its centre."""
    survey = segments.survey
    size = sources.extent_arcsec
    from_noise = 0.7 * survey.beam_arcsec * segments.rms / segments.peak
    error = np.sqrt(_ASTROMETRY_ARCSEC**2 + from_noise**2 + (0.25 * size) ** 2)
    cores = Cores(segments.centre.copy(), error, np.full(len(size), np.nan))
    if not len(large := np.flatnonzero(size >= FROM_ARCSEC * survey.beam_ratio)):
        return cores
    found = candidates(sources, segments, large)
    chance = OddsRule.load(RULE).probability(found.features, 2)
    is_plainly_lone = found.features["lone"] > _PLAINLY_LONE
    chance[is_plainly_lone] = np.maximum(chance[is_plainly_lone], _LONE_CHANCE)
    best = found.each.argmax(chance)
    scale = NEAR_ARCSEC * survey.beam_ratio * np.sqrt(1 / chance[best] - 1)
    # A middle that falls on a lone point means that point.
    apart = abs(found.xy - found.each.spread(found.xy[best])) * survey.pixel_arcsec
    is_under = (found.features["lone"] > 0.5) & (apart < NEAR_ARCSEC * survey.beam_ratio)
    best_under = found.each.argmax(np.where(is_under, chance, 0))
    best = np.where(found.each.max(is_under), best_under, best)
    cores.xy[large] = found.xy[best]
    cores.error_arcsec[large] = np.hypot(ERROR_PER_SCALE * scale, _LEAST_ERROR_ARCSEC)
    is_seen = found.is_core[best] & (scale < NEAR_ARCSEC * survey.beam_ratio) | is_under[best]
    seen = large[is_seen]
    best = best[is_seen]
    above_base = segments.around(seen, found.xy[best]) - found.base[best, None, None]
    cores.brightness[seen] = interpolated(
        above_base, survey.beam.minor_arcsec / survey.pixel_arcsec
    )
    return cores


def candidates(sources: SourceTable, segments: Segments, some: Indices) -> Candidates:
    survey = segments.survey
    centre = segments.centre[some]
    beam = 3 * survey.oversampling
    arcsec = survey.pixel_arcsec / survey.beam_ratio
    # It often lies just between pixels, where a product's last bit, which depends on the size of
    # the batch, would choose between them.
    middle = (segments.hull[some] @ DIRECTIONS * (2 / len(DIRECTIONS))).round(6)
    on_ridge = sources.ridge[some, NODES // 2]
    on_ridge = np.where(np.isnan(on_ridge), (centre + middle) / 2, on_ridge)
    length = sources.size_arcsec[some] / survey.pixel_arcsec
    by_source, peaks = segments.peaks(_MOST_PEAKS)
    faint = _faint_peaks(segments, some, (centre + middle) / 2, length)
    by_flux = segments.body.each.mean(segments.body.xy, segments.body.brightness)[some]
    middles = centre, middle, on_ridge, sources.between_ends[some], by_flux
    peaks = by_source.padded(peaks, _MOST_PEAKS)[some]
    faint[(abs(peaks - faint[:, None]) < beam / 2).any(axis=1)] = np.nan
    xy = np.column_stack([peaks, faint, *middles])
    owner, slot = np.nonzero(np.isfinite(xy))
    each = Ragged.of(owner)
    xy = xy[owner, slot]
    kind = np.maximum(slot - (_MOST_PEAKS - 1), 0)  # All the peaks' slots are of the first kind.

    source = some[owner]
    sigmas = (
        segments.read(source, xy[:, None] + beam * np.append(0, _RING)) / segments.rms[source, None]
    )
    sigmas = np.nan_to_num(sigmas)
    height = sigmas[:, 0]
    ring = sigmas[:, 1:]
    base = np.median(ring, axis=1)
    top = np.maximum(height, 3)
    turn = segments.longest[source].conj()
    length = length[owner]
    offset = (xy - middle[owner]) * turn / length
    lopsided = (by_flux - middle)[owner] * turn / length
    is_peak = kind < len(_PEAK_KINDS)
    centrality = np.exp(-(abs(offset / 0.2) ** 2))
    core_like = np.where(is_peak, np.arcsinh(np.maximum(height - base, 0) / 3) * centrality, 0)
    is_core = is_peak & (height - base > np.maximum(_CORE_SIGMA, _CORE_SHARE * height))
    # A point that stands alone between the lobes is the core, however unequal their arms.
    stands_out = (1 - ring.max(axis=1) / top).clip(0, 1)
    lone = np.where(is_core & (abs(offset.real) < _INNER_SHARE), stands_out, 0)
    one_side, other_side = np.split(ring, 2, axis=1)
    kinds = (*_PEAK_KINDS, *_MIDDLE_KINDS)
    features = {
        **{f"is_{name}": (kind == number).astype(float) for number, name in enumerate(kinds)},
        "is_brightest": (slot == 0).astype(float),
        "length": np.log(length * arcsec),
        "along": abs(offset.real),
        "across": abs(offset.imag),
        "towards_flux": 10 * offset.real * lopsided.real,
        "lopsided": abs(lopsided),
        **{
            f"from_{name}": np.arcsinh(abs(xy - place[owner]) * arcsec / NEAR_ARCSEC)
            for name, place in zip(_MIDDLE_KINDS, middles, strict=True)
        },
        "height": np.arcsinh(height / 3),
        "relative_height": height * (segments.rms / segments.peak)[source],
        "sharpness": np.arcsinh((height - base) / 3),
        "base": base / top,
        "highest_beside": np.arcsinh(ring.max(axis=1) / top),
        "between": np.arcsinh(np.minimum(one_side, other_side).max(axis=1) / top),
        "core_like": core_like,
        "best_core_like": each.max(core_like)[owner],
        "lone": lone,
        "best_lone": each.max(lone)[owner],
        "peaks": np.log(by_source.counts[source]),
        "axis_ratio": np.nan_to_num(sources.axis_ratio[source], nan=1),
        "fr_ratio": np.nan_to_num(sources.fr_ratio[source], nan=0.5),
        "bend": np.nan_to_num(sources.bend_deg[source]) / 90,
    }
    return Candidates(each, xy, is_core, base * segments.rms[source], features)


def _faint_peaks(segments: Segments, some: Indices, middle: Complex, length: Real) -> Complex:
    """Find a core that may be too faint to be an island, or to show beside the hot spots."""
    step = max(round(segments.survey.oversampling), 1)
    places = np.round(middle)[:, None] + step * _SEARCHED
    square = (len(some), len(_STEPS), len(_STEPS))
    patch = np.nan_to_num(segments.read(some, places)).reshape(square)
    inner = slice(_BEAM_STEPS, -_BEAM_STEPS)
    before = slice(None, -2 * _BEAM_STEPS)
    after = slice(2 * _BEAM_STEPS, None)
    beside = patch[:, before, inner] + patch[:, after, inner]
    beside = beside + patch[:, inner, before] + patch[:, inner, after]
    places = places.reshape(square)[:, inner, inner].reshape(len(some), -1)
    sharpness = (patch[:, inner, inner] - np.maximum(beside, 0) / 4).reshape(len(some), -1)
    nearness = np.exp(-(abs((places - middle[:, None]) / (0.15 * length[:, None] + 1)) ** 2))
    merit = np.arcsinh(sharpness / segments.rms[some, None]) * nearness
    return places[np.arange(len(some)), merit.argmax(axis=1)]
