"""All the islands of a batch of images, at both resolutions, and how likely each is to be real."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from radioclf.sources.artefacts import island_features
from radioclf.sources.background import Sky
from radioclf.sources.components import Components
from radioclf.sources.diffuse import Diffuse
from radioclf.sources.finder import Finder
from radioclf.sources.islands import Islands, deblended
from radioclf.sources.odds import OddsRule
from radioclf.sources.ragged import Real

# A diffuse island that is likelier than this, and yet not real, may still be a lobe.
_LEAST_MARGINAL = 0.2


class Detections(NamedTuple):
    """`marginal` are the diffuse islands that narrowly fail to count as real."""

    islands: Islands
    components: Components
    marginal: Components

    @classmethod
    def of(cls, skies: Sequence[Sky], finder: Finder) -> Self:
        """Search at full resolution."""
        islands = Islands.find(skies)
        reliability = OddsRule.load(finder.artefact_rule).probability(island_features(islands))
        components = Components.of(islands, reliability)
        return cls(islands, components, components[:0])

    def deblended(self, finder: Finder) -> Self:
        """Split the islands of crowded images. Elsewhere, touching peaks are mostly one source."""
        crowded = np.flatnonzero(self.components.crowding > finder.deblends_from)
        if not len(crowded):
            return self
        islands, parent = deblended(self.islands, crowded)
        reliability = self.components.reliability[parent]
        return self._replace(islands=islands, components=Components.of(islands, reliability))

    def with_diffuse(self, finder: Finder) -> Self:
        """Search the smoothed images too."""
        if not (diffuse := Diffuse.find(self.islands.skies)):
            return self
        least = finder.min_reliability
        features = diffuse.features(self.components[self.components.reliability > least])
        chance = OddsRule.load(finder.diffuse_rule).probability(features)
        faint = np.flatnonzero((chance > _LEAST_MARGINAL) & (chance <= least))
        marginal = Components.of(diffuse.islands.take(faint), chance[faint])
        return self._replace(marginal=marginal)._joined(diffuse.islands, chance, least)

    def _joined(self, diffuse: Islands, chance: Real, least: float) -> Self:
        """Add the real diffuse islands. Each takes in the doubtful peaks on it, and no others."""
        if not len(real := np.flatnonzero(chance > least)):
            return self
        fine = self.islands
        reliability = self.components.reliability
        diffuse = diffuse.take(real)
        chance = chance[real]
        is_absorbed = (reliability <= least) & diffuse.hold(fine.cells[fine.peaks])
        fine = fine.take(np.flatnonzero(~is_absorbed))
        reliability = reliability[~is_absorbed]
        is_free = ~fine.hold(diffuse.cells)
        is_left = diffuse.pixels.max(is_free)
        islands, order = fine.joined(diffuse.only(is_free).take(np.flatnonzero(is_left)))
        reliability = np.append(reliability, chance[is_left])[order]
        return self._replace(islands=islands, components=Components.of(islands, reliability))
