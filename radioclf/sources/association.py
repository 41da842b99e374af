"""Which islands make one source.

Two parts are joined if each is the other's likeliest partner, and that is more likely than not.
The question is then asked again of what they make, since a lobe wants a partner and a double does
not.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from radioclf.sources.components import Components
from radioclf.sources.finder import Finder
from radioclf.sources.odds import OddsRule
from radioclf.sources.pairs import Pairs
from radioclf.sources.ragged import Indices, Real

_MINOR, _PLAIN_SIGMA = 0.15, 7


class Round(NamedTuple):
    """`group` gives each of the pairs' parts its number in the next round."""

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
    real, group, doubt = _joined(islands[is_real], finder)
    sources, source_of = Components.stack(real, islands[~is_real]), np.empty(len(islands), np.intp)
    source_of[is_real], source_of[~is_real] = group, np.arange(len(real), len(sources))
    order = sources.image.argsort(kind="stable")
    doubt = np.pad(doubt, (0, len(sources) - len(real)))
    return sources[order], order.argsort()[source_of], doubt[order]


def _joined(islands: Components, finder: Finder) -> tuple[Components, Indices, Real]:
    group, doubt = np.arange(len(islands)), np.zeros(len(islands))
    for step in rounds(islands, OddsRule.load(finder.association_rule), finder):
        pairs, chance = step.pairs, step.probability
        first, second = pairs.parts[pairs.first], pairs.parts[pairs.second]
        # A faint patch matters to a bright source only if it lies far out, and changes its size.
        matters = (second.flux > _MINOR * first.flux) | (
            (abs(second.middle - first.middle) > first.length) & (second.peak_sigma > _PLAIN_SIGMA)
        )
        matters &= second.flux > finder.minor_share * first.flux
        np.maximum.at(doubt, pairs.first[step.joins], ((1 - chance) * matters)[step.joins])
        doubt[pairs.second[step.joins]] *= matters[step.joins]
        is_final = ~np.isin(first.image, first.image[step.joins])
        np.maximum.at(doubt, pairs.first, chance * matters * is_final)
        np.maximum.at(doubt, pairs.second, chance * is_final)
        joined = np.zeros(step.group.max(initial=-1) + 1)
        np.maximum.at(joined, step.group, doubt)
        group, doubt = step.group[group], joined
    return step.pairs.parts, group, doubt


def rounds(parts: Components, rule: OddsRule, finder: Finder) -> Iterator[Round]:
    """An image takes part until a round joins nothing in it."""
    unsettled = parts.image
    while True:
        pairs = Pairs.among(
            parts, np.flatnonzero(np.isin(parts.image, unsettled)), finder.reach_arcsec
        )
        probability = (
            rule.probability(pairs.features(), pairs.chance) if len(pairs) else np.empty(0)
        )
        # Artefacts too come in crowds, so the odds count only as far as both parts are real.
        probability *= parts.reliability[pairs.first] * parts.reliability[pairs.second]
        probability[pairs.may_be_stripes()] = 0
        ranked = np.argsort(-probability, kind="stable")[
            : np.count_nonzero(probability > finder.min_association)
        ]
        ends = np.column_stack([pairs.first[ranked], pairs.second[ranked]])
        favourite = np.full(len(parts), len(ranked))
        np.minimum.at(favourite, ends, np.arange(len(ranked))[:, None])
        joins = ranked[(favourite[ends] == np.arange(len(ranked))[:, None]).all(axis=1)]
        leader = np.arange(len(parts))
        leader[pairs.second[joins]] = pairs.first[joins]
        group = np.unique(leader, return_inverse=True)[1]
        yield Round(pairs, probability, joins, group)
        if not len(joins):
            return
        parts, unsettled = parts.joined(group), parts.image[pairs.first[joins]]
