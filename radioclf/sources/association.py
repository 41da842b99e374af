"""Which islands make one source.

Two parts are joined if each is the other's likeliest partner, and that is more likely than not.
The question is then asked again of what they make, since a lobe wants a partner and a double does
not.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radioclf.sources.components import Components
from radioclf.sources.finder import Finder
from radioclf.sources.odds import OddsRule
from radioclf.sources.pairs import Pairs
from radioclf.sources.ragged import Indices, Real

# A part with under this share of its partner's flux hardly changes the source...
_MINOR_SHARE = 0.15
# ...unless it lies far out and stands so high above the noise, and thus changes its size.
_PLAIN_SIGMA = 7


class Round(NamedTuple):
    """`joins` are indices of the `pairs`. `group` gives each part its number in the next round."""

    pairs: Pairs
    probability: Real
    joins: Indices
    group: Indices


def associate(islands: Components, finder: Finder) -> tuple[Components, Indices, Real]:
    """Gather the real islands into sources. Each artefact stays one of its own.

    Returns the sources, image by image, each island's source, and the chance that each source has
    the wrong components.
    """
    is_real = islands.reliability > finder.min_reliability
    real, source_of_real, doubt_of_real = _joined(islands[is_real], finder)
    sources = Components.stack(real, islands[~is_real])
    source_of = np.empty(len(islands), np.intp)
    source_of[is_real] = source_of_real
    source_of[~is_real] = np.arange(len(real), len(sources))
    doubt = np.zeros(len(sources))
    doubt[: len(real)] = doubt_of_real
    by_image = sources.image.argsort(kind="stable")
    return sources[by_image], by_image.argsort()[source_of], doubt[by_image]


def _joined(islands: Components, finder: Finder) -> tuple[Components, Indices, Real]:
    source_of = np.arange(len(islands))
    doubt = np.zeros(len(islands))
    for step in rounds(islands, OddsRule.load(finder.association_rule), finder):
        doubt = _doubt_after(step, doubt, finder)
        source_of = step.group[source_of]
    return step.pairs.parts, source_of, doubt


def _doubt_after(step: Round, before: Real, finder: Finder) -> Real:
    """Carry the parts' doubt through a round, to the groups that it makes.

    A source's doubt is the chance that its closest call was wrong. With p a pair's probability::

        doubt = max(1 - p of each join that made it,  p of each join that it was refused)

    A call counts for the brighter part only if the fainter one matters to it.
    """
    pairs = step.pairs
    matters = _matters(pairs, finder)
    doubt = before.copy()

    made = step.joins[matters[step.joins]]
    np.maximum.at(doubt, pairs.first[made], 1 - step.probability[made])
    # Nor does a part that does not matter bring its own close calls with it.
    trivial = step.joins[~matters[step.joins]]
    doubt[pairs.second[trivial]] = 0

    # A pair is refused for good once nothing more is joined in its image.
    image = pairs.parts.image[pairs.first]
    is_refused = ~np.isin(image, image[step.joins])
    np.maximum.at(doubt, pairs.second[is_refused], step.probability[is_refused])
    is_missed = is_refused & matters
    np.maximum.at(doubt, pairs.first[is_missed], step.probability[is_missed])

    of_groups = np.zeros(step.group.max(initial=-1) + 1)
    np.maximum.at(of_groups, step.group, doubt)
    return of_groups


def _matters(pairs: Pairs, finder: Finder) -> NDArray[np.bool_]:
    """Tell whether the fainter part of each pair would change the brighter one's flux or size."""
    bright = pairs.parts[pairs.first]
    faint = pairs.parts[pairs.second]
    adds_flux = faint.flux > _MINOR_SHARE * bright.flux
    is_far_out = abs(faint.middle - bright.middle) > bright.length
    adds_length = is_far_out & (faint.peak_sigma > _PLAIN_SIGMA)
    is_in_shape = faint.flux > finder.minor_share * bright.flux
    return is_in_shape & (adds_flux | adds_length)


def rounds(parts: Components, rule: OddsRule, finder: Finder) -> Iterator[Round]:
    """An image takes part until a round joins nothing in it."""
    unsettled_images = parts.image
    while True:
        in_play = np.flatnonzero(np.isin(parts.image, unsettled_images))
        pairs = Pairs.among(parts, in_play, finder.reach_arcsec)
        probability = _probabilities(pairs, rule)
        joins = _mutual_favourites(pairs, probability, finder.min_association)
        leader = np.arange(len(parts))
        leader[pairs.second[joins]] = pairs.first[joins]
        _, group = np.unique(leader, return_inverse=True)
        yield Round(pairs, probability, joins, group)
        if not len(joins):
            return
        unsettled_images = parts.image[pairs.first[joins]]
        parts = parts.joined(group)


def _probabilities(pairs: Pairs, rule: OddsRule) -> Real:
    """That each pair is one source."""
    if not len(pairs):
        return np.empty(0)
    probability = rule.probability(pairs.features(), pairs.chance)
    # Artefacts too come in crowds, so the odds count only as far as both parts are real.
    reliability = pairs.parts.reliability
    probability *= reliability[pairs.first] * reliability[pairs.second]
    probability[pairs.may_be_stripes()] = 0
    return probability


def _mutual_favourites(pairs: Pairs, probability: Real, least: float) -> Indices:
    """List the pairs over the `least` probability that are the likeliest of both their parts."""
    likely = np.count_nonzero(probability > least)
    ranked = np.argsort(-probability, kind="stable")[:likely]
    ends = np.column_stack([pairs.first[ranked], pairs.second[ranked]])
    rank = np.arange(likely)[:, None]
    best_rank = np.full(len(pairs.parts), likely)
    np.minimum.at(best_rank, ends, rank)
    return ranked[(best_rank[ends] == rank).all(axis=1)]
