"""The bend of ``shape-1``: that of the two straight arms which best follow a source's ridge.

The source is summed up in a few knots. Every knot is tried as the corner, with every two others
as the ends of its arms.
"""

import numpy as np
from numpy.typing import NDArray

from radioclf.sources.ragged import Complex, Indices, Real
from radioclf.sources.ridges import Knots, knots_of
from radioclf.sources.segments import Segments

# Crumbs at a lobe's edge, and faint patches far out, do not say where an arm goes.
_LEAST_WEIGHT = 0.03
# With arms more unlike than this, the corner is within one lobe and not between the two.
_MOST_ARM_RATIO = 2.2
# The arms must run for this share of the source's length.
_LEAST_SPAN = 0.75
# Any lumpy source can be fitted a little better with a sharp corner: it must be fitted far better.
_GENTLE_DEG = 30
_SHARP_MISFIT = 0.6
# Of arms that fit alike the shorter win, or one might double back over the other.
_LENGTH_COST = 0.0005


def bends_deg(segments: Segments, sources: Indices) -> Real:
    """Measure some of the sources: 0 if straight, and NaN if nothing shows where it turns."""
    bends = np.full(len(segments), np.nan)
    if not len(sources):
        return bends
    knots = knots_of(segments, sources)
    is_kept = knots.weight > _LEAST_WEIGHT * knots.weight.max(axis=1, keepdims=True)
    counts = is_kept.sum(axis=1)
    for count in np.unique(counts[counts > 2]):
        alike = counts == count
        kept = Knots._make(one[is_kept & alike[:, None]].reshape(-1, count) for one in knots)
        bends[sources[alike]] = _best_angles(segments, sources[alike], kept)
    return bends


def _best_angles(segments: Segments, sources: Indices, knots: Knots) -> Real:
    """For sources with equally many knots."""
    arms = knots.xy[:, None] - knots.xy[..., None]  # By source, corner and end.
    lengths = abs(arms)
    misses = _misses(arms, knots.weight)
    source, corner, one_end, other_end = _plausible_arms(lengths, knots.on_ridge)
    one = (source, corner, one_end)
    other = (source, corner, other_end)
    angles = np.degrees(abs(np.angle(-arms[one] * arms[other].conj())))
    misfit = np.minimum(misses[one], misses[other]).sum(axis=1)
    straight_misfit = misses.sum(axis=3).min(axis=(1, 2))[source]

    # Two arms side by side in one wide lobe are no hairpin: that has empty sky between its ends.
    between_ends = (knots.xy[source, one_end] + knots.xy[source, other_end]) / 2
    is_open = ~segments.is_in_aperture(sources[source], between_ends) & (angles < 160)
    is_sharp = (misfit < _SHARP_MISFIT * straight_misfit) & ((angles < 90) | is_open)
    allowed = np.flatnonzero((angles < _GENTLE_DEG) | is_sharp)

    misfit += _LENGTH_COST * knots.weight.sum(axis=1)[source] * (lengths[one] + lengths[other]) ** 2
    best_first = allowed[np.lexsort((misfit[allowed], source[allowed]))]
    bent, best = np.unique(source[best_first], return_index=True)
    bends = np.full(len(sources), np.nan)
    bends[bent] = angles[best_first[best]]
    return bends


def _misses(arms: Complex, weight: Real) -> Real:
    """Weigh each knot's squared distance from each arm: by source, corner, end and knot."""
    lengths = abs(arms)
    weight = weight[:, None, None]
    along_arm = arms[:, :, None] * (arms.conj() / lengths.clip(1e-9))[..., None]
    past_its_ends = along_arm.real - along_arm.real.clip(0, lengths[..., None])
    from_corner = lengths[:, :, None] ** 2
    return np.where(lengths[..., None], past_its_ends**2 + along_arm.imag**2, from_corner) * weight


def _plausible_arms(lengths: NDArray, on_ridge: NDArray[np.bool_]) -> tuple[Indices, ...]:
    """List the pairs of arms that are alike and span the source, by source, corner and two ends."""
    one, other = np.triu_indices(lengths.shape[1], 1)
    shorter = np.minimum(lengths[..., one], lengths[..., other])
    longer = np.maximum(lengths[..., one], lengths[..., other])
    spans_it = shorter + longer > _LEAST_SPAN * lengths.max(axis=(1, 2))[:, None, None]
    ends_are_apart = lengths[:, one, other][:, None] > shorter / _MOST_ARM_RATIO
    are_alike = longer < _MOST_ARM_RATIO * shorter
    source, corner, pair = np.nonzero(on_ridge[..., None] & are_alike & spans_it & ends_are_apart)
    return source, corner, one[pair], other[pair]
